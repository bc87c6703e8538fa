"""Compaction, which keeps the model bounded: it drops idle candidates, retires the longest idle
topics, prunes rare words, decays word frequencies and rebuilds the tables."""

from typing import NamedTuple

import numpy as np

from nplsa.arrays.count_matrix import CountMatrix
from nplsa.hyperparameters import Hyperparameters
from nplsa.inference.significance import MIN_SHARED_COUNT
from nplsa.inference.storage import export_counts, import_topics
from nplsa.inference.tables import (
    MAX_COMPONENTS,
    NO_TOPIC,
    ZERO_TOLERANCE,
    Tables,
    copy_array,
    take_rows,
)
from nplsa.inference.window import Window
from nplsa.jit.types import Array, BoolArray, Float32Array, Int64Array, UInt32Array

MAX_LIFETIME_FACTOR = 4
MIN_PRUNED_SIZE = 200
"""An active topic with more posts loses the words that only one of them has."""
ACTIVE_WORD_FRACTION = 0.001
IDLE_WORD_FRACTION = 0.02
"""A pruned topic keeps the words that are in this fraction of its posts."""
MIN_WORD_FREQUENCY = 1.5
"""A less frequent word leaves the vocabulary unless a topic or the window has it."""


class Compaction(NamedTuple):
    tables: Tables
    topic_mapping: UInt32Array
    """The new index of each old topic, or ``NO_TOPIC``."""
    word_mask: BoolArray
    """The old words that are kept."""


def find_expired_topics(tables: Tables, window: Window, params: Hyperparameters) -> Int64Array:
    """Return the indices of the topics to remove. None of them has a post in ``window``."""
    topics = tables.topics[: tables.feed[0]["topic_count"]]
    post_counts = topics["post_count"]
    idle_times = tables.feed[0]["time"] - topics["updated_at"]
    is_live = topics["successor"] == NO_TOPIC
    is_live[NO_TOPIC] = False
    is_published = is_live & topics["published"]
    lifetimes = params.candidate_lifetime * np.minimum(post_counts, MAX_LIFETIME_FACTOR)
    is_expired = is_live & ~is_published & (idle_times > lifetimes)

    published = np.flatnonzero(is_published)
    staleness = idle_times[published] / np.sqrt(post_counts[published] + 1)
    is_expired[published[np.argsort(staleness, kind="stable")[params.max_topics :]]] = True
    is_expired[_resolve_successors(topics)[_get_used_topics(window)]] = False
    return np.flatnonzero(is_expired)


def compact_tables(
    tables: Tables, window: Window, expired: Int64Array, word_count: int, params: Hyperparameters
) -> Compaction:
    """Rebuild ``tables`` without the ``expired`` topics, and renumber ``window`` in place.

    The clock is reset to 0, so that times keep their precision.
    """
    old_topics = tables.topics[: tables.feed[0]["topic_count"]]
    is_kept = old_topics["successor"] == NO_TOPIC
    is_kept[NO_TOPIC] = False
    is_kept[expired] = False
    kept = np.flatnonzero(is_kept)
    kept = kept[np.argsort(old_topics["updated_at"][kept], kind="stable")]
    topic_mapping = np.zeros(len(old_topics), np.uint32)
    topic_mapping[kept] = np.arange(1, len(kept) + 1)
    topic_mapping = topic_mapping[_resolve_successors(old_topics)]

    now = float(tables.feed[0]["time"])
    topics = take_rows(old_topics, kept)
    counts = export_counts(tables.entries, topics, _compute_min_counts(topics, now, params))
    embeddings = tables.embeddings[kept]
    _scale_large_topics(topics, counts, embeddings, params)
    _shift_moments(topics, topics["post_count"], now)
    topics["created_at"] -= now
    topics["updated_at"] -= now

    words = tables.words[:word_count]
    decay = np.float32(0.5 ** (params.compaction_posts / params.frequency_half_life))
    word_mask = words["frequency"] * decay >= MIN_WORD_FREQUENCY
    word_mask[counts.word_ids] = True
    word_mask[window.tokens["word"]] = True
    word_mapping = word_mask.cumsum(dtype=np.uint32) - np.uint32(1)
    counts = counts._replace(word_ids=word_mapping.take(counts.word_ids))

    compacted = Tables.allocate(params, embeddings.shape[1])
    compacted = compacted._replace(feed=_reset_feed(tables.feed, decay))
    compacted = set_frequencies(
        tables=compacted,
        frequencies=decay * words["frequency"][word_mask],
        post_frequencies=decay * words["post_frequency"][word_mask],
    )
    window.tokens["word"] = word_mapping.take(window.tokens["word"])
    window.posts["topics"] = topic_mapping.take(window.posts["topics"] * _get_used_mask(window))
    window.posts["time"] -= now
    return Compaction(
        import_topics(compacted, topics, embeddings, counts), topic_mapping, word_mask
    )


def set_frequencies(tables: Tables, frequencies: Array, post_frequencies: Array) -> Tables:
    """Return ``tables``, which must have no words yet, with words of these frequencies."""
    tables = tables.reserve(word_count=len(frequencies))
    tables.words["frequency"][: len(frequencies)] = frequencies
    tables.words["post_frequency"][: len(frequencies)] = post_frequencies
    tables.feed["seen_word_count"] = np.count_nonzero(frequencies)
    return tables


def _resolve_successors(topics: Array) -> UInt32Array:
    """Return the topic that each one has merged into in the end, or else itself."""
    successors = topics["successor"]
    resolved = np.where(successors, successors, np.arange(len(topics), dtype=np.uint32))
    while not np.array_equal(next_resolved := resolved.take(resolved), resolved):
        resolved = next_resolved
    return resolved


def _get_used_mask(window: Window) -> BoolArray:
    return np.asarray(np.arange(MAX_COMPONENTS) < window.posts["component_count"][:, None])


def _get_used_topics(window: Window) -> UInt32Array:
    return np.asarray(window.posts["topics"][_get_used_mask(window)])


def _compute_min_counts(topics: Array, now: float, params: Hyperparameters) -> Float32Array:
    post_counts = topics["post_count"]
    is_idle = topics["published"] & (now - topics["updated_at"] > params.candidate_lifetime)
    fractions = np.where(is_idle, IDLE_WORD_FRACTION, ACTIVE_WORD_FRACTION)
    min_counts = np.maximum(fractions * post_counts, MIN_SHARED_COUNT)
    is_pruned = is_idle | (post_counts > MIN_PRUNED_SIZE)
    return np.where(is_pruned, min_counts, ZERO_TOLERANCE).astype(np.float32)


def _scale_large_topics(
    topics: Array, counts: CountMatrix, embeddings: Float32Array, params: Hyperparameters
) -> None:
    if topics["post_count"].max(initial=0) <= params.max_topic_posts:
        return
    scales = params.max_topic_posts / np.maximum(topics["post_count"], params.max_topic_posts)
    counts.counts[:] *= scales.take(counts.topic_indices)
    embeddings *= scales[:, None]
    topics["embedding_square"] *= scales**2
    for field in ("post_count", "mass", "time_sum", "time_square_sum"):
        topics[field] *= scales
    for field in ("posts_at_merge_check", "posts_at_split_check", "posts_at_review"):
        topics[field] *= scales


def _shift_moments(records: Array, post_counts: Array, origin: float) -> None:
    """Measure ``time_sum`` and ``time_square_sum`` from ``origin``."""
    records["time_square_sum"] += origin * (origin * post_counts.astype(float))
    records["time_square_sum"] -= 2 * origin * records["time_sum"]
    records["time_sum"] -= origin * post_counts.astype(float)


def _reset_feed(old_feed: Array, decay: np.float32) -> Array:
    """Return the feed's statistics decayed, at time 0, and for tables without topics."""
    feed = copy_array(old_feed)
    _shift_moments(feed, feed["rates"][:, -1], float(feed[0]["time"]))
    feed["post_mass"] *= decay
    feed["token_mass"] *= decay
    for field in ("time", "damped_mass", "entry_count", "max_capacity", "change_count"):
        feed[field] = 0
    feed["topic_count"] = 1
    return feed
