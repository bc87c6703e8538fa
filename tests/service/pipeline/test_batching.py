"""When records become a batch."""

from threading import Event

import pytest

from consumers.address import SourceAddress
from consumers.base import Chunk, PollLimit
from consumers.multiplexer import SourceMultiplexer
from nplsa.errors import NplsaError
from service.pipeline.batching import EFFICIENT_BATCH_SIZE, RecordBuffer
from service.pipeline.reader import BatchReader
from service.settings import Settings
from state.checkpoint import ConsumerProgress
from tests.support.pipeline import ManualClock, ScriptedSource

POST = {"text": "ferry cancelled"}


def make_chunks(record_count, record=b"{}"):
    return [Chunk([record] * record_count, "posts", range(record_count))]


def read_results(steps, stop=None):
    clock = ManualClock()
    settings = Settings((SourceAddress.parse("kafka://127.0.0.1:1/posts"),))
    sources = SourceMultiplexer([ScriptedSource(steps, clock, poll_seconds=0.25)])
    reader = BatchReader(settings, sources, clock=clock)
    reader.open(ConsumerProgress())
    return reader.read_batches(stop or Event())


def count_posts(result):
    return len(result.batch.posts.ids) if result.batch else 0


def test_timeout_counts_from_the_first_record():
    buffer = RecordBuffer(PollLimit(10, 1000))
    buffer.add([], now=0)
    assert not buffer.is_due(now=100, timeout=1)
    buffer.add(make_chunks(1), now=100)
    buffer.add(make_chunks(1), now=100.9)
    assert not buffer.is_due(now=100.9, timeout=1)
    assert buffer.is_due(now=101, timeout=1)
    assert not buffer.is_due(now=1e9, timeout=None)


@pytest.mark.parametrize("chunks", [make_chunks(10), make_chunks(1, b"x" * 1000)])
def test_full_buffer_is_due_at_once(chunks):
    buffer = RecordBuffer(PollLimit(10, 1000))
    buffer.add(chunks, now=0)
    assert buffer.is_due(now=0, timeout=None)


def test_held_buffer_waits_for_another_record():
    buffer = RecordBuffer(PollLimit(10, 1000))
    buffer.add(make_chunks(1), now=0)
    assert not buffer.hold()
    assert not buffer.is_due(now=5, timeout=1)
    buffer.add(make_chunks(1), now=5)
    assert buffer.is_due(now=5, timeout=1)
    assert buffer.hold()


def test_slow_feed_is_batched_by_time_and_has_no_position_while_buffering():
    results = list(read_results([[POST]] * 5 + [[]]))
    assert list(map(count_posts, results)) == [0, 0, 0, 0, 5, 0]
    assert [result.positions for result in results[3:5]] == [None, {"scripted": 5}]


def test_busy_feed_does_not_wait_for_a_full_batch():
    results = read_results([[POST] * EFFICIENT_BATCH_SIZE] * 2 + [[]])
    assert list(map(count_posts, results)) == [EFFICIENT_BATCH_SIZE] * 2 + [0]


def test_buffered_records_are_yielded_after_a_stop():
    stop = Event()
    assert sum(map(count_posts, read_results([[POST], stop.set, [POST]], stop))) == 1


def test_buffered_records_are_yielded_before_a_source_error():
    def fail():
        raise NplsaError("source failed")

    results = read_results([[POST], fail, []])
    assert [count_posts(next(results)) for _ in range(2)] == [0, 1]
    with pytest.raises(NplsaError, match="source failed"):
        next(results)
