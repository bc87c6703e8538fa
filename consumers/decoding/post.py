"""What one record decodes to."""

from typing import Any, NamedTuple

from msgspec import Struct

from consumers.decoding.skip_reasons import SkipReason

IDENTIFIER_KEYS = (
    *("screen_name", "username", "handle", "acct", "id", "name"),
    *("userName", "uniqueId", "login", "did", "display_name", "displayName", "nickname", "value"),
)
"""The keys that identify an object such as an account, in order of preference."""


class Post(Struct, gc=False):
    """Except for ``text``, the values are those of the record, not yet converted."""

    text: str
    id: Any = None
    time: Any = None
    author: Any = None
    lang: Any = None
    original_id: Any = None
    """The id of the post that this one retweets or boosts."""


class SkippedRecord(NamedTuple):
    """A valid record that holds no post to learn, such as a delete notice."""

    reason: SkipReason = SkipReason.NOT_A_POST
    deleted_id: str | None = None
    deleted_author: str | None = None
    resync_revision: tuple[str, str] | None = None
    """The account and the revision of a Bluesky repository whose records are sent again."""


class DecodeFailure(NamedTuple):
    reason: SkipReason
    cause: str
    id: Any = None


Decoded = Post | SkippedRecord | DecodeFailure
"""One row of a batch."""


def to_identifier(value: Any) -> str | None:
    """Return an id or an author as a string, or None if ``value`` cannot be one."""
    if isinstance(value, dict):
        value = next((value[key] for key in IDENTIFIER_KEYS if value.get(key)), None)
    return str(value) if type(value) in (str, int, float) else None
