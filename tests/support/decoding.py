"""One post in every wire format, and helpers that decode records and files in-process."""

import csv
import json
import random
from datetime import UTC, datetime

from consumers.base import Chunk, PollLimit
from consumers.decoding.batch import BatchDecoder
from consumers.decoding.fields import FieldMapping
from consumers.decoding.options import InputOptions
from consumers.files.source import FileSource

ID = "1234567890123456789"
TEXT = "Café closed, again"
ISO = "2024-02-13T10:30:00Z"
MOMENT = datetime(2024, 2, 13, 10, 30, tzinfo=UTC)
SECONDS = int(MOMENT.timestamp())
V1 = {
    "id": int(ID),
    "id_str": ID,
    "created_at": "Tue Feb 13 10:30:00 +0000 2024",
    "user": {"screen_name": "ann"},
}
V2 = {"id": ID, "created_at": ISO, "author_id": "7"}
USERS = {"users": [{"id": "7", "username": "ann"}]}
STATUS = {
    "id": ID,
    "created_at": ISO,
    "account": {"acct": "ann"},
    "content": "<p>Ca<span>fé</span> closed,<br>again</p>",
}
PLAIN = {"id": ID, "text": TEXT, "created_at": ISO, "author": "ann"}
COMMIT = {
    "operation": "create",
    "collection": "app.bsky.feed.post",
    "rkey": ID,
    "record": {"text": TEXT},
}
RECORDS = {
    "plain": PLAIN,
    "other names": {
        "Tweet ID": int(ID),
        "CONTENT": TEXT,
        "Timestamp": SECONDS * 1000,
        "user": {"username": "ann"},
    },
    "v1 long": {**V1, "text": "Café…", "extended_tweet": {"full_text": TEXT}},
    "v1 retweet": {**V1, "text": "RT @bo: Caf…", "retweeted_status": {"full_text": TEXT}},
    "archive": {"tweet": {**V1, "full_text": TEXT}},
    "v2 stream": {"data": {**V2, "text": "Caf…", "note_post": {"text": TEXT}}, "includes": USERS},
    "v2 page": {
        "data": [{**V2, "text": "RT…", "referenced_tweets": [{"type": "retweeted", "id": "1"}]}],
        "includes": {**USERS, "tweets": [{"id": "1", "text": TEXT}]},
    },
    "flattened": {
        **V2,
        "text": "RT…",
        "author": {"username": "ann"},
        "__twarc": {},
        "referenced_tweets": [{"type": "retweeted", "id": "1", "text": TEXT}],
    },
    "jetstream": {"did": "ann", "time_us": SECONDS * 10**6, "kind": "commit", "commit": COMMIT},
    "jetstream 2": {"$type": "message", "payload": {**COMMIT, "did": "ann", "time": ISO, "seq": 1}},
    "mastodon": STATUS,
    "boost": {**STATUS, "content": "", "reblog": STATUS},
    "mastodon stream": {"event": "update", "payload": json.dumps(STATUS)},
    "activity": {
        "type": "Create",
        "actor": "ann",
        "to": ["https://www.w3.org/ns/activitystreams#Public"],
        "object": {"id": ID, "published": ISO, "content": STATUS["content"]},
    },
    "connect": {"schema": {}, "payload": PLAIN},
    "connect string": {"schema": {}, "payload": json.dumps({**V1, "text": TEXT})},
}


POST = (ID, TEXT, SECONDS, "ann")
WORDS = (
    "orchard kettle lantern meadow pepper violin anchor blanket copper dolphin engine feather "
    "garden hammer island jacket ladder mirror needle oyster pillow quarry ribbon saddle tunnel"
).split()


def make_sentences(count=60, seed=0, word_count=8):
    generator = random.Random(seed)
    return [" ".join(generator.sample(WORDS, word_count)) for _ in range(count)]


SENTENCES = make_sentences()


def make_options(encoding=None, date_order=None, timezone=None, **fields):
    return InputOptions(
        fields=FieldMapping(**fields), encoding=encoding, date_order=date_order, timezone=timezone
    )


def make_chunk(records, **details):
    records = [r if isinstance(r, bytes) else json.dumps(r).encode() for r in records]
    return Chunk(records, "test", range(len(records)), **details)


def decode_records(records, **options):
    return BatchDecoder(make_options(**options)).decode([make_chunk(records)])


def decode_file(path, **options):
    source = FileSource(str(path), make_options(**options))
    chunks = []
    while not source.ended:
        chunks += source.poll(PollLimit(10**6, 10**9), 1)
    return BatchDecoder(make_options(**options)).decode(chunks)


def get_rows(posts):
    ids = [post_id and post_id.rpartition("/")[2] for post_id in posts.ids]
    return list(zip(ids, posts.texts, posts.times, posts.authors, strict=True))


def to_records(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def write_table(path, rows, encoding="utf-8", delimiter=","):
    with path.open("w", encoding=encoding, newline="") as stream:
        csv.writer(stream, delimiter=delimiter).writerows(rows)
    return path
