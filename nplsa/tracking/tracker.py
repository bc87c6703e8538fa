"""The tracker: it applies batches, the model's topic changes and edits to the tracking record."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from nplsa.arrays.hash_table import HashIndex, isin
from nplsa.inference.assignments import Assignments
from nplsa.inference.top_words import Word
from nplsa.jit.types import Array, Float64Array, Int64Array
from nplsa.tracking.batch import BatchMetadata
from nplsa.tracking.compaction import (
    COMPACTION_INTERVAL,
    MAX_DELETION_KEYS,
    compact_state,
    find_large_candidates,
)
from nplsa.tracking.descriptions import GROWTH_FACTOR, DescriptionWriter, WordSource
from nplsa.tracking.events import NO_TOPIC, EventKind
from nplsa.tracking.metric_samples import MetricSample
from nplsa.tracking.record import TrackingRecord, detach_state
from nplsa.tracking.redeliveries import RedeliveryWindow
from nplsa.tracking.state import TrackingState
from nplsa.tracking.tables.columns import TableBuffer, find_rows, take_rows
from nplsa.tracking.tables.counts import PostLog, shorten_author_hashes
from nplsa.tracking.tables.posts import KEY_COUNT, StoredPosts
from nplsa.tracking.tables.topics import FEED_ID, Redirects, TopicStatus
from nplsa.tracking.trends import EDGE_STEPS, compute_trends, find_automated_topics

TREND_INTERVAL_SECONDS = 10
RISING_COOLDOWN_EDGE = EDGE_STEPS.tolist().index(36)
"""A topic has no second ``rising`` event until it has not risen since this edge of the trends."""


class RegistryChanges(NamedTuple):
    """What has happened to the model's topics since the last batch."""

    published_ids: Int64Array
    parent_ids: Int64Array
    """For each published id, the topic that it split from, or ``NO_TOPIC``."""
    merges: Redirects
    """In order; a target may be the source of a later merge."""
    removed_ids: Int64Array
    retired_words: Mapping[int, Sequence[Word]]


class Tracker:
    _state: TrackingState
    """The scalars and small arrays. The current tables are those of ``record``."""

    def __init__(self, state: TrackingState) -> None:
        self._redeliveries = RedeliveryWindow(state.fingerprints)
        self._load(detach_state(state))

    @property
    def view(self) -> TrackingState:
        """The tracking state, without copying. It is valid until the next change."""
        return self.record.get_view(self._state)

    def freeze(self) -> TrackingState:
        return replace(detach_state(self.view), fingerprints=self._redeliveries.to_array())

    def set_idle_seconds(self, seconds: float) -> None:
        self._state = replace(self._state, idle_seconds=seconds)

    def set_metric_samples(self, samples: list[MetricSample]) -> None:
        self._state = replace(self._state, metric_samples=samples)

    def accept_times(self, times: Float64Array) -> Float64Array:
        """Advance the watermark over the next batch; return the times to record its posts at."""
        accepted = self._state.watermark.accept(times)
        self._state = replace(self._state, watermark=accepted.watermark)
        if accepted.invalid_range:
            self.record.replace_times(accepted.invalid_range, accepted.replacement_time)
        return accepted.times

    def record_batch(
        self,
        assignments: Assignments,
        metadata: BatchMetadata,
        changes: RegistryChanges,
        get_top_words: WordSource,
    ) -> None:
        """Record a batch whose ``metadata.times`` are from ``accept_times``."""
        previous_row_count = self._state.row_count
        self._apply_deletions(metadata.deletion_keys)
        self._add_posts(assignments, metadata)
        self.publish_and_merge(_skip_unwritten_ids(changes, assignments))
        self.remove_topics(changes)
        self.update_descriptions(get_top_words)
        if self._state.row_count // COMPACTION_INTERVAL > previous_row_count // COMPACTION_INTERVAL:
            self.compact()

    def record_rising_topics(self) -> None:
        """Add a ``rising`` event for each topic that has begun to rise, if a check is due."""
        now = self._state.watermark.now
        if abs(now - self._state.trends_checked_at) < TREND_INTERVAL_SECONDS:
            return
        self._state = replace(self._state, trends_checked_at=now)
        state = self.view
        topics = state.topics
        trends = compute_trends(state)
        mask = trends.rising_mask & (topics.statuses == TopicStatus.PUBLISHED)
        mask &= ~topics.hidden & ~find_automated_topics(state)
        is_new = topics.rising_at <= trends.edges[RISING_COOLDOWN_EDGE]
        self.record.add_events(EventKind.RISING, topics.ids[mask & is_new], now)
        topics.rising_at[mask] = now

    def update_descriptions(self, get_top_words: WordSource) -> None:
        """Describe the published topics that are new, or have grown enough since the last time."""
        topics = self.record.topics.table
        post_counts = self.record.counts.table.post_counts
        is_due = post_counts >= GROWTH_FACTOR * topics.described_post_counts
        rows = np.flatnonzero(is_due & (topics.statuses == TopicStatus.PUBLISHED))
        if len(rows):
            for row, words in zip(rows.tolist(), get_top_words(topics.ids[rows]), strict=True):
                self._writer.update_words(topics, row, words, max(int(post_counts[row]), 1))
            self._writer.update_labels(topics, rows, self.record.posts.table)

    def merge_topics(self, merges: Redirects, new_ids: Int64Array) -> None:
        """Apply ``merges``, and move the logged posts of ``new_ids`` to their new rows."""
        record = self.record
        target_by_source = dict(zip(new_ids.tolist(), new_ids.tolist(), strict=True))
        for source_id, target_id in zip(*(ids[::-1].tolist() for ids in merges), strict=True):
            target_by_source[source_id] = target_by_source.get(target_id, target_id)
        source_rows = record.find_topic_rows(merges.source_ids)
        for index in np.flatnonzero(source_rows >= 0).tolist():
            target_id = target_by_source[int(merges.source_ids[index])]
            target_by_source[target_id] = target_id
            target_row = int(record.add_topics(np.array([target_id]))[0])
            if record.topics.table.is_listed(source_rows[index]):
                self._inherit_topic(int(source_rows[index]), target_row)
                source_ids = merges.source_ids[[index]]
                record.add_events(EventKind.MERGED, source_ids, self._now, np.array([target_id]))
        if target_by_source:
            pairs = np.array(list(target_by_source.items()))
            record.move_posts(pairs[:, 0].copy(), pairs[:, 1].copy())

    def compact(self) -> None:
        self._load(compact_state(self.view))
        ids = find_large_candidates(self.record.candidate_log.table)
        self.record.add_topics(ids)
        self.record.move_posts(ids, ids)

    @property
    def _now(self) -> float:
        return self._state.watermark.now

    def _load(self, state: TrackingState) -> None:
        self._state = state
        self.record = TrackingRecord(state)
        self._writer = DescriptionWriter(state.topics)
        self._deletion_index = HashIndex(len(state.deletion_keys))
        self._deletion_index.add(state.deletion_keys)

    def publish_and_merge(self, changes: RegistryChanges) -> None:
        record = self.record
        ids = changes.published_ids
        if len(ids):
            rows = record.add_topics(ids)
            record.topics.table.statuses[rows] = TopicStatus.PUBLISHED
            is_split = changes.parent_ids != NO_TOPIC
            record.add_events(
                EventKind.SPLIT, ids[is_split], self._now, changes.parent_ids[is_split]
            )
            record.add_events(EventKind.PUBLISHED, ids, self._now)
        self.merge_topics(changes.merges, ids)

    def _inherit_topic(self, source_row: int, target_row: int) -> None:
        topics = self.record.topics.table
        self._writer.merge_descriptions(topics, source_row, target_row)
        custom_labels = topics.custom_labels
        custom_labels[target_row] = custom_labels[target_row] or custom_labels[source_row]
        topics.rising_at[target_row] = topics.rising_at[[source_row, target_row]].max()
        post_counts = self.record.counts.table.post_counts
        if post_counts[source_row] > post_counts[target_row]:
            topics.hidden[target_row] |= topics.hidden[source_row]

    def _add_posts(self, assignments: Assignments, metadata: BatchMetadata) -> None:
        topic_ids = np.where(assignments.weights[0] > 0, assignments.topic_ids[0], FEED_ID)
        topic_ids = topic_ids.astype(np.int64)
        is_redelivered = self._redeliveries.add(metadata.fingerprints)
        log = PostLog(
            topic_ids=topic_ids,
            times=metadata.times.astype(np.int64),
            sample_weights=assignments.sample_weights * ~is_redelivered,
            author_hashes=shorten_author_hashes(metadata.author_hashes) * ~is_redelivered,
        )
        has_words = (topic_ids != FEED_ID) | (assignments.word_counts > 0)
        self.record.add_assignments(take_rows(log, np.flatnonzero(has_words)))

        texts = metadata.texts
        mask = ~is_redelivered[texts.rows] & (topic_ids[texts.rows] != FEED_ID)
        if self._deletion_index.size:
            indices = self._deletion_index.find(texts.keys.ravel()).view(np.int32)
            mask &= (indices.reshape(-1, KEY_COUNT) < 0).all(axis=1)
        texts = texts if mask.all() else take_rows(texts, mask)
        posts = StoredPosts(
            topic_ids=topic_ids[texts.rows],
            sequence_numbers=self._state.row_count + texts.rows,
            times=log.times[texts.rows],
            keys=texts.keys,
            post_ids=texts.post_ids,
            texts=texts.texts,
        )
        self.record.posts.append(posts)
        self._state = replace(
            self._state,
            row_count=self._state.row_count + len(topic_ids),
            idle_seconds=0.0 if has_words.any() else self._state.idle_seconds,
            is_static=self._state.is_static and not has_words.any(),
        )

    def remove_topics(self, changes: RegistryChanges) -> None:
        if not len(changes.removed_ids):
            return
        topics = self.record.topics.table
        rows = self.record.find_topic_rows(changes.removed_ids)
        dropped_ids = np.append(self._state.dropped_ids, changes.removed_ids[rows < 0])
        self._state = replace(self._state, dropped_ids=dropped_ids)
        rows = rows[rows >= 0]
        statuses = topics.statuses[rows]
        topics.statuses[rows[statuses == TopicStatus.CANDIDATE]] = TopicStatus.DROPPED
        rows = rows[statuses == TopicStatus.PUBLISHED]
        topics.statuses[rows] = TopicStatus.RETIRED
        for row in rows.tolist():
            self._writer.release_label(topics, row)
        self.record.add_events(EventKind.RETIRED, topics.ids[rows], self._now)
        if len(rows := rows[topics.described_post_counts[rows] == 0]):
            for row in rows.tolist():
                words = changes.retired_words.get(int(topics.ids[row]), ())
                self._writer.update_words(topics, row, words, 1)
            self._writer.update_labels(topics, rows, self.record.posts.table)

    def _apply_deletions(self, keys: Int64Array) -> None:
        """Remove the stored posts and labels that have one of ``keys``, now and when they come."""
        if not len(keys):
            return
        keys = keys[self._deletion_index.add(keys)[1]]
        self._state = replace(self._state, deletion_keys=np.append(self._state.deletion_keys, keys))
        posts = self.record.posts.table
        if len(post_rows := _find_keyed_rows(posts.keys, keys)):
            retained_rows = np.delete(np.arange(len(posts.texts)), post_rows)
            self.record.posts = TableBuffer(take_rows(posts, retained_rows))
        topics = self.record.topics.table
        if len(rows := _find_keyed_rows(topics.label_keys, keys)):
            for row in rows.tolist():
                self._writer.clear_label(topics, row)
            self._writer.update_labels(topics, rows, self.record.posts.table)
        if self._deletion_index.size > 2 * MAX_DELETION_KEYS:
            self.compact()


def _skip_unwritten_ids(changes: RegistryChanges, assignments: Assignments) -> RegistryChanges:
    """Treat as a candidate an id that is published and merged before any row is written with it."""
    if not (len(changes.published_ids) and len(changes.merges.source_ids)):
        return changes
    mask = ~isin(changes.published_ids, changes.merges.source_ids)
    if not mask.all():
        mask |= isin(changes.published_ids, assignments.topic_ids[assignments.published])
    return changes._replace(
        published_ids=changes.published_ids[mask], parent_ids=changes.parent_ids[mask]
    )


def _find_keyed_rows(key_columns: Array, keys: Int64Array) -> Int64Array:
    return np.unique(find_rows(key_columns.ravel(), keys)[0] // KEY_COUNT)
