"""The mutable tables of the tracking record, and the operations that keep them consistent."""

import numpy as np
from msgspec.structs import replace

from nplsa.arrays.hash_table import HashIndex
from nplsa.jit.types import Int64Array
from nplsa.tracking.events import EVENT_KINDS, NO_TOPIC, EventKind, EventTable
from nplsa.tracking.state import TrackingState
from nplsa.tracking.tables.columns import TableBuffer, copy_table, find_rows, take_rows
from nplsa.tracking.tables.counts import PostLog, TopicCounts
from nplsa.tracking.tables.topics import FEED_ID, FEED_ROW, Redirects, TopicStatus, TopicTable
from nplsa.tracking.tables.volume import MAX_RESOLUTION, Volume


class TrackingRecord:
    """Every assignment is counted once: in its topic's row, or else in the candidate log.

    The topic table, its counts and the id columns of other tables are written in place. All other
    columns are only appended to or replaced, so a frozen state can share them.
    """

    def __init__(self, state: TrackingState) -> None:
        """The record takes ownership of ``state``; pass a result of ``detach_state``."""
        self.topics = TableBuffer(state.topics)
        self.counts = TableBuffer(state.counts)
        self.volume = TableBuffer(state.volume)
        self.posts = TableBuffer(state.posts)
        self.candidate_log = TableBuffer(state.candidate_log)
        self.redirects = TableBuffer(state.redirects)
        self.events = TableBuffer(state.events)
        self._row_index = HashIndex(2 * len(self.topics))
        self._row_index.add(state.topics.ids)

    def get_view(self, state: TrackingState) -> TrackingState:
        """Return ``state`` with the record's tables, which are valid until the next write."""
        return replace(
            state,
            topics=self.topics.table,
            counts=self.counts.table,
            volume=self.volume.table,
            posts=self.posts.table,
            candidate_log=self.candidate_log.table,
            redirects=self.redirects.table,
            events=self.events.table,
        )

    def find_topic_rows(self, ids: Int64Array) -> Int64Array:
        """Return the row of each id in the topic table, or -1."""
        return self._row_index.find(ids).view(np.int32).astype(np.int64)

    def resolve_ids(self, ids: Int64Array) -> Int64Array:
        """Return the id that each of a few ``ids`` has merged into, or else that id itself."""
        distinct_ids, inverse = np.unique(ids, return_inverse=True)
        rows, indices = find_rows(self.redirects.table.source_ids, distinct_ids)
        distinct_ids[indices] = self.redirects.table.target_ids[rows]
        return np.asarray(distinct_ids[inverse])

    def add_topics(self, ids: Int64Array) -> Int64Array:
        """Return the rows of ``ids``, adding those that are missing. Call ``move_posts`` next."""
        rows, first_indices = self._row_index.add(ids)
        if len(first_indices):
            self.topics.append(TopicTable.from_ids(ids[first_indices]))
            self.counts.append(TopicCounts.zeros(len(first_indices)))
        return rows.astype(np.int64)

    def add_events(
        self, kind: EventKind, ids: Int64Array, time: float, other_ids: Int64Array | None = None
    ) -> None:
        if count := len(ids):
            events = EventTable(
                numbers=self.events.table.last_number + 1 + np.arange(count),
                kinds=np.full(count, EVENT_KINDS.index(kind)),
                topic_ids=ids,
                other_ids=np.full(count, NO_TOPIC) if other_ids is None else other_ids,
                times=np.full(count, int(time)),
            )
            self.events.append(events)

    def add_assignments(self, log: PostLog) -> None:
        """Count new posts in the feed's row and in their topics."""
        feed_rows = np.full(len(log.times), FEED_ROW)
        volume = Volume.from_log(feed_rows, log, self.counts.table.add_posts(feed_rows, log))
        self.volume.append(volume.coalesce(0, MAX_RESOLUTION))
        log = take_rows(log, np.flatnonzero(log.topic_ids != FEED_ID))
        rows = self.find_topic_rows(log.topic_ids)
        self.candidate_log.append(take_rows(log, np.flatnonzero(rows < 0)))
        tracked = np.flatnonzero(rows >= 0)
        self._count_posts(rows[tracked], take_rows(log, tracked))

    def move_posts(self, source_ids: Int64Array, target_ids: Int64Array) -> None:
        """Give the posts of the distinct ``source_ids`` to ``target_ids``.

        A source may be its own target, which moves its posts from the log to its new row. No other
        target may be a source.
        """
        is_merge = source_ids != target_ids
        merges = Redirects(source_ids[is_merge], target_ids[is_merge])
        if is_merge.any():
            for column in (self.posts.table.topic_ids, self.redirects.table.target_ids):
                rows, indices = find_rows(column, merges.source_ids)
                column[rows] = merges.target_ids[indices]
            self.redirects.append(merges)
            self._merge_rows(merges)

        log = self.candidate_log.table
        log_rows, indices = find_rows(log.topic_ids, source_ids)
        target_rows = self.find_topic_rows(target_ids)[indices]
        is_tracked = target_rows >= 0
        self._count_posts(target_rows[is_tracked], take_rows(log, log_rows[is_tracked]))
        log.topic_ids[log_rows] = np.where(is_tracked, FEED_ID, target_ids[indices])

    def replace_times(self, invalid_range: tuple[int, int], time: int) -> None:
        """Replace every recorded time in the closed range ``invalid_range`` with ``time``."""

        def correct(times: Int64Array) -> Int64Array:
            return np.where((times >= invalid_range[0]) & (times <= invalid_range[1]), time, times)

        for buffer in (self.volume, self.posts, self.candidate_log, self.events):
            buffer.replace_column("times", correct(buffer.table.times))
        counts = self.counts.table
        counts.first_seen[:] = correct(counts.first_seen)
        counts.last_seen[:] = correct(counts.last_seen)

    def _count_posts(self, rows: Int64Array, log: PostLog) -> None:
        if len(rows):
            self.volume.append(Volume.from_log(rows, log, self.counts.table.add_posts(rows, log)))

    def _merge_rows(self, merges: Redirects) -> None:
        """Merge the sources that have a row into their targets, which must have one too."""
        source_rows = self.find_topic_rows(merges.source_ids)
        has_row = source_rows >= 0
        if not has_row.any():
            return
        source_rows = source_rows[has_row]
        target_rows = self.find_topic_rows(merges.target_ids[has_row])
        self.counts.table.merge_rows(source_rows, target_rows)
        row_mapping = np.arange(len(self.topics))
        row_mapping[source_rows] = target_rows
        self.volume.replace_column("topic_rows", row_mapping[self.volume.table.topic_rows])
        topics = self.topics.table
        was_listed = topics.listed_mask[source_rows]
        topics.statuses[source_rows] = np.where(was_listed, TopicStatus.MERGED, TopicStatus.DROPPED)


def detach_state(state: TrackingState) -> TrackingState:
    """Return ``state`` with copies of the columns that a ``TrackingRecord`` writes in place."""
    return replace(
        state,
        topics=copy_table(state.topics),
        counts=copy_table(state.counts),
        posts=state.posts._replace(topic_ids=state.posts.topic_ids.copy()),
        candidate_log=state.candidate_log._replace(topic_ids=state.candidate_log.topic_ids.copy()),
        redirects=copy_table(state.redirects),
    )
