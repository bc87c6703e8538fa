"""Bounding the tracking record: what is removed or aggregated, and in which order."""

import numpy as np
from msgspec.structs import replace

from nplsa.arrays.hash_table import find_indices, isin
from nplsa.jit.types import BoolArray, Int64Array
from nplsa.tracking.events import MAX_EVENTS
from nplsa.tracking.state import TrackingState
from nplsa.tracking.tables.columns import take_rows
from nplsa.tracking.tables.counts import PostLog
from nplsa.tracking.tables.posts import MAX_CANDIDATE_POSTS, StoredPosts, select_retained_posts
from nplsa.tracking.tables.topics import Redirects, TopicStatus, TopicTable

COMPACTION_INTERVAL = 50_000
"""Recorded rows between two compactions."""
MAX_LATEST_RETIRED = 4000
MAX_LARGEST_RETIRED = 2000
MAX_MERGED_ROWS = 2000
MAX_REDIRECTS = 100_000
MAX_LOGGED_ROWS = 64
"""A candidate with more assignments than this gets a row in the topic table instead."""
MAX_LOG_LENGTH = 1_000_000
MAX_DELETION_KEYS = 100_000


def compact_state(state: TrackingState) -> TrackingState:
    """Return ``state`` within its size limits, sharing no table that the tracker writes to."""
    topic_mask = _select_topics(state)
    topics = take_rows(state.topics, topic_mask)
    counts = take_rows(state.counts, topic_mask)
    removed_ids = np.concatenate([state.dropped_ids, state.topics.ids[~topic_mask], [0]])

    volume = state.volume
    if not topic_mask.all():
        volume = take_rows(volume, topic_mask[volume.topic_rows])
        volume = volume._replace(topic_rows=(np.cumsum(topic_mask) - 1)[volume.topic_rows])
    volume, resolution = volume.compact(int(state.watermark.now), state.volume_resolution)

    log_rows = np.flatnonzero(~isin(state.candidate_log.topic_ids, removed_ids))
    return replace(
        state,
        topics=topics,
        counts=counts,
        volume=volume,
        volume_resolution=resolution,
        posts=_prune_posts(state.posts, topics, counts.last_seen, removed_ids),
        candidate_log=take_rows(state.candidate_log, log_rows[-MAX_LOG_LENGTH:]),
        dropped_ids=state.dropped_ids[:0],
        redirects=_prune_redirects(state, removed_ids),
        events=take_rows(state.events, slice(-MAX_EVENTS, None)),
        deletion_keys=state.deletion_keys[-MAX_DELETION_KEYS:],
    )


def find_large_candidates(log: PostLog) -> Int64Array:
    ids = np.sort(log.topic_ids)
    is_repeated = ids[MAX_LOGGED_ROWS:] == ids[:-MAX_LOGGED_ROWS]
    return np.unique(ids[MAX_LOGGED_ROWS:][is_repeated])


def _select_topics(state: TrackingState) -> BoolArray:
    """Keep every topic of the model, every edited one, and the latest and largest of the rest."""
    topics = state.topics
    counts = state.counts
    mask = topics.statuses <= TopicStatus.PUBLISHED
    is_edited = topics.hidden | topics.custom_labels.astype(bool)
    mask |= is_edited & (topics.statuses == TopicStatus.RETIRED)
    for status, values, limit in (
        (TopicStatus.RETIRED, counts.last_seen, MAX_LATEST_RETIRED),
        (TopicStatus.RETIRED, counts.post_counts, MAX_LARGEST_RETIRED),
        (TopicStatus.MERGED, counts.last_seen, MAX_MERGED_ROWS),
    ):
        rows = np.flatnonzero(topics.statuses == status)
        mask[rows[np.argsort(values[rows], kind="stable")[-limit:]]] = True
    return np.asarray(mask)


def _prune_posts(
    posts: StoredPosts, topics: TopicTable, last_seen: Int64Array, removed_ids: Int64Array
) -> StoredPosts:
    topic_rows = find_indices(topics.ids, posts.topic_ids)
    is_listed = np.append(topics.listed_mask, False)[topic_rows]
    listed_rows = np.flatnonzero(is_listed)
    candidate_rows = np.flatnonzero(~is_listed & ~isin(posts.topic_ids, removed_ids))
    mask = np.zeros(len(is_listed), bool)
    mask[candidate_rows[-MAX_CANDIDATE_POSTS:]] = True
    mask[listed_rows] = select_retained_posts(
        posts, listed_rows, topic_rows[listed_rows], last_seen
    )
    post_keys = posts.keys[listed_rows, 0]
    mask[listed_rows] |= isin(post_keys, topics.label_keys[:, 0].copy()) & (post_keys != 0)
    return take_rows(posts, np.flatnonzero(mask))


def _prune_redirects(state: TrackingState, removed_ids: Int64Array) -> Redirects:
    """Above the limit the oldest go, and those of candidates before those of published topics."""
    rows = np.flatnonzero(~isin(state.redirects.target_ids, removed_ids))
    if len(rows) > MAX_REDIRECTS:
        published_ids = np.append(state.topics.ids, state.events.topic_ids)
        was_published = isin(state.redirects.source_ids[rows], published_ids)
        rows = np.sort(rows[np.argsort(was_published, kind="stable")[-MAX_REDIRECTS:]])
    return take_rows(state.redirects, rows)
