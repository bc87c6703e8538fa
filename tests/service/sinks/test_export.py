"""``--export``."""

import csv
import json
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from service.sinks.export import ExportBatch, ExportSpool
from tests.support.commands import read_json_lines, run_cli_json
from tests.support.feeds import make_demo_posts, write_posts

STATE = ("--state", "sqlite:///state.sqlite")
UNUSUAL_POSTS = [
    {"id": "1234567890123456789", "text": '=HYPERLINK("x")', "author": "@ann"},
    {"id": "b", "text": 'two\nlines; "quoted", =1+1 東京', "created_at": "2026-01-01T01:00:00Z"},
    {"id": "c", "text": "a muted lottery post"},
    {"id": "d", "text": ""},
]


def make_batch(first_index, topic_ids):
    empty = [""] * len(topic_ids)
    return ExportBatch(first_index, empty, np.zeros(len(empty)), empty, empty, np.array(topic_ids))


def read_topic_ids(spool):
    return [topic_id for batch in spool.read_batches() for topic_id in batch.topic_ids]


def assert_rows_match_summary(rows, posts, summary):
    assert [row["index"] for row in rows] == list(range(len(posts)))
    assert [(row["id"], row["text"], row["author"]) for row in rows] == [
        (post["id"], post["text"], post["author"]) for post in posts
    ]
    labels = {topic["id"]: topic["label"] for topic in summary["topics"] + summary["faded"]}
    assert all(row["label"] == (labels[row["topic"]] if row["topic"] else None) for row in rows)
    pairs = Counter((post["story"], row["topic"]) for post, row in zip(posts, rows, strict=True))
    story_pairs = {pair: count for pair, count in pairs.items() if pair[0]}
    assigned_count = sum(count for (_, topic), count in story_pairs.items() if topic)
    assert assigned_count > 0.9 * sum(story_pairs.values())


def test_spool_follows_chains_of_merges_and_rewinds():
    with closing(ExportSpool("export.jsonl")) as spool:
        spool.append_batch(make_batch(0, [1, 2, 0]))
        spool.append_merges(3, np.array([1]), np.array([2]))
        spool.append_batch(make_batch(3, [3, 4]))
        spool.append_merges(5, np.array([2, 4]), np.array([4, 9]))
        assert read_topic_ids(spool) == [9, 9, 0, 3, 9]
        spool.rewind(3)
        spool.append_batch(make_batch(3, [4]))
        assert read_topic_ids(spool) == [2, 2, 0, 4]


@pytest.mark.parametrize(("command", "source"), [("run", "-"), ("fit", "posts.jsonl")])
def test_export_has_every_post_with_a_final_topic(command, source, tmp_path):
    posts = make_demo_posts(5000)
    lines = write_posts(tmp_path / "posts.jsonl", posts).read_text()
    summary = run_cli_json(command, source, "--export", "out.jsonl", input=lines)
    assert_rows_match_summary(read_json_lines("out.jsonl"), posts, summary)


def test_resumed_run_exports_the_whole_file(tmp_path):
    posts = make_demo_posts(5000)
    for count in (4000, 5000):
        write_posts(tmp_path / "posts.jsonl", posts[:count])
        summary = run_cli_json("run", "posts.jsonl", *STATE, "--export", "out.jsonl")
        assert_rows_match_summary(read_json_lines("out.jsonl"), posts[:count], summary)


def test_csv_keeps_text_as_text():
    Path("posts.jsonl").write_text("\n".join(map(json.dumps, UNUSUAL_POSTS)))
    run_cli_json("run", "posts.jsonl", "--export", "out.csv", "--mute-word", "lottery")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    texts = [post["text"] for post in UNUSUAL_POSTS]
    assert [row["text"] for row in rows] == [f"'{texts[0]}", *texts[1:]]
    assert (rows[0]["id"], rows[0]["author"]) == ("1234567890123456789", "'@ann")
    assert [row["created_at"] for row in rows[:2]] == ["", "2026-01-01T01:00:00Z"]
    assert {row["topic"] for row in rows} == {""}
