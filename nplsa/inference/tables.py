"""The mutable tables that hold the model, and that kernels update in place.

Every table is a structured array in which zero bytes are a valid empty row. Arrays have spare
capacity; the ``feed`` record holds the sizes in use. Topic 0 is a sentinel for "no topic".
"""

from typing import Any, NamedTuple

import numpy as np

from nplsa.hyperparameters import DEFAULT_PARAMS, EMBEDDING_TARGETS, Hyperparameters
from nplsa.jit.types import Array, Float32Array, Int64Array

Record = Any
"""One row of a structured array. Kernels get a reference, with the fields as attributes."""

NO_TOPIC = 0
NO_ID = -1
RATE_SCALE_COUNT = 4
POSTINGS_PER_WORD = 8
MAX_COMPONENTS = 6
ZERO_TOLERANCE = 1e-3
"""Counts below this are rounding errors of zero."""


def define_record(**fields: Any) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


WORD = define_record(
    frequency="f4",  # decayed number of uses
    post_frequency="f4",  # decayed number of posts with the word
    assigned_count="f4",  # sum over topics of n(w,k)
    damped_count="f4",  # sum over topics of sqrt(n(w,k))
    pair_count="f4",  # sum over topics of n(w,k) * (n(w,k) - 1)
)
ENTRY = define_record(
    key="u4",  # word id + 1, or 0 in an empty slot
    word_count="f4",  # n(w,k)
)
POSTING = define_record(topic="u4", priority="f4")
TOPIC = define_record(
    # Its hash table is entries[start : start + capacity].
    start="i4",
    capacity="i4",
    entry_count="i4",
    successor="u4",  # the topic that it merged into, or NO_TOPIC
    post_count="f4",
    mass="f4",  # sum over words of n(w,k), including pruned words
    discounted_mass="f4",  # the part of the mass that goes to the background
    pair_count="f4",  # sum over words of n(w,k) * (n(w,k) - 1)
    rates=("f4", RATE_SCALE_COUNT),  # post counts, decayed to updated_at on each time scale
    created_at="f8",  # in ticks, as are the next three
    updated_at="f8",
    time_sum="f8",
    time_square_sum="f8",
    id="i8",
    parent_id="i8",  # the published topic that it split from, or NO_ID
    first_post="i8",  # the number of its first distinct post in the feed
    author_bits="u8",  # one of 64 bits is set for each author
    norm_expires_at="i8",  # in distinct posts of the feed
    unit_norm="f4",  # cached norm of its term vector, divided by mass_at_norm
    mass_at_norm="f4",
    posts_at_merge_check="f4",
    posts_at_split_check="f4",
    posts_at_review="f4",
    embedding_square="f4",  # squared norm of its row of Tables.embeddings
    published="?",
    diffuse="?",  # a large candidate that chance explains
    generic="?",  # led by generic words, and therefore hidden
    pinned="?",  # merged by a user, and therefore never split
)
PRIOR = define_record(
    log_rate="f4",  # the weighted log rate at updated_at
    updated_at="f4",
    size_bonus="f4",  # the part of its postings' priorities that is due to its size
    score="f4",  # accumulator of the shortlist; 0 between posts
)
CHANGE = define_record(kind="u1", topic="u4", topic_id="i8", other_id="i8")
FEED = define_record(
    time="f8",  # in ticks
    post_count="i8",  # distinct posts learned
    posts_at_refresh="i8",
    posts_at_sweep="i8",
    refresh_count="i8",
    post_mass="f8",  # decayed sum of the posts' weights
    token_mass="f8",  # sum over words of frequency
    damped_mass="f8",  # sum over words of damped_count
    seen_word_count="i8",
    rates=("f8", RATE_SCALE_COUNT),
    time_sum="f8",  # decayed on the longest time scale, as is the next
    time_square_sum="f8",
    novelty="f4",
    mean_length="f4",
    word_overlap="f4",  # the mean, over the words of recent posts, of their fraction of posts
    epsilon="f4",
    embedding_strength="f4",  # from 0 to 1, as of the last refresh
    author_count="i8",  # distinct authors in the window
    next_id="i8",
    topic_count="i8",
    entry_count="i8",
    max_capacity="i8",
    change_count="i8",
)
PARAMS = define_record(**dict.fromkeys(Hyperparameters._fields, "f4"))


def pack_params(params: Hyperparameters, embedding_strength: float = 0.0) -> Array:
    """Return a ``PARAMS`` record, moved toward ``EMBEDDING_TARGETS`` by ``embedding_strength``."""
    values = params._asdict()
    for name, target in EMBEDDING_TARGETS.items():
        values[name] += embedding_strength * (target - values[name])
    return np.array([tuple(values.values())], PARAMS)


class Tables(NamedTuple):
    feed: Array
    """One ``FEED`` record."""
    words: Array
    """``WORD``, shape (word_capacity,)."""
    postings: Array
    """``POSTING``, shape (word_capacity, POSTINGS_PER_WORD): the topics that each word suggests."""
    topics: Array
    """``TOPIC``, shape (topic_capacity,)."""
    priors: Array
    """``PRIOR``, shape (topic_capacity,): what the shortlist needs of a topic, kept small."""
    embeddings: Float32Array
    """Shape (topic_capacity, dimension_count): the sum of the embeddings of each topic's posts."""
    entries: Array
    """``ENTRY``: the topics' hash tables, one after another."""
    params: Array = pack_params(DEFAULT_PARAMS)
    """One ``PARAMS`` record."""
    changes: Array = np.zeros(0, CHANGE)
    """``CHANGE``: the log of publications and merges."""

    @classmethod
    def allocate(cls, params: Hyperparameters, dimension_count: int = 0) -> "Tables":
        """Return tables with no words and no topics."""
        feed = np.zeros(1, FEED)
        feed["novelty"] = 1
        feed["mean_length"] = 1
        feed["epsilon"] = params.default_epsilon
        feed["next_id"] = 1
        feed["topic_count"] = 1
        return cls(
            feed=feed,
            params=pack_params(params),
            words=np.zeros(0, WORD),
            postings=np.zeros((0, POSTINGS_PER_WORD), POSTING),
            topics=np.zeros(1, TOPIC),
            priors=np.zeros(1, PRIOR),
            embeddings=np.zeros((1, dimension_count), np.float32),
            entries=np.zeros(0, ENTRY),
        )

    def reserve(self, word_count: int = 0, new_topics: int = 0, new_entries: int = 0) -> "Tables":
        """Return tables with capacity for ``word_count`` words and for these additions."""
        feed = self.feed[0]
        topic_count = feed["topic_count"] + new_topics
        # A topic is published at most once, and merged at most once.
        change_count = feed["change_count"] + 2 * topic_count
        return Tables(
            feed=self.feed,
            params=self.params,
            words=grow_array(self.words, word_count),
            postings=grow_array(self.postings, word_count),
            topics=grow_array(self.topics, topic_count),
            priors=grow_array(self.priors, topic_count),
            embeddings=grow_array(self.embeddings, topic_count),
            entries=grow_array(self.entries, feed["entry_count"] + new_entries),
            changes=grow_array(self.changes, change_count),
        )

    def copy(self, word_count: int) -> "Tables":
        """Return a copy without spare capacity and with an empty change log."""
        feed = copy_array(self.feed)
        feed["change_count"] = 0
        topic_count = feed[0]["topic_count"]
        return Tables(
            feed=feed,
            params=self.params,
            words=copy_array(self.words[:word_count]),
            postings=copy_array(self.postings[:word_count]),
            topics=copy_array(self.topics[:topic_count]),
            priors=copy_array(self.priors[:topic_count]),
            embeddings=self.embeddings[:topic_count].copy(),
            entries=copy_array(self.entries[: feed[0]["entry_count"]]),
        )


def find_published_topics(tables: Tables) -> Int64Array:
    """Return the indices of the published topics that have not merged into another."""
    topics = tables.topics[: tables.feed[0]["topic_count"]]
    indices = np.flatnonzero(topics["published"])
    return indices.compress(topics["successor"][indices] == NO_TOPIC)


def copy_array(array: Array, capacity: int | None = None) -> Array:
    """Copy ``array`` into ``capacity`` zeroed rows as bytes; NumPy would copy field by field."""
    row_count = len(array) if capacity is None else capacity
    result = np.zeros((row_count, *array.shape[1:]), array.dtype)
    result[: len(array)].view(np.uint8)[:] = array.view(np.uint8)
    return result


def take_rows(array: Array, rows: Array) -> Array:
    """Return ``array[rows]`` for a one-dimensional structured array, copied as bytes."""
    return array.view(f"V{array.itemsize}").take(rows).view(array.dtype)


def grow_array(array: Array, min_length: int) -> Array:
    """Return ``array`` if it has ``min_length`` rows, and otherwise a larger copy."""
    return array if len(array) >= min_length else copy_array(array, 2 * min_length)
