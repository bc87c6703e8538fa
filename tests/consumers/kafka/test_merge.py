"""The merge of partitions, without a broker. A record's value is its index in the feed."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from consumers.base import PollLimit
from consumers.kafka.merge import RecordQueue, merge_queues

RECORD_COUNT = 12_000
INDICES = np.arange(RECORD_COUNT)
PARTITIONS = np.random.default_rng(0).integers(12, size=RECORD_COUNT)
BY_PARTITION = PARTITIONS * RECORD_COUNT + INDICES
"""The Kafka timestamps of a load that fills one partition after another."""
LIMIT = PollLimit(2000, 1 << 20)


def make_queues(partitions, timestamps):
    queues = {}
    for index, (partition, timestamp) in enumerate(zip(partitions, timestamps, strict=True)):
        queue = queues.setdefault(int(partition), RecordQueue())
        queue.extend([b"%d" % index], [len(queue)], [int(timestamp)])
    return dict(sorted(queues.items()))


def merge_all(partitions, timestamps, post_times, limit=LIMIT):
    queues = make_queues(partitions, timestamps)
    post_times = np.array(post_times, float)
    order = []
    while queues := {key: queue for key, queue in queues.items() if queue}:
        merged = merge_queues(queues, (), limit, lambda values: post_times[list(map(int, values))])
        assert 0 < len(merged.values) <= limit.record_count
        assert sum(map(len, merged.values[:-1])) < limit.byte_count
        assert merged.partitions == [partitions[int(value)] for value in merged.values]
        order += map(int, merged.values)
    return np.array(order)


@pytest.mark.parametrize(
    "post_times",
    [
        INDICES,
        np.full(RECORD_COUNT, np.nan),
        -INDICES,
        np.random.default_rng(1).permutation(INDICES),
    ],
    ids=["ascending", "absent", "descending", "shuffled"],
)
def test_one_producers_order_is_restored_whatever_the_post_times(post_times):
    assert (merge_all(PARTITIONS, INDICES, post_times) == INDICES).all()


def test_rotation_is_restored_within_one_timestamp():
    assert (merge_all(INDICES % 12, INDICES // 700, np.full(RECORD_COUNT, np.nan)) == INDICES).all()


def test_post_times_decide_after_a_load_by_partition():
    assert (merge_all(PARTITIONS, BY_PARTITION, INDICES) == INDICES).all()


def test_wrong_post_times_displace_records_only_slightly():
    post_times = INDICES.astype(float)
    post_times[random.Random(0).sample(range(RECORD_COUNT), 60)] += 1e9
    post_times[random.Random(1).sample(range(RECORD_COUNT), 60)] -= 1e9
    post_times[np.flatnonzero(PARTITIONS == 3)[500:510]] += 1e9
    assert np.abs(merge_all(PARTITIONS, BY_PARTITION, post_times) - INDICES).max() < 300


def test_record_without_a_time_follows_every_earlier_post():
    post_times = np.where(INDICES % 7 == 6, np.nan, INDICES)
    order = merge_all(PARTITIONS, BY_PARTITION, post_times)
    is_post = order % 7 != 6
    assert (np.diff(order[is_post]) > 0).all()
    latest_post = np.maximum.accumulate(np.where(is_post, order, -1))
    assert (latest_post[~is_post] >= order[~is_post] - 1).all()


def test_nothing_passes_a_partition_that_has_more_to_fetch():
    queues = make_queues([0, 1, 1, 1], [10, 5, 20, 30])
    assert merge_queues(queues, {0}, LIMIT, None).values == [b"1", b"0"]


@given(st.integers(0, 1 << 32), st.integers(1, 20), st.integers(1, 300), st.integers(1, 2000))
def test_every_record_is_merged_once_in_its_partitions_order(seed, count, records, byte_count):
    generator = np.random.default_rng(seed)
    partitions = generator.integers(count, size=200).tolist()
    post_times = np.where(generator.random(200) < 0.3, np.nan, np.arange(200))
    timestamps = generator.integers(-1, 50, 200)
    order = merge_all(partitions, timestamps, post_times, PollLimit(records, byte_count)).tolist()
    by_partition = partitions.__getitem__
    assert sorted(order, key=by_partition) == sorted(range(200), key=by_partition)
