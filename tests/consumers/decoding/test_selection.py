"""Fields are selected from their names and their values."""

import logging

import pytest

from consumers.base import PollLimit
from consumers.decoding.batch import BatchDecoder
from consumers.files.source import FileSource
from nplsa.errors import NplsaError
from tests.support.decoding import (
    ISO,
    RECORDS,
    SECONDS,
    SENTENCES,
    decode_file,
    decode_records,
    get_rows,
    make_options,
    make_sentences,
    to_records,
    write_table,
)

COUNT = len(SENTENCES)
OTHER_SENTENCES = make_sentences(seed=1)
USERS = [f"user{index % 6}" for index in range(COUNT)]
KEYS = [f"k{index}" for index in range(COUNT)]
PROFILES = [OTHER_SENTENCES[index % 6] for index in range(COUNT)]


def repeat_values(*values):
    return [values[index % len(values)] for index in range(COUNT)]


def decode_columns(columns, **options):
    return decode_records(to_records({"text": SENTENCES} | columns), **options)


@pytest.mark.parametrize(
    ("name", "other_columns"),
    [
        ("opinion", {"title": repeat_values("Good", "Not worth it", "Five stars")}),
        ("snippet", {"headline": [f"Message number {key}" for key in KEYS]}),
        ("caption", {"description": PROFILES}),
        ("wording", {"user_description": OTHER_SENTENCES, "status": repeat_values("open", "done")}),
        ("extract", {"Opening Text": SENTENCES[:9] + [""] * (COUNT - 9), "headline": [""] * COUNT}),
        ("content", {"replyContent": OTHER_SENTENCES, "body": SENTENCES}),
        ("text", {"description": OTHER_SENTENCES, "quoted": to_records({"text": OTHER_SENTENCES})}),
        ("full_text", {"text": [text[:30] for text in SENTENCES]}),
        ("title", {"text": [""] * COUNT, "category": repeat_values("home and garden tools")}),
        ("正文", {"link": [f"https://example.org/a/b/{key}" for key in KEYS]}),
    ],
)
def test_text_is_selected_among_other_strings(name, other_columns):
    assert decode_records(to_records(other_columns | {name: SENTENCES})).texts == SENTENCES


def test_title_is_joined_with_body_without_placeholders():
    bodies = repeat_values("", "[removed]", None)[:40] + OTHER_SENTENCES[40:]
    texts = decode_records(to_records({"selftext": bodies, "title": SENTENCES})).texts
    assert texts[:40] == SENTENCES[:40]
    assert texts[40] == f"{SENTENCES[40]} {OTHER_SENTENCES[40]}"


def test_text_in_parts_is_joined():
    parts = ["bridge ", {"type": "bold", "text": "clo"}, "sed"]
    assert decode_records([{"text": parts}, {"text": "storm"}]).texts == ["bridge closed", "storm"]


@pytest.mark.parametrize("names", [("pros", "cons"), ("Pros,Cons",), ("0", "1")])
def test_ambiguous_file_is_rejected_until_fields_are_named(tmp_path, names):
    rows = [("pros", "cons"), *zip(SENTENCES, OTHER_SENTENCES, strict=True)]
    path = write_table(tmp_path / "posts.csv", rows)
    with pytest.raises(NplsaError, match="'pros' or 'cons'"):
        decode_file(path)
    assert decode_file(path, text=names).texts == [" ".join(row) for row in rows[1:]]


def test_fields_are_found_at_any_depth():
    records = [
        {
            "id": 0,
            "fetched_at": SECONDS + 99,
            "item": {
                "commentId": key,
                "channelId": f"c{key}",
                "details": {"words": text, "sentTime": SECONDS, "editedTime": SECONDS + 9},
                "owner": {"login": user, "created_at": "2011-01-01", "bio": profile},
            },
        }
        for key, text, user, profile in zip(KEYS, SENTENCES, USERS, PROFILES, strict=True)
    ]
    expected_rows = list(zip(KEYS, SENTENCES, [SECONDS] * COUNT, USERS, strict=True))
    assert get_rows(decode_records(records)) == expected_rows


@pytest.mark.parametrize(
    "values",
    [
        {"date": "2024-02-13", "time": "10:30:00"},
        {"Datum": "13.02.2024", "Uhrzeit": "10:30"},
        {"date": "2024-02-13 00:00:00", "hour": "11:30 AM", "timezone": "+0100"},
        {"time": "2 days ago", "time_parsed": SECONDS},
        {"date": "2024-02-13T13:30:00", "date_unixtime": str(SECONDS)},
        {"updated": "2024-03-01T00:00:00Z", "when": ISO, "views": SECONDS + 9},
        {"date": "2024-02-13", "published": ISO, "user_timezone": "Asia/Tokyo"},
    ],
)
def test_time_is_selected(values):
    posts = decode_columns({name: [value] * COUNT for name, value in values.items()})
    assert set(posts.times) == {SECONDS}


@pytest.mark.parametrize("name", ["From", "reviewerName", "Author Display Name", "sender_id"])
def test_author_is_selected(name):
    others = {"name": KEYS, "in_reply_to_user": KEYS, "user_followers": KEYS}
    assert decode_columns(others | {name: USERS}).authors == USERS


def test_repeated_key_is_not_selected_as_id():
    assert decode_columns({"post_id": USERS, "comment_id": KEYS}).ids == KEYS


def test_deleted_author_is_no_author():
    assert set(decode_columns({"author": repeat_values("ann", "[deleted]")}).authors) == {
        "ann",
        None,
    }


def test_stray_record_in_known_format_is_not_a_post():
    posts = decode_records([RECORDS["v1 long"], RECORDS["v2 page"], {"info": SENTENCES[0]}])
    assert posts.skipped == {2: "malformed"}


def test_resumed_file_selects_fields_from_its_start(tmp_path):
    rows = [("first", "second"), *[(text, "") for text in SENTENCES], ("a", OTHER_SENTENCES[0])]
    path = str(write_table(tmp_path / "posts.csv", rows))
    source = FileSource(path, make_options())
    source.poll(PollLimit(COUNT, 10**6), 0)
    resumed = FileSource(path, make_options())
    resumed.open(source.get_position())
    assert BatchDecoder(make_options()).decode(resumed.poll(PollLimit(9, 999), 0)).texts == ["a"]


def test_fields_and_encoding_are_logged_once(tmp_path, caplog):
    caplog.set_level(logging.INFO, "consumers")
    rows = [("review", "user"), *zip(SENTENCES, USERS, strict=True)]
    source = FileSource(str(write_table(tmp_path / "posts.csv", rows, "utf-16")), make_options())
    decoder = BatchDecoder(make_options())
    for _ in range(2):
        decoder.decode(source.poll(PollLimit(9, 10**6), 0))
    assert [message.partition(": ")[2] for message in caplog.messages] == [
        "text from 'review', no time, no id, author from 'user'; encoding utf-16"
    ]
