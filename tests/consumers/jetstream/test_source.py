"""The Jetstream source against a local server."""

import itertools
import math
import re

import pytest

from consumers.jetstream import source as source_module
from consumers.jetstream.source import JetstreamSource
from consumers.multiplexer import SourceMultiplexer
from tests.support.jetstream import START_US, V1_PATH, V2_PATH, JetstreamServer
from tests.support.topics import open_source, poll_records

both_versions = pytest.mark.parametrize("path", [V1_PATH, V2_PATH], ids=["v1", "v2"])


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr(source_module, "generate_backoff_delays", lambda _: itertools.repeat(0))


@pytest.fixture
def server():
    with JetstreamServer(end_index=600, operations_per_commit=3) as server:
        yield server


def read_indices(url, count, position=None, **settings):
    """Return the indices of the next ``count`` events, the position, and the missed count."""
    with open_source(url, position, **settings) as source:
        records = poll_records(source, count, timeout=20)
        indices = [int(re.search(rb'"rkey": "(\d+)"', record)[1]) for record in records]
        return indices, source.get_position(), source.missed_count


@both_versions
@pytest.mark.parametrize("count", [1, 400, 401, 402])
def test_resuming_within_a_commit_loses_and_repeats_nothing(server, path, count):
    _, position, _ = read_indices(server.url + path, count)
    indices, _, missed_count = read_indices(server.url + path, 600 - count, position)
    assert (indices, missed_count) == (list(range(count, 600)), 0)


@both_versions
def test_connections_shorter_than_the_replay_lose_and_repeat_nothing(server, path):
    server.events_per_connection = 130
    indices, _, missed_count = read_indices(server.url + path, 600)
    assert (indices, missed_count) == (list(range(600)), 0)


@pytest.mark.parametrize("first_path", [V1_PATH, V2_PATH], ids=["from v1", "from v2"])
@pytest.mark.parametrize("sign", [-1, 1])
def test_cursor_from_another_instance_is_resumed_by_time(server, first_path, sign):
    _, position, _ = read_indices(server.url + first_path, 400)
    server.sequence_base += sign * 900
    server.clock_offset_us = sign * 2_000_000
    indices, _, missed_count = read_indices(server.url + V2_PATH, 200, position)
    assert (indices, missed_count) == (list(range(400, 600)), 0)


@pytest.mark.parametrize(
    ("path", "is_refused", "expected"),
    [(V1_PATH, False, 1), (V2_PATH, False, 200), (V2_PATH, True, 200)],
)
def test_expired_cursor_is_counted_as_a_gap(server, path, is_refused, expected, caplog):
    _, position, _ = read_indices(server.url + path, 100)
    server.first_index = 300
    server.refuses_time_cursors = is_refused
    indices, _, missed_count = read_indices(server.url + path, 300, position)
    assert (indices, missed_count) == (list(range(300, 600)), expected)
    assert "posts were missed" in caplog.text


@pytest.mark.parametrize(
    ("path", "position", "first_index", "expected_missed"),
    [
        (V1_PATH, START_US + 9_900_000, 0, 0),
        (V2_PATH, START_US + 9_900_000, 0, 0),
        (V2_PATH, 1099, 0, 0),
        (V2_PATH, 1049, 100, 50),
    ],
)
def test_format_1_position_resumes(path, position, first_index, expected_missed):
    with JetstreamServer(end_index=200) as server:
        server.first_index = first_index
        server.events_per_connection = 70
        indices, _, missed_count = read_indices(server.url + path, 100, position)
    assert (indices, missed_count) == (list(range(100, 200)), expected_missed)


def test_event_too_large_to_receive_is_skipped(server, monkeypatch):
    monkeypatch.setattr(source_module, "MAX_RECORD_BYTES", 1000)
    server.texts[5] = "x" * 2000
    indices, _, missed_count = read_indices(server.url, 10)
    assert (indices, missed_count) == ([0, 1, 2, 3, 4, 6, 7, 8, 9, 10], 1)


@both_versions
def test_request_has_the_post_filter_and_no_compression(server, path):
    read_indices(f"{server.url}{path}?compress=true&zstdDictionary=1", 1)
    key = "collections" if path == V2_PATH else "wantedCollections"
    assert server.queries == [{key: ["app.bsky.feed.post"]}]


@pytest.mark.parametrize(("start", "expected"), [(-math.inf, 0), (START_US / 1e6 + 10, 300)])
def test_start_sets_the_first_cursor(server, start, expected):
    assert read_indices(server.url, 1, start=start)[0] == [expected]
    assert "cursor" in server.queries[0]


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("wss://a/subscribe?wantedDids=x", "wss://a/subscribe?wantedDids=y", False),
        ("wss://a/subscribe?wantedDids=x", "wss://a/subscribe", False),
        (
            "wss://a?wantedCollections=a.b",
            "wss://a?wantedCollections=a.b&wantedCollections=app.bsky.feed.post",
            False,
        ),
        (f"wss://a?wantedDids={'x' * 200}1", f"wss://a?wantedDids={'x' * 200}2", False),
        ("wss://a?wantedDids=x&wantedDids=y", f"wss://b{V2_PATH}?dids=y&dids=x&cursor=5", True),
        ("wss://a", "wss://b/subscribe?wantedCollections=app.bsky.feed.post", True),
    ],
)
def test_identity_is_the_filters(first, second, is_same):
    saved = SourceMultiplexer([JetstreamSource(first)]).get_positions()
    assert bool(SourceMultiplexer([JetstreamSource(second)]).find_unknown_sources(saved)) != is_same


def test_format_1_key_is_the_host():
    sources = SourceMultiplexer([JetstreamSource("wss://a/subscribe?wantedDids=x")])
    assert sources.find_unknown_sources({"jetstream:a": 5, "jetstream:b": 5}) == ["jetstream:b"]
    sources.open({"jetstream:a": 5})
    assert sources.get_positions()["jetstream?dids=x"]["start"] == 5
