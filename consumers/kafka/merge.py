"""Merging the fetched records of several partitions into one sequence, in time order.

The order is that of the Kafka timestamps, which is the order in which one producer sent the
records. A bulk load can break that relation: it may fill one partition after another, or give
thousands of records one timestamp. So if a sample shows that this order disagrees with the posts'
own times, and those times ascend within every partition, they decide instead.

A partition's keys are its times sorted, not each record's own time. Its records then keep their
offset order, and a wrong time displaces its neighbours by only one position.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from consumers.base import PollLimit
from nplsa.jit.types import Float64Array, Int64Array

PostTimeFunction = Callable[[list[bytes]], Float64Array]

MIN_WINDOW_RECORDS = 32
MIN_COMPARED_RECORDS = 1024
FRONTIER_QUANTILE = 0.9
"""A window is trusted up to here. Times far in the future are sorted to its end."""
SAMPLE_STRIDE = 32
MAX_SAMPLE_DISPLACEMENT = 2
MAX_DISPLACED_RATIO = 0.04
MIN_ASCENDING_RATIO = 0.8
MIN_RECORDS_FOR_POST_TIMES = 4 * SAMPLE_STRIDE


class RecordQueue:
    """One partition's records that were fetched and not yet merged."""

    def __init__(self) -> None:
        self.values: list[bytes] = []
        self.offsets: list[int] = []
        self.timestamps: list[int] = []
        """Milliseconds since 1970; -1 if the record has none."""
        self.post_times: Float64Array = np.zeros(0)
        """The post times of as many leading records as have been decoded."""
        self.byte_count = 0

    def __len__(self) -> int:
        return len(self.values)

    def extend(self, values: list[bytes], offsets: list[int], timestamps: list[int]) -> None:
        self.values += values
        self.offsets += offsets
        self.timestamps += timestamps
        self.byte_count += sum(map(len, values))

    def discard(self, count: int) -> None:
        self.byte_count -= sum(map(len, self.values[:count]))
        del self.values[:count], self.offsets[:count], self.timestamps[:count]
        self.post_times = self.post_times[count:]


class MergedRecords(NamedTuple):
    values: list[bytes]
    partitions: list[int]
    offsets: list[int]
    timestamps: Int64Array


def get_window_size(limit: PollLimit, partition_count: int) -> int:
    """Return how many leading records of each partition one merge compares."""
    total = max(MIN_COMPARED_RECORDS, 3 * limit.record_count // 2)
    return max(MIN_WINDOW_RECORDS, total // partition_count)


def merge_queues(
    queues: Mapping[int, RecordQueue],
    incomplete: Collection[int],
    limit: PollLimit,
    read_post_times: PostTimeFunction,
) -> MergedRecords:
    """Remove and return the earliest records of the non-empty ``queues``; at least one.

    The partitions in ``incomplete`` have more records to fetch, so nothing is returned that could
    be later than those.
    """
    window_size = get_window_size(limit, len(queues))
    sizes = [min(len(queue), window_size) for queue in queues.values()]
    values = list(chain.from_iterable(queue.values[:window_size] for queue in queues.values()))
    offsets = _concatenate([queue.offsets[:window_size] for queue in queues.values()])
    timestamps = _concatenate([queue.timestamps[:window_size] for queue in queues.values()])
    if len(queues) == 1:
        order = np.arange(len(values))
    else:
        starts = np.cumsum([0, *sizes[:-1]])
        frontiers = [
            start + int(FRONTIER_QUANTILE * (size - 1))
            for start, size, (partition, queue) in zip(starts, sizes, queues.items(), strict=True)
            if partition in incomplete or len(queue) > size
        ]
        keys = [offsets, _sort_windows(timestamps, starts, sizes)]
        order = np.lexsort(keys)
        if _contradicts_post_times(values, order, read_post_times):
            post_keys = _compute_post_keys(list(queues.values()), sizes, read_post_times)
            if post_keys is not None and np.isfinite(post_keys[frontiers]).all():
                order = np.lexsort([*keys, post_keys])
        if frontiers:
            ranks = np.empty_like(order)
            ranks[order] = np.arange(len(order))
            order = order[: ranks[frontiers].min() + 1]

    merged_values = list(map(values.__getitem__, order[: limit.record_count].tolist()))
    if sum(queue.byte_count for queue in queues.values()) > limit.byte_count:
        ends = np.cumsum(list(map(len, merged_values)))
        del merged_values[np.searchsorted(ends, limit.byte_count) + 1 :]
    order = order[: len(merged_values)]
    queue_indices = np.repeat(np.arange(len(queues)), sizes)[order]
    counts = np.bincount(queue_indices, minlength=len(queues)).tolist()
    for queue, count in zip(queues.values(), counts, strict=True):
        queue.discard(count)
    return MergedRecords(
        values=merged_values,
        partitions=np.array(list(queues))[queue_indices].tolist(),
        offsets=offsets[order].tolist(),
        timestamps=timestamps[order],
    )


def _concatenate(windows: list[list[int]]) -> Int64Array:
    return np.fromiter(chain.from_iterable(windows), np.int64, sum(map(len, windows)))


def _sort_windows(times: Int64Array, starts: Int64Array, sizes: Sequence[int]) -> Int64Array:
    keys = times.copy()
    for start, size in zip(starts.tolist(), sizes, strict=True):
        keys[start : start + size].sort()
    return keys


def _contradicts_post_times(
    values: list[bytes], order: Int64Array, read_post_times: PostTimeFunction
) -> bool:
    """Return whether a sample of ``values`` in ``order`` is far from sorted by post time."""
    if len(order) < MIN_RECORDS_FOR_POST_TIMES:
        return False
    times = read_post_times([values[index] for index in order[::SAMPLE_STRIDE].tolist()])
    times = times[~np.isnan(times)]
    displacements = np.abs(np.argsort(times, kind="stable") - np.arange(len(times)))
    displaced_count = np.count_nonzero(displacements > MAX_SAMPLE_DISPLACEMENT)
    return bool(displaced_count > MAX_DISPLACED_RATIO * len(times))


def _compute_post_keys(
    queues: list[RecordQueue], sizes: Sequence[int], read_post_times: PostTimeFunction
) -> Float64Array | None:
    """Return each window's sorted post times, or None if some window's do not ascend.

    A record without a time, such as a delete notice, takes that of the next post in its
    partition, or infinity if there is none. So it follows every post that was sent before it.
    """
    undecoded = [
        queue.values[len(queue.post_times) : size]
        for queue, size in zip(queues, sizes, strict=True)
    ]
    decoded = read_post_times(list(chain.from_iterable(undecoded)))
    boundaries = np.cumsum(list(map(len, undecoded)))[:-1]
    for queue, new_times in zip(queues, np.split(decoded, boundaries), strict=True):
        queue.post_times = np.concatenate([queue.post_times, new_times])
    keys = []
    for queue, size in zip(queues, sizes, strict=True):
        timed_indices = np.flatnonzero(~np.isnan(queue.post_times[:size]))
        times = queue.post_times[timed_indices]
        half = len(times) // 2
        if np.count_nonzero(times[:half] <= times[len(times) - half :]) < int(
            MIN_ASCENDING_RATIO * half
        ):
            return None
        next_timed = np.searchsorted(timed_indices, np.arange(size))
        keys.append(np.append(np.sort(times), np.inf)[next_timed])
    return np.concatenate(keys)
