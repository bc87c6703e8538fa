"""The lifetime counts, dates and authors of each topic, and the log that they are built from."""

from typing import NamedTuple

import numpy as np

from nplsa.jit.decorators import kernel
from nplsa.jit.types import Array, Float32Array, Int64Array, UInt32Array
from nplsa.tracking.tables.hyperloglog import REGISTER_COUNT, add_hash

RECENT_AUTHOR_COUNT = 32
"""A post counts as a distinct author's unless its author is among this many of the topic's last."""
COPY_AUTHOR_WEIGHT = 0.1
"""The weight in trends of an author who retweets or copies a post, against one who writes one."""
MAX_TIME = np.iinfo(np.int64).max


class PostLog(NamedTuple):
    """One row for each assignment. This is all that is kept of a single-post candidate."""

    topic_ids: Int64Array
    times: Int64Array
    sample_weights: Float32Array
    """0 for a retweet or copy."""
    author_hashes: UInt32Array
    """0 where the author is unknown."""

    @classmethod
    def empty(cls) -> "PostLog":
        return cls(
            topic_ids=np.zeros(0, np.int64),
            times=np.zeros(0, np.int64),
            sample_weights=np.zeros(0, np.float32),
            author_hashes=np.zeros(0, np.uint32),
        )


class TopicCounts(NamedTuple):
    """One row for each row of the topic table."""

    post_counts: Int64Array
    reach: Int64Array
    repeat_counts: Int64Array
    """The distinct posts whose author was among the topic's recent authors."""
    first_seen: Int64Array
    last_seen: Int64Array
    author_registers: Array
    """HyperLogLog sketches, shape (row_count, REGISTER_COUNT)."""
    recent_authors: Array
    """Ring buffers of 16-bit author hashes, shape (row_count, RECENT_AUTHOR_COUNT)."""
    recent_author_cursors: Array

    @classmethod
    def zeros(cls, row_count: int) -> "TopicCounts":
        return cls(
            post_counts=np.zeros(row_count, np.int64),
            reach=np.zeros(row_count, np.int64),
            repeat_counts=np.zeros(row_count, np.int64),
            first_seen=np.full(row_count, MAX_TIME),
            last_seen=np.zeros(row_count, np.int64),
            author_registers=np.zeros((row_count, REGISTER_COUNT), np.uint8),
            recent_authors=np.zeros((row_count, RECENT_AUTHOR_COUNT), np.uint16),
            recent_author_cursors=np.zeros(row_count, np.uint8),
        )

    def add_posts(self, rows: Int64Array, log: PostLog) -> Float32Array:
        """Count post ``i`` of ``log`` in ``rows[i]``; return its weight as a distinct author."""
        author_weights = np.empty(len(rows), np.float32)
        _add_posts(self, rows, log, author_weights)
        return author_weights

    def merge_rows(self, source_rows: Int64Array, target_rows: Int64Array) -> None:
        """Add the counts of ``source_rows`` to ``target_rows``, none of which may be a source."""
        for column in (self.post_counts, self.reach, self.repeat_counts):
            np.add.at(column, target_rows, column[source_rows])
        np.minimum.at(self.first_seen, target_rows, self.first_seen[source_rows])
        for column in (self.last_seen, self.author_registers):
            np.maximum.at(column, target_rows, column[source_rows])
        self.author_registers[source_rows] = 0
        self.recent_authors[source_rows] = 0


def shorten_author_hashes(author_hashes: Array) -> UInt32Array:
    """Return the high 32 bits of the 64-bit ``author_hashes``."""
    return np.asarray(author_hashes >> np.uint64(32), np.uint32)


@kernel
def _add_posts(
    counts: TopicCounts, rows: Int64Array, log: PostLog, author_weights: Float32Array
) -> None:
    """``rows``, the columns of ``log`` and the output ``author_weights`` have shape (posts,)."""
    for post in range(len(rows)):
        row = rows[post]
        is_distinct = log.sample_weights[post] > 0
        counts.post_counts[row] += is_distinct
        counts.reach[row] += 1
        counts.first_seen[row] = min(counts.first_seen[row], log.times[post])
        counts.last_seen[row] = max(counts.last_seen[row], log.times[post])
        author_weights[post] = min(log.sample_weights[post], 1)
        author = int(np.int64(log.author_hashes[post]))
        if not author:
            continue
        add_hash(counts.author_registers, row, author)
        fingerprint = np.uint16(author & 0xFFFF | 1)
        is_repeat = False
        for slot in range(RECENT_AUTHOR_COUNT):
            is_repeat |= counts.recent_authors[row, slot] == fingerprint
        if is_repeat:
            counts.repeat_counts[row] += is_distinct
            author_weights[post] = 0
            continue
        cursor = counts.recent_author_cursors[row]
        counts.recent_authors[row, cursor] = fingerprint
        counts.recent_author_cursors[row] = (cursor + 1) % RECENT_AUTHOR_COUNT
        if not is_distinct:
            author_weights[post] = COPY_AUTHOR_WEIGHT
