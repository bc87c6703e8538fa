"""The posts whose text is kept: a uniform sample of each topic's posts, and its latest."""

from typing import NamedTuple

import numpy as np

from nplsa.arrays.hashing import HASH_MULTIPLIER
from nplsa.jit.types import Array, BoolArray, Int64Array
from nplsa.tracking.tables.columns import ObjectArray, rank_within_groups

SAMPLE_SIZE = 24
MAX_LATEST_POSTS = 20
MAX_STORED_POSTS = 30_000
"""Of published topics. Above this, all but the most recently active keep fewer posts."""
MAX_CANDIDATE_POSTS = 10_000
FULL_QUOTA_TOPIC_COUNT = 500
KEY_COUNT = 3
"""A post is deleted by the hash of its id, of its original's id, or of its author."""


class StoredPosts(NamedTuple):
    """Distinct posts, in the order of arrival."""

    topic_ids: Int64Array
    sequence_numbers: Int64Array
    times: Int64Array
    """0 for a post from a format-1 checkpoint, which has no times."""
    keys: Int64Array
    """Shape (post_count, KEY_COUNT); 0 where a post has no such key."""
    post_ids: ObjectArray
    texts: ObjectArray

    @classmethod
    def empty(cls) -> "StoredPosts":
        return cls(
            topic_ids=np.zeros(0, np.int64),
            sequence_numbers=np.zeros(0, np.int64),
            times=np.zeros(0, np.int64),
            keys=np.zeros((0, KEY_COUNT), np.int64),
            post_ids=np.zeros(0, object),
            texts=np.zeros(0, object),
        )

    def get_sample_ranks(self, rows: Int64Array, groups: Int64Array) -> Int64Array:
        """Rank ``rows`` within ``groups`` by a hash: the lowest ranks are a uniform sample."""
        hashes = self.sequence_numbers[rows].view(np.uint64) * HASH_MULTIPLIER
        return rank_within_groups(groups, (hashes ^ hashes >> np.uint64(32)) * HASH_MULTIPLIER)

    def get_recency_ranks(self, rows: Int64Array, groups: Int64Array) -> Int64Array:
        """Rank ``rows`` within ``groups``, newest first."""
        return rank_within_groups(groups, -(self.times[rows] << 24 | rows))


def select_retained_posts(
    posts: StoredPosts, rows: Int64Array, topic_rows: Int64Array, last_seen: Array
) -> BoolArray:
    """Return which of ``rows``, the posts of the published ``topic_rows``, are kept."""
    sample_ranks = posts.get_sample_ranks(rows, topic_rows)
    recency_ranks = posts.get_recency_ranks(rows, topic_rows)
    quota_used = np.minimum(sample_ranks / SAMPLE_SIZE, recency_ranks / MAX_LATEST_POSTS)
    retained = quota_used < 1
    if np.count_nonzero(retained) > MAX_STORED_POSTS:
        idleness = np.argsort(np.argsort(-last_seen, kind="stable"))[topic_rows]
        costs = quota_used * np.where(idleness < FULL_QUOTA_TOPIC_COUNT, 0, 1 + np.log1p(idleness))
        costs[~retained] = np.inf
        retained[np.argsort(costs, kind="stable")[MAX_STORED_POSTS:]] = False
    return np.asarray(retained)
