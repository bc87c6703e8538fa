"""Filters, dead letters and live feeds."""

import json
from base64 import b64decode

import pytest

from consumers.decoding.options import InputOptions
from service.pipeline.filtering import PostFilter, explain_no_topics
from state.checkpoint import DetectedFormat
from tests.support.commands import Service, read_json_lines, run_cli, run_cli_json
from tests.support.decoding import make_chunk, write_table
from tests.support.feeds import make_demo_posts, write_posts
from tests.support.jetstream import V1_PATH, JetstreamServer

STATE = ("--state", "sqlite:///state.sqlite")


def test_filters_skip_languages_words_and_authors():
    posts = [
        {"text": "bridge closed", "lang": "en-GB"},
        {"text": "bridge closed"},
        {"text": "pont fermé", "lang": "fr"},
        {"text": "big CASINO win", "lang": "en"},
        {"text": "bridge closed", "lang": "en", "author": "Loud"},
    ]
    options = InputOptions(lang=("en", "de"), mute_word=("casino",), mute_author=("@loud",))
    batch = PostFilter(options, DetectedFormat()).decode_and_filter([make_chunk(posts)])
    assert batch.skipped == {2: "other_language", 3: "muted", 4: "muted"}
    assert batch.texts[2:] == ["", "", ""]
    assert batch.filtered_texts[2] == "pont fermé"


def test_mostly_unreadable_feed_is_reported_until_it_recovers():
    post_filter = PostFilter(InputOptions(), DetectedFormat())
    errors = []
    for records in ([b"{broken"] * 30, [b"{broken"] * 30, [{"text": "bridge"}] * 30):
        post_filter.record_errors(post_filter.decode_and_filter([make_chunk(records)]))
        errors.append(post_filter.error is not None)
    assert errors == [False, True, False]


@pytest.mark.parametrize(
    ("learned_count", "skipped", "expected"),
    [
        (3, {"no_words": 90, "muted": 7}, "90 of 100 records had no words"),
        (12, {"malformed": 1}, "too few posts"),
        (5000, {}, "--text-field"),
    ],
)
def test_explanation_of_no_topics(learned_count, skipped, expected):
    assert expected in explain_no_topics(learned_count, skipped)


def test_input_options_reach_decoder(tmp_path):
    rows = [("Topic Line", "more", "when"), ("мост", "закрыт", "01/02/2024 03:00")]
    write_table(tmp_path / "posts.csv", rows, "cp866")
    options = ["--text-field", "topic line", "--text-field", "1", "--encoding", "cp866"]
    options += ["--date-order", "day-first", "--timezone", "Europe/Moscow"]
    result = run_cli("run", "posts.csv", *options, "--export", "out.jsonl")
    (row,) = read_json_lines("out.jsonl")
    assert (row["text"], row["created_at"]) == ("мост закрыт", "2024-02-01T00:00:00Z")
    assert "text from 'Topic Line' + 'more'" in result.stderr
    assert "too few posts" in result.stderr


def test_stop_words_are_removed_and_must_match_state(posts_file):
    assert '"eclipse"' in run_cli("run", posts_file, "--json").stdout
    result = run_cli("run", posts_file, "--json", "--stop-word", "Eclipse", *STATE)
    assert '"eclipse"' not in result.stdout
    assert "--stop-word Eclipse" in run_cli("run", posts_file, *STATE, status=1).stderr


def test_dead_letters_keep_bad_records_and_the_log_is_bounded(tmp_path):
    valid_record = json.dumps({"text": "bridge closed"}).encode()
    (tmp_path / "posts.jsonl").write_bytes(
        b"\n".join([valid_record, b"{\x1b[2J", valid_record, b"{\xff"] * 500)
    )
    result = run_cli("run", "posts.jsonl", "--dead-letters", "dead.jsonl")
    letters = read_json_lines("dead.jsonl")
    assert len(letters) == 1000
    assert (letters[0]["place"], letters[0]["record"]) == ("posts.jsonl:2", "{\x1b[2J")
    assert b64decode(letters[1]["base64"]) == b"{\xff"
    assert result.stderr.count("skipped posts.jsonl:") == 10
    assert "\x1b" not in result.stderr + result.stdout


def test_file_without_text_field_lists_its_fields(tmp_path):
    (tmp_path / "posts.csv").write_text("key,wording\n5.70E+17,bridge closed\n5.70E+17,storm\n")
    assert "'key', 'wording'" in run_cli("run", "posts.csv", status=1).stderr
    options = ("--text-field", "wording", "--id-field", "key", "--assignments", "out.jsonl")
    assert run_cli_json("run", "posts.csv", *options)["documents"]["learned"] == 2
    assert [line["id"] for line in read_json_lines("out.jsonl")] == ["5.70E+17"] * 2


def test_resumed_file_may_add_only_malformed_record(tmp_path):
    path = write_posts(tmp_path / "posts.jsonl", make_demo_posts(100))
    run_cli("run", path, *STATE)
    with path.open("a") as file:
        file.write("{broken\n")
    assert run_cli_json("run", path, *STATE)["documents"]["skipped"]["malformed"] == 1


def test_jetstream_resumes_after_disconnects_and_restart():
    with JetstreamServer(end_index=0) as server:
        server.events_per_connection = 400
        for end_index in (600, 900):
            server.end_index = end_index
            with Service("run", server.url + V1_PATH, "--assignments", "out.jsonl") as service:
                service.wait_for_consumed(server.end_index)
                service.stop()
    keys = [line["id"].rpartition("/")[2] for line in read_json_lines("out.jsonl")]
    assert keys == [str(index) for index in range(900)]


def test_redeliveries_and_deletions_apply_across_restart(tmp_path):
    posts = [post | {"retweet_of": f"o{post['id']}"} for post in make_demo_posts(1500)]
    first_path = write_posts(tmp_path / "first.jsonl", posts)
    topic_id = str(run_cli_json("run", first_path, *STATE)["topics"][0]["id"])
    before = run_cli_json("topics", topic_id, *STATE)
    notices = [{"data": {"delete": {"tweet": {"id": post["retweet_of"]}}}} for post in posts]
    run_cli("run", first_path, write_posts(tmp_path / "second.jsonl", posts + notices), *STATE)
    after = run_cli_json("topics", topic_id, *STATE)
    assert before["examples"]
    assert after["examples"] == []
    assert after["posts"] == before["posts"]
