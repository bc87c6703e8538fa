"""The parts of the speed benchmark for input formats, languages and options.

Each command is timed whole, on posts of ``firehose`` and on ten times as many. The time per post is
the slope between the two, which excludes start-up.
"""

import csv
import json
from datetime import datetime

import openpyxl
import pyarrow
import pyarrow.parquet

from benchmarks.common import write_posts
from benchmarks.speed_harness import measure_cli

LARGE_POST_COUNT = 100_000
LANGUAGES = {"English": "en", "Japanese": "ja", "Thai": "th"}
COLUMNS = ("id", "text", "created_at", "author")


def write_csv(path, posts):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for post in posts:
            date = datetime.fromisoformat(post["created_at"]).strftime("13/%m/%Y %H:%M:%S")
            writer.writerow((post["id"], post["text"], date, post["author"]))


def write_workbook(path, posts):
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    sheet.append(COLUMNS)
    for post in posts:
        text = openpyxl.cell.cell.ILLEGAL_CHARACTERS_RE.sub(" ", post["text"])
        sheet.append([post["id"], text, post["created_at"], post["author"]])
    workbook.save(path)


def write_plain_text(path, posts):
    path.write_text("".join(" ".join(post["text"].split()) + "\n" for post in posts))


def write_parquet(path, posts):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(posts), path)


def to_twitter_v1(post):
    time = datetime.fromisoformat(post["created_at"])
    return {
        "id_str": post["id"],
        "text": post["text"],
        "created_at": time.strftime("%a %b %d %H:%M:%S +0000 %Y"),
        "user": {"screen_name": post["author"]},
        "lang": post["lang"],
    }


def to_x_v2(post):
    fields = {key: post[key] for key in ("id", "text", "created_at", "lang")}
    return {"data": fields | {"author_id": post["author"], "edit_history_tweet_ids": [post["id"]]}}


def to_jetstream(post):
    commit = {
        "operation": "create",
        "collection": "app.bsky.feed.post",
        "rkey": post["id"],
        "record": {"text": post["text"], "createdAt": post["created_at"], "langs": [post["lang"]]},
    }
    time_us = int(datetime.fromisoformat(post["created_at"]).timestamp() * 1e6)
    return {"did": post["author"], "time_us": time_us, "kind": "commit", "commit": commit}


def to_mastodon(post):
    return {
        "id": post["id"],
        "created_at": post["created_at"],
        "content": f"<p>{post['text']}</p>",
        "account": {"acct": post["author"]},
        "visibility": "public",
    }


def to_kafka_connect(post):
    return {"schema": {"type": "struct"}, "payload": post}


def make_lines_writer(convert):
    return lambda path, posts: write_posts(path, map(convert, posts))


FORMATS = {
    "JSON Lines": ("jsonl", write_posts),
    "JSON array": ("json", lambda path, posts: path.write_text(json.dumps(posts))),
    "CSV with day-first dates": ("csv", write_csv),
    "Excel": ("xlsx", write_workbook),
    "Plain text": ("txt", write_plain_text),
    "Parquet": ("parquet", write_parquet),
    "Twitter v1.1": ("jsonl", make_lines_writer(to_twitter_v1)),
    "X v2": ("jsonl", make_lines_writer(to_x_v2)),
    "Jetstream": ("jsonl", make_lines_writer(to_jetstream)),
    "Mastodon": ("jsonl", make_lines_writer(to_mastodon)),
    "Kafka Connect": ("jsonl", make_lines_writer(to_kafka_connect)),
}


def measure_sizes(harness, *options, command="run", file_format="JSON Lines", language=None):
    """Describe the CPU time of ``command`` on a small input, and on ten times as many posts."""
    posts = [post for post in harness.get_posts("firehose") if language in (None, post["lang"])]
    small_count = min(harness.scale(LARGE_POST_COUNT), len(posts)) // 10
    suffix, write_file = FORMATS[file_format]
    path = harness.directory / f"input.{suffix}"
    seconds = []
    for post_count in (small_count, 10 * small_count):
        write_file(path, posts[:post_count])
        seconds.append(measure_cli(command, path, *options))
    small, large = seconds
    return (
        f"{(large - small) * 1e6 / (9 * small_count):.1f} µs a post ({small:.2f} s for "
        f"{small_count:,}; {large:.2f} s for {10 * small_count:,})"
    )


def measure_formats(harness):
    for name in FORMATS:
        yield name, measure_sizes(harness, file_format=name), ""


def measure_languages(harness):
    for name, tag in LANGUAGES.items():
        yield name, measure_sizes(harness, language=tag), ""


def measure_export(harness):
    for suffix in ("jsonl", "csv"):
        options = ("--export", harness.directory / f"export.{suffix}", "--overwrite")
        yield f"`--export` to `.{suffix}`", measure_sizes(harness, *options), ""


def measure_embeddings(harness):
    yield "`--embeddings`", measure_sizes(harness, "--embeddings"), ""


def measure_fit(harness):
    yield "`fit`", measure_sizes(harness, command="fit"), ""


def measure_report(harness):
    options = ("--report", harness.directory / "report.html", "--overwrite")
    yield "`--report`", measure_sizes(harness, *options), ""
