"""Conversion between the topics' hash tables and a sparse count matrix."""

import numpy as np

from nplsa.arrays.count_matrix import CountMatrix
from nplsa.inference.postings import (
    MIN_POSTED_COUNT,
    compute_priority,
    update_posting,
    update_prior,
)
from nplsa.inference.tables import ENTRY, ZERO_TOLERANCE, Tables, copy_array, take_rows
from nplsa.inference.word_counts import MIN_CAPACITY, add_count, reserve_entries
from nplsa.jit.decorators import kernel
from nplsa.jit.types import Array, Float32Array, Int64Array


def export_counts(
    entries: Array, topics: Array, min_counts: Float32Array | float = ZERO_TOLERANCE
) -> CountMatrix:
    """Return the counts above ``min_counts``, numbered and ordered by row of ``topics``."""
    thresholds = np.full(len(topics), min_counts, np.float32)
    counts = CountMatrix.allocate(int(topics["entry_count"].sum()) + 1)
    return counts.truncate(_export_counts(entries, topics, thresholds, counts))


def import_topics(
    tables: Tables, topics: Array, embeddings: Float32Array, counts: CountMatrix
) -> Tables:
    """Return ``tables``, which must have no topics yet, with these topics from index 1.

    ``counts`` is ordered by topic and numbered by row of ``topics``. Any part of a topic's ``mass``
    that it does not contain counts as background. Later topics have priority in the postings.
    """
    entry_counts = np.bincount(counts.topic_indices, minlength=len(topics))
    tables = tables.reserve(
        new_topics=len(topics), new_entries=3 * counts.size + MIN_CAPACITY * len(topics)
    )
    tables.topics[1 : len(topics) + 1].view(np.uint8)[:] = topics.view(np.uint8)
    tables.embeddings[1 : len(topics) + 1] = embeddings
    _import_counts(tables, entry_counts, counts)
    return tables


def select_topics(tables: Tables, topic_indices: Int64Array, word_count: int) -> Tables:
    """Return a copy with only these topics and no postings. It can only be read."""
    topic_indices = np.append(0, topic_indices)
    topics = take_rows(tables.topics, topic_indices)
    entries = np.empty(topics["capacity"].sum(), ENTRY)
    _gather_entries(tables.entries.view(np.uint64), topics, entries.view(np.uint64))
    feed = copy_array(tables.feed)
    feed["topic_count"] = len(topics)
    feed["entry_count"] = len(entries)
    return Tables(
        feed=feed,
        params=tables.params,
        words=copy_array(tables.words[:word_count]),
        postings=tables.postings[:0].copy(),
        topics=topics,
        priors=tables.priors[:0].copy(),
        embeddings=tables.embeddings[topic_indices],
        entries=entries,
    )


@kernel
def _export_counts(
    entries: Array, topics: Array, min_counts: Float32Array, counts: CountMatrix
) -> int:
    """Fill ``counts``, which has one spare entry, and return its size."""
    size = 0
    for row in range(len(topics)):
        topic = topics[row]
        for slot in range(topic.start, topic.start + topic.capacity):
            counts.word_ids[size] = entries[slot].key - 1
            counts.topic_indices[size] = row
            counts.counts[size] = entries[slot].word_count
            size += entries[slot].word_count > min_counts[row]
    return size


@kernel
def _import_counts(tables: Tables, entry_counts: Int64Array, counts: CountMatrix) -> None:
    """Rebuild the hash tables and postings. ``entry_counts`` has shape (topic_count - 1,)."""
    feed = tables.feed[0]
    params = tables.params[0]
    first_entry = 0
    for entry_count in entry_counts:
        topic_index = np.uint32(feed.topic_count)
        feed.topic_count += 1
        topic = tables.topics[topic_index]
        prior = tables.priors[topic_index]
        total_mass = topic.mass
        topic.capacity = 0
        topic.entry_count = 0
        topic.mass = 0
        topic.discounted_mass = 0
        topic.pair_count = 0
        reserve_entries(tables.entries, feed, topic, entry_count)
        update_prior(prior, topic, feed, params)
        for entry in range(first_entry, first_entry + entry_count):
            word = counts.word_ids[entry]
            change = counts.counts[entry]
            count = add_count(tables.entries, tables.words, feed, params, topic, word, change)
            if count >= MIN_POSTED_COUNT:
                priority = compute_priority(count, topic, prior, params)
                update_posting(tables.postings, word, topic_index, priority)
        first_entry += entry_count
        pruned_mass = max(total_mass - topic.mass, 0)
        topic.mass += pruned_mass
        topic.discounted_mass += pruned_mass


@kernel
def _gather_entries(entries: Array, topics: Array, gathered: Array) -> None:
    """Copy the hash table of each of ``topics`` to ``gathered``, and update its ``start``."""
    size = 0
    for topic in topics:
        for slot in range(topic.capacity):
            gathered[size + slot] = entries[topic.start + slot]
        topic.start = size
        size += topic.capacity
