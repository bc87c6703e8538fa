"""Every wire format gives the same post, and notices give what they remove."""

from math import nan

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from consumers.base import MAX_RECORD_BYTES
from consumers.decoding.batch import BatchDecoder
from consumers.decoding.fields import FieldMapping
from consumers.decoding.record import RecordDecoder
from consumers.decoding.source_decoder import SourceDecoder
from tests.support.decoding import (
    COMMIT,
    ID,
    ISO,
    PLAIN,
    POST,
    RECORDS,
    SECONDS,
    STATUS,
    TEXT,
    V1,
    V2,
    decode_records,
    get_rows,
    make_chunk,
    make_options,
    make_sentences,
)


@given(st.lists(st.sampled_from(sorted(RECORDS)), min_size=1))
def test_wire_formats_decode_in_any_order(names):
    names += sorted(RECORDS)
    assert get_rows(decode_records([RECORDS[name] for name in names])) == [POST] * len(names)


@pytest.mark.parametrize(
    ("record", "deleted"),
    [
        ({"delete": {"status": {"id_str": ID}}}, [ID]),
        ({"id": ID, "action": "delete"}, [ID]),
        ({"event": "delete", "payload": ID}, [ID]),
        (
            {**RECORDS["jetstream"], "commit": {**COMMIT, "operation": "delete"}},
            [f"at://ann/app.bsky.feed.post/{ID}"],
        ),
        ({"did": "ann", "time_us": 1, "kind": "identity"}, []),
        ({"data": {"delete": {"tweet": {"id": ID, "author_id": "7"}, "event_at": ISO}}}, [ID]),
        ({"data": {"undrop": {"tweet": {"id": ID}}}}, []),
        ({"type": "Delete", "object": {"id": ID, "type": "Tombstone"}}, [ID]),
        ({"type": "Announce", "object": "https://example.org/1"}, []),
        ({"limit": {"track": 5}}, []),
        ({"errors": [{"title": "Forbidden"}]}, []),
        ({"schema": {}, "payload": None}, []),
    ],
)
def test_notices_report_deleted_ids(record, deleted):
    posts = decode_records([record])
    assert (posts.skipped, posts.deleted_ids) == ({0: "not_a_post"}, deleted)


def test_field_that_appears_later_is_decoded():
    records = [{"text": text, "x": 1} for text in make_sentences(600)]
    assert decode_records([*records, {"text": "b", "x": 1, "date": ISO}]).times[-1] == SECONDS


def test_dotted_paths_select_fields():
    record = {"key": ID, "text": "no", "doc": {"parts": [TEXT], "by": "ann"}, "at": ISO}
    assert (
        get_rows(
            decode_records(
                [record] * 2, text=("doc.parts.0",), id="KEY", time=("at",), author="doc.by"
            )
        )
        == [POST] * 2
    )


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"body": "a", "message": "b"}, "'body' or 'message'"),
        ({"wording": "a", "n": 1}, "The fields are 'wording', 'n'"),
        (b"\0\0\0\0\1\x96\x01", "Avro"),
        (b'{"a":' * 50_000, "nested too deeply"),
        (b'{"text": "' + b"a" * (17 << 20), "over 16 MiB"),
    ],
    ids=range(5),
)
def test_failure_names_its_cause(record, cause):
    assert cause in decode_records([record]).rejected[0].failure.cause


def test_lone_surrogates_and_control_characters_lose_no_post():
    posts = decode_records(
        [b'{"id": "\\ud83d", "text": "cut \\ud83d"}', b'{"text": "a\0b", "n": NaN}']
    )
    assert (posts.texts, posts.ids[0]) == (["cut ?", "a\0b"], "?")


@pytest.mark.parametrize("is_active", [True, False])
def test_inactive_bluesky_account_is_reported(is_active):
    event = {"did": "ann", "account": {"did": "ann", "active": is_active}}
    records = [event | {"time_us": 1, "kind": "account"}, {"$type": "message", "payload": event}]
    assert decode_records(records).deleted_authors == ([] if is_active else ["ann", "ann"])


def test_delete_notice_is_not_decoded_as_the_post_before_it():
    posts = decode_records([PLAIN | {"action": "create"}, PLAIN | {"action": "delete"}])
    assert posts.deleted_ids == [ID]


@pytest.mark.parametrize("options", [{}, {"text": ("text", "content")}])
@pytest.mark.parametrize(
    "record",
    [
        {**V1, "text": "RT", "retweeted_status": {"id_str": "1", "text": TEXT}},
        {**STATUS, "reblog": {**STATUS, "id": "1"}},
        {**PLAIN, "retweet_of": 1},
    ],
)
def test_repost_has_id_of_original(record, options):
    assert decode_records([record] * 2, **options).original_ids == ["1", "1"]


def test_x_retweet_has_id_of_original():
    posts = decode_records([RECORDS["v2 page"], RECORDS["flattened"], RECORDS["v2 stream"]])
    assert posts.original_ids == ["1", "1", None]


@pytest.mark.parametrize("options", [{}, {"text": ("content", "object.content")}])
@pytest.mark.parametrize(
    ("public", "private"),
    [
        (STATUS | {"visibility": "unlisted"}, STATUS | {"visibility": "direct"}),
        (STATUS, STATUS | {"reblog": STATUS | {"visibility": "private"}}),
        ({"content": TEXT, "visibility": "public"}, {"content": TEXT, "visibility": "private"}),
        (RECORDS["activity"], RECORDS["activity"] | {"to": ["https://example.org/followers"]}),
    ],
)
def test_private_status_is_skipped_without_its_text(public, private, options):
    posts = decode_records([public, private], **options)
    assert posts.skipped == {1: "private"}
    assert posts.texts == [TEXT, ""]


def test_jetstream_resync_rows_are_not_posts():
    def make_event(**payload):
        return {"$type": "message", "payload": {"did": "ann", "time": ISO, **payload}}

    decoder = BatchDecoder(make_options())
    decoder.decode([make_chunk([make_event(sync={"rev": "r1"})])])
    events = [make_event(**COMMIT, rev="r1"), make_event(**COMMIT, rev="r2")]
    events.append(make_event(**COMMIT, rev="r1", did="bob"))
    assert decoder.decode([make_chunk(events)]).skipped == {0: "not_a_post"}


def test_source_timestamp_bounds_and_replaces_post_time():
    page = {"data": [{**V2, "text": TEXT}, {**V2, "text": TEXT, "created_at": None}]}
    chunks = [
        make_chunk([PLAIN] * 3, timestamps=np.array([SECONDS - 5, SECONDS + 5, nan])),
        make_chunk([page, {"text": TEXT}], timestamps=np.array([SECONDS + 1.0, SECONDS + 2.0])),
    ]
    times = BatchDecoder(make_options()).decode(chunks).times
    assert (times - SECONDS).tolist() == [-5, 0, 0, 0, 1, 2]


def test_fingerprint_depends_on_id_and_text_only():
    changes = [{}, {"author": "bob"}, {"text": "other"}, {"id": "2"}, {"id": None}]
    fingerprints = decode_records([PLAIN | change for change in changes]).fingerprints.tolist()
    assert fingerprints[0] == fingerprints[1] == decode_records([PLAIN]).fingerprints[0]
    assert len(set(fingerprints)) == 4
    assert fingerprints[4] == 0


@pytest.mark.parametrize(("extra_bytes", "skipped"), [(0, {}), (1, {1: "too_large"})])
def test_record_limit_is_exact(extra_bytes, skipped):
    record = b'{"text":"a"' + b" " * (MAX_RECORD_BYTES - 12 + extra_bytes) + b"}"
    assert decode_records([{"text": TEXT}, record]).skipped == skipped


def collect_keys(value):
    if isinstance(value, list):
        return set().union(*map(collect_keys, value))
    return (
        set(value).union(*map(collect_keys, value.values())) if isinstance(value, dict) else set()
    )


KEYS = sorted(
    collect_keys(list(RECORDS.values()))
    | {"delete", "status", "visibility", "title", "date", "lang", 'invalid"key', ""}
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4)
    ),
    max_leaves=6,
)
ALTERED = st.builds(
    lambda name, changes: RECORDS[name] | changes,
    st.sampled_from(sorted(RECORDS)),
    st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=3),
)


@settings(max_examples=100)
@given(st.lists(ALTERED | VALUES | st.binary(min_size=1), min_size=1, max_size=4))
def test_any_records_give_aligned_columns(records):
    posts = decode_records(records * 2)
    columns = (posts.ids, posts.texts, posts.times, posts.fingerprints, posts.get_locations())
    assert len(set(map(len, columns))) == 1
    assert all(isinstance(text, str) for text in posts.texts)
    assert not any(posts.texts[row] for row in posts.skipped)


@settings(max_examples=100)
@given(st.lists(ALTERED, min_size=1, max_size=4))
def test_fast_decoders_agree_with_full_decoding(values):
    records = make_chunk(values * 2).records
    decoder = SourceDecoder(FieldMapping())
    decoder.update_sample(records)
    reference = RecordDecoder(FieldMapping(), list(dict.fromkeys(records)))
    for record, result in zip(records, decoder.decode(records, 0)[0], strict=True):
        expected = reference.decode(record)
        for role in ("text", "id", "time", "author"):
            assert repr(getattr(result, role, None)) == repr(getattr(expected, role, None))
