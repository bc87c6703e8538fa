"""Posts over time, by topic. Old buckets are widened and never dropped, so totals are exact."""

from typing import NamedTuple

import numpy as np

from nplsa.jit.decorators import kernel
from nplsa.jit.types import Array, Float32Array, Int64Array
from nplsa.tracking.tables.columns import allocate_rows, take_rows
from nplsa.tracking.tables.counts import PostLog

MINUTE = 60
HOUR = 3600
DAY = 86_400
BUCKET_SECONDS = np.array([10, MINUTE, 10 * MINUTE, HOUR, DAY, 7 * DAY, 28 * DAY, 364 * DAY])
"""Each width divides the next, so that buckets nest."""
MAX_RESOLUTION = 1 << 30
MIN_RESOLUTION = 8
"""A bucket is no wider than its age divided by the resolution, or than ``BUCKET_SECONDS[0]``."""
MAX_VOLUME_ROWS = 250_000
"""Above this the resolution is halved, down to ``MIN_RESOLUTION``."""
TIME_BITS = 40


class Volume(NamedTuple):
    """One row for each bucket of a topic. Until it is compacted, a bucket can have several."""

    topic_rows: Int64Array
    times: Int64Array
    """The time of the bucket's first post."""
    post_counts: Array
    reach: Array
    author_counts: Float32Array

    @classmethod
    def empty(cls) -> "Volume":
        return cls.from_log(np.zeros(0, np.int64), PostLog.empty(), np.zeros(0, np.float32))

    @classmethod
    def from_log(cls, rows: Int64Array, log: PostLog, author_weights: Float32Array) -> "Volume":
        return cls(
            topic_rows=rows,
            times=log.times,
            post_counts=(log.sample_weights > 0).astype(np.int32),
            reach=np.ones(len(rows), np.int32),
            author_counts=author_weights,
        )

    def sort(self) -> "Volume":
        """Return the table ordered by topic row and then by time."""
        return take_rows(self, np.argsort(self.topic_rows << TIME_BITS | self.times, kind="stable"))

    def coalesce(self, now: int, resolution: int) -> "Volume":
        """Return the table with consecutive rows of the same bucket summed."""
        result = allocate_rows(self, len(self.times))
        row_count = _coalesce_rows(self, now, resolution, BUCKET_SECONDS, result)
        return take_rows(result, slice(row_count))

    def compact(self, now: int, resolution: int) -> tuple["Volume", int]:
        """Return the table with one row for each bucket, and the resolution that it then has."""
        volume = self.sort().coalesce(now, resolution)
        while len(volume.times) > MAX_VOLUME_ROWS and resolution > MIN_RESOLUTION:
            resolution //= 2
            volume = volume.coalesce(now, resolution)
        return volume, resolution


def get_bucket_seconds(ages: Array, resolution: int) -> Int64Array:
    """Return the width of the buckets that are ``ages`` seconds old."""
    levels = np.searchsorted(BUCKET_SECONDS[1:], ages // resolution, side="right")
    return np.asarray(BUCKET_SECONDS[levels])


@kernel
def _coalesce_rows(
    volume: Volume, now: int, resolution: int, widths: Int64Array, result: Volume
) -> int:
    """Sum ``volume`` into ``result``, which is zeroed and as long; return the rows used."""
    count = 0
    start = 0
    end = 0
    for row in range(len(volume.times)):
        time = volume.times[row]
        topic_row = volume.topic_rows[row]
        if not (count and topic_row == result.topic_rows[count - 1] and start <= time < end):
            level = 0
            while level + 1 < len(widths) and widths[level + 1] * resolution <= now - time:
                level += 1
            start = time - time % widths[level]
            end = start + widths[level]
            result.topic_rows[count] = topic_row
            result.times[count] = time
            count += 1
        result.times[count - 1] = min(result.times[count - 1], time)
        result.post_counts[count - 1] += volume.post_counts[row]
        result.reach[count - 1] += volume.reach[row]
        result.author_counts[count - 1] += volume.author_counts[row]
    return count
