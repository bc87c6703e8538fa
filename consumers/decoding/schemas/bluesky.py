"""Bluesky's Jetstream, versions 1 and 2."""

from typing import Any

import msgspec
from msgspec import Struct

from consumers.decoding.post import Post, SkippedRecord

POST_COLLECTION = "app.bsky.feed.post"


class RepositoryPost(Post, gc=False):
    revision: str = ""
    """The revision of the author's repository in which the post was sent."""


class PostRecord(Struct, gc=False):
    text: Any = None
    langs: Any = None


class AccountStatus(Struct, gc=False):
    active: bool = True


class RepositorySync(Struct, gc=False):
    rev: str = ""


class Commit(Struct, kw_only=True, gc=False):
    operation: str = ""
    collection: str = ""
    rkey: str = ""
    rev: str = ""
    record: PostRecord | None = None

    def to_post(self, did: str, time: object) -> Post | SkippedRecord:
        if self.collection != POST_COLLECTION:
            return SkippedRecord()
        uri = f"at://{did}/{self.collection}/{self.rkey}"
        if self.operation == "create" and self.record and isinstance(self.record.text, str):
            return RepositoryPost(
                text=self.record.text,
                id=uri,
                time=time,
                author=did,
                lang=self.record.langs,
                revision=self.rev,
            )
        return SkippedRecord(deleted_id=uri if self.operation == "delete" else None)


class Jetstream(Struct, gc=False):
    did: str
    time_us: int
    kind: str
    commit: Commit | None = None
    account: AccountStatus | None = None

    def extract_posts(self) -> Post | SkippedRecord:
        if self.commit:
            return self.commit.to_post(self.did, self.time_us)
        return _parse_account_event(self.did, self.account)


class Payload(Commit, kw_only=True, gc=False):
    did: str = ""
    time: str | None = None
    account: AccountStatus | None = None
    sync: RepositorySync | None = None


class JetstreamV2(Struct, gc=False):
    """After a ``#sync`` event, the repository's old posts follow as creates of that revision."""

    type: str = msgspec.field(name="$type")
    payload: Payload

    def extract_posts(self) -> Post | SkippedRecord:
        payload = self.payload
        if payload.sync and payload.sync.rev:
            return SkippedRecord(resync_revision=(payload.did, payload.sync.rev))
        if payload.account:
            return _parse_account_event(payload.did, payload.account)
        return payload.to_post(payload.did, payload.time)


def _parse_account_event(did: str, account: AccountStatus | None) -> SkippedRecord:
    return SkippedRecord(deleted_author=did if account and not account.active else None)
