"""The counts n(w,k): one open-addressing hash table for each topic, in a shared array.

A table that fills up moves to the end of the array. Compaction reclaims the space.
"""

import numpy as np

from nplsa.inference.tables import ZERO_TOLERANCE, Record
from nplsa.jit.decorators import jitable, jitable_inline
from nplsa.jit.types import ONE, ZERO, Array, FloatScalar, IndexScalar

MIN_CAPACITY = 8
HASH_MULTIPLIER = np.uint64(2654435761)


@jitable_inline
def find_slot(entries: Array, topic: Record, word: IndexScalar) -> np.uint64:
    """Return the index in ``entries`` that holds ``word`` for ``topic``, or is free for it."""
    key = np.uint64(word) + np.uint64(1)
    start = np.uint64(topic.start)
    mask = np.uint64(topic.capacity) - np.uint64(1)
    slot = (key * HASH_MULTIPLIER >> np.uint64(12)) & mask
    while min(np.uint64(entries[start + slot].key) ^ key, np.uint64(entries[start + slot].key)):
        slot = (slot + np.uint64(1)) & mask
    return start + slot


@jitable_inline
def get_count(entries: Array, topic: Record, word: IndexScalar) -> np.float32:
    return np.float32(entries[find_slot(entries, topic, word)].word_count)


@jitable
def reserve_entries(entries: Array, feed: Record, topic: Record, word_count: int) -> None:
    """Make the table of ``topic`` large enough for ``word_count`` more words.

    ``entries`` must have ``4 * (topic.capacity + word_count) + MIN_CAPACITY`` free rows.
    """
    capacity: int = max(topic.capacity, MIN_CAPACITY)
    while 4 * (topic.entry_count + word_count) > 3 * capacity:
        capacity *= 2
    if capacity == topic.capacity:
        return
    old_start = topic.start
    old_end = topic.start + topic.capacity
    topic.start = feed.entry_count
    topic.capacity = capacity
    topic.entry_count = 0
    feed.entry_count += capacity
    feed.max_capacity = max(feed.max_capacity, capacity)
    for old_slot in range(old_start, old_end):
        old_entry = entries[old_slot]
        if old_entry.word_count > ZERO_TOLERANCE:
            entries[find_slot(entries, topic, old_entry.key - 1)] = old_entry
            topic.entry_count += 1
        old_entry.key = 0
        old_entry.word_count = 0


@jitable_inline
def add_count(
    entries: Array,
    words: Array,
    feed: Record,
    params: Record,
    topic: Record,
    word: IndexScalar,
    change: FloatScalar,
) -> np.float32:
    """Add ``change`` to n(w,k) and to the sums that depend on it. Return the new count."""
    entry = entries[find_slot(entries, topic, word)]
    topic.entry_count += entry.key == 0
    entry.key = word + 1
    before = entry.word_count
    after = max(before + np.float32(change), ZERO)
    entry.word_count = after
    damped_change = min(after, np.sqrt(after)) - min(before, np.sqrt(before))
    pair_change = count_pairs(after) - count_pairs(before)
    statistics = words[word]
    statistics.assigned_count += after - before
    statistics.damped_count += damped_change
    statistics.pair_count += pair_change
    feed.damped_mass += damped_change
    topic.mass += after - before
    topic.discounted_mass += min(after, params.discount) - min(before, params.discount)
    topic.pair_count += pair_change
    return np.float32(after)


@jitable_inline
def count_pairs(count: FloatScalar) -> np.float32:
    """Return the number of ordered pairs among ``count`` uses."""
    return np.float32(count * max(count - ONE, ZERO))
