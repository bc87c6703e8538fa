"""Recognition of the wire formats by their keys."""

from typing import Any

import msgspec

from consumers.decoding.post import SkippedRecord
from consumers.decoding.schemas import mastodon, twitter
from consumers.decoding.schemas.bluesky import Jetstream, JetstreamV2
from consumers.decoding.schemas.mastodon import Activity, MastodonStatus, MastodonUpdate
from consumers.decoding.schemas.twitter import ArchivedTweet, Tweet, XPost, XResponse


class ConnectEnvelope(msgspec.Struct, gc=False):
    """Kafka Connect's envelope."""

    schema: msgspec.Raw
    payload: msgspec.Raw


Envelope = type[ConnectEnvelope | MastodonUpdate]
RecordSchema = type[
    Tweet | ArchivedTweet | XPost | XResponse | Jetstream | JetstreamV2 | MastodonStatus | Activity
]
SCHEMA_NAMES: dict[RecordSchema, str] = {
    Tweet: "Twitter v1.1",
    ArchivedTweet: "a Twitter archive",
    XPost: "X v2",
    XResponse: "X v2",
    Jetstream: "Jetstream",
    JetstreamV2: "Jetstream v2",
    MastodonStatus: "Mastodon",
    Activity: "ActivityPub",
}
SCHEMA_MARKERS: dict[RecordSchema, tuple[bytes, ...]] = {
    XPost: (b'"__twarc"',),
    XResponse: (b'"edit_history_', b'"author_id"', b'"includes"', b'"matching_rules"'),
    Activity: (b'"Create"',),
}
"""For structs that unrelated records also fit: substrings of which the format has at least one."""
VALUE_DEPENDENT_KEYS = (
    {"$type"},
    {"data"},
    {"delete"},
    {"payload"},
    {"account", "content"},
    {"account", "visibility"},
    {"action", "id"},
    {"content", "visibility"},
    {"created_at", "id_str"},
    {"object", "type"},
)
"""With one of these sets of keys, values decide whether a record is a notice or has a schema."""


def detect_schema(record: dict[str, Any]) -> RecordSchema | None:
    keys = record.keys()
    if keys >= {"did", "time_us", "kind"}:
        return Jetstream
    if "$type" in keys and isinstance(record.get("payload"), dict):
        return JetstreamV2
    if keys >= {"id", "content"} and isinstance(record.get("account"), dict):
        return MastodonStatus
    if keys >= {"id_str", "created_at"} and not isinstance(record.get("user"), str):
        return Tweet
    if len(keys) == 1 and isinstance(record.get("tweet"), dict):
        return ArchivedTweet
    if keys >= {"id", "text"}:
        return XPost if keys & twitter.FLATTENED_KEYS else None
    if mastodon.is_activity(record):
        return Activity
    return XResponse if "text" not in keys and twitter.is_x_response(record) else None


def detect_envelope(record: dict[str, Any]) -> Envelope | None:
    if "payload" not in record:
        return None
    if "schema" in record:
        return ConnectEnvelope
    return MastodonUpdate if record.get("event") == "update" else None


def parse_control_message(record: dict[str, Any]) -> SkippedRecord | None:
    if record.get("$type") == "error":
        return SkippedRecord()
    return mastodon.parse_control_message(record) or twitter.parse_control_message(record)
