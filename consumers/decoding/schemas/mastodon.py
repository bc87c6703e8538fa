"""Mastodon's statuses, and the ActivityPub activities of its exports (``outbox.json``)."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from consumers.decoding.markup import remove_html
from consumers.decoding.post import Post, SkippedRecord, to_identifier
from consumers.decoding.skip_reasons import SkipReason

PRIVATE_VISIBILITIES = ("private", "direct", "limited")
PUBLIC_AUDIENCES = ("https://www.w3.org/ns/activitystreams#Public", "as:Public", "Public")
ACTIVITY_TYPES = ("Create", "Announce", "Delete", "Update", "Like", "Follow", "Undo")


class Account(Struct, gc=False):
    acct: str | None = None
    username: str | None = None
    id: str | int | None = None


class MastodonStatus(Struct, kw_only=True, gc=False):
    id: str
    content: str
    account: Account
    created_at: str | None = None
    spoiler_text: str | None = None
    language: str | None = None
    visibility: str | None = None
    reblog: "MastodonStatus | None" = None

    def extract_posts(self) -> Post | SkippedRecord:
        original = self.reblog or self
        if self.visibility in PRIVATE_VISIBILITIES or original.visibility in PRIVATE_VISIBILITIES:
            return SkippedRecord(SkipReason.PRIVATE)
        return Post(
            text=_join_content(original.spoiler_text, original.content),
            id=self.id,
            time=self.created_at,
            author=self.account.acct or self.account.username or self.account.id,
            lang=original.language,
            original_id=self.reblog and self.reblog.id,
        )


class MastodonUpdate(Struct, gc=False):
    """The envelope of a new status in Mastodon's stream."""

    event: Literal["update"]
    payload: msgspec.Raw


class ActivityObject(Struct, kw_only=True, gc=False):
    id: str | None = None
    content: str | None = None
    summary: str | None = None
    published: str | None = None
    author: Any = msgspec.field(name="attributedTo", default=None)
    translations: dict[str, Any] | None = msgspec.field(name="contentMap", default=None)
    to: str | list[Any] | None = None
    cc: str | list[Any] | None = None

    @property
    def audience(self) -> list[Any]:
        groups = ([group] if isinstance(group, str) else group for group in (self.to, self.cc))
        return [recipient for group in groups for recipient in group or ()]


class Activity(ActivityObject, kw_only=True, gc=False):
    """A boost (``Announce``) holds only the address of the original, so it is not a post."""

    type: str
    object: ActivityObject | str
    actor: Any = None

    def extract_posts(self) -> Post | SkippedRecord:
        note = ActivityObject(id=self.object) if isinstance(self.object, str) else self.object
        if self.type != "Create" or note.content is None:
            return SkippedRecord(deleted_id=note.id if self.type == "Delete" else None)
        audience = self.audience + note.audience
        is_addressed = self.to is not None or note.to is not None
        if is_addressed and not any(recipient in PUBLIC_AUDIENCES for recipient in audience):
            return SkippedRecord(SkipReason.PRIVATE)
        return Post(
            text=_join_content(note.summary, note.content),
            id=note.id or self.id,
            time=note.published or self.published,
            author=note.author or self.actor,
            lang=list(note.translations or ()),
        )


def is_activity(record: dict[str, Any]) -> bool:
    return record.get("type") in ACTIVITY_TYPES and isinstance(record.get("object"), dict | str)


def parse_control_message(record: dict[str, Any]) -> SkippedRecord | None:
    """Return the meaning of a stream event other than a new status, or of a private status.

    Visibility is checked here too, so that it holds for tables and with ``--text-field``.
    """
    if "payload" in record and record.get("event", "update") != "update":
        is_delete = record["event"] == "delete"
        return SkippedRecord(deleted_id=to_identifier(record["payload"]) if is_delete else None)
    if record.get("visibility") in PRIVATE_VISIBILITIES and record.keys() & {"account", "content"}:
        return SkippedRecord(SkipReason.PRIVATE)
    return None


def _join_content(content_warning: str | None, content: str) -> str:
    return f"{content_warning or ''} {remove_html(content)}".strip()
