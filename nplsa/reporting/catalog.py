"""All topics of a tracking state as arrays; objects are built only for the rows asked for."""

import logging
from functools import cached_property

import numpy as np
from msgspec.structs import asdict

from nplsa.arrays.hash_table import find_indices
from nplsa.inference.top_words import Word
from nplsa.jit.types import Array, BoolArray, Int64Array
from nplsa.reporting import series
from nplsa.reporting.events import build_lineage
from nplsa.reporting.examples import select_examples
from nplsa.reporting.schemas import MemberTopic, TopicDetail, TopicSummary
from nplsa.reporting.search import SearchTerms, get_search_keys, match_keys, parse_terms
from nplsa.reporting.semantic_search import SemanticIndex
from nplsa.reporting.series import Period, VolumeSeries, format_timestamps
from nplsa.reporting.views import Groups, group_state, limit_provisional_times
from nplsa.text.embeddings import EmbeddingModelError, EmbeddingState
from nplsa.tracking.edits import UnknownTopicError
from nplsa.tracking.state import TrackingState
from nplsa.tracking.tables.hyperloglog import estimate_cardinalities
from nplsa.tracking.tables.topics import FEED_ROW, TopicStatus
from nplsa.tracking.trends import (
    PEAK_STEPS,
    Activity,
    Trends,
    TrendState,
    compute_activity,
    compute_trends,
    find_automated_topics,
)

log = logging.getLogger(__name__)

EARLY_POST_FRACTION = 0.002
"""The feed's chart leaves out this fraction of the earliest posts, which may be misdated."""


class TopicCatalog:
    """Masks and other arrays have one element for each row of the topic table."""

    def __init__(
        self,
        tracking: TrackingState,
        groups: Groups | None = None,
        embedding: EmbeddingState | None = None,
    ) -> None:
        self._embedding = embedding
        self.ungrouped_tracking = limit_provisional_times(tracking)
        self.groups = groups or {}
        self.tracking = (
            group_state(self.ungrouped_tracking, groups) if groups else self.ungrouped_tracking
        )
        self.ids = self.tracking.topics.ids
        self.visible_mask = self.tracking.topics.listed_mask & ~self.tracking.topics.hidden

    @cached_property
    def activity(self) -> Activity:
        return compute_activity(self.tracking)

    @cached_property
    def trends(self) -> Trends:
        return compute_trends(self.tracking)

    @cached_property
    def automated_mask(self) -> BoolArray:
        return find_automated_topics(self.tracking)

    @cached_property
    def search_keys(self) -> dict[int, str]:
        """By row, for the listed topics. A group has the keys of its members."""
        topics = self.ungrouped_tracking.topics
        keys = {
            row: get_search_keys(topics, row) for row in np.flatnonzero(topics.listed_mask).tolist()
        }
        for rows in map(self._find_member_rows, self.groups):
            keys[rows[0]] = "".join(keys.pop(row) for row in rows)
        return keys

    @cached_property
    def feed_period(self) -> Period:
        """From the feed's first post to just after its last."""
        counts = self.tracking.counts
        end = max(int(self.tracking.watermark.now), int(counts.last_seen[FEED_ROW])) + 1
        return Period(min(int(counts.first_seen[FEED_ROW]), end - 1), end)

    @cached_property
    def chart_period(self) -> Period:
        volume = series.select_volume(self.tracking, np.array([FEED_ROW])).sort()
        if not len(volume.times):
            return self.feed_period
        totals = np.cumsum(volume.reach)
        start = volume.times[np.searchsorted(totals, EARLY_POST_FRACTION * totals[-1])]
        return Period(int(start), self.feed_period.end)

    def search(self, query: str) -> tuple[BoolArray, BoolArray]:
        """Return the topics that match every term, and those that do so only by embeddings."""
        terms = parse_terms(query)
        literal_mask = self._match_terms(terms)
        if not terms or self._semantic_index is None:
            return literal_mask, np.zeros_like(literal_mask)
        mask = np.ones_like(literal_mask)
        for parts in terms:
            mask &= self._match_terms([parts]) | self._semantic_index.match_term("".join(parts))
        return mask, mask & ~literal_mask

    def find_rows(self, ids: Int64Array) -> Int64Array:
        """Return the row of the listed topic that each of ``ids`` leads to, or -1."""
        rows = find_indices(self.ids, self.tracking.resolve_ids(ids))
        return np.where(self.tracking.topics.listed_mask[rows], rows, -1)

    def get_row(self, topic_id: int) -> int:
        """Return the row of the listed topic that ``topic_id`` leads to."""
        row = int(self.find_rows(np.array([min(topic_id, np.iinfo(np.int64).max)]))[0])
        if row < 0:
            raise UnknownTopicError(topic_id)
        return row

    def get_lifetime(self, rows: Int64Array) -> Period:
        """Return the period from the first post of ``rows`` to just after their last."""
        counts = self.tracking.counts
        end = int(counts.last_seen[rows].max(initial=0) or self.tracking.watermark.now) + 1
        return Period(int(counts.first_seen[rows].min(initial=end - 1)), end)

    def get_series(self, ids: list[int], period: Period | None = None) -> VolumeSeries:
        """Return the volume of distinct topics in equal buckets, by default over the whole feed."""
        rows = np.array([self.get_row(topic_id) for topic_id in ids], np.int64)
        return series.build_series(self.tracking, rows, period or self.feed_period)

    def get_summaries(self, rows: Int64Array, period: Period | None = None) -> list[TopicSummary]:
        tracking = self.tracking
        topics = tracking.topics
        counts = tracking.counts
        volume = series.select_volume(tracking, rows)
        peaks = series.find_peaks(tracking, volume, len(rows))
        has_posts = counts.reach[rows] > 0
        descriptions = topics.descriptions[rows]
        summaries = list(
            map(
                TopicSummary,
                self.ids[rows].tolist(),
                map(topics.get_label, rows.tolist()),
                self.activity.documents[rows].round(2).tolist(),
                self.activity.shares[rows].round(6).tolist(),
                counts.post_counts[rows].tolist(),
                counts.reach[rows].tolist(),
                (list(map(Word, item.words.split(), item.weights)) for item in descriptions),
                (item.hashtags.split() for item in descriptions),
                self._count_authors(rows).tolist(),
                self._format_times(counts.first_seen[rows], has_posts),
                self._format_times(counts.last_seen[rows], has_posts),
                self._format_times(peaks, has_posts),
                self._get_states(rows),
                (self.trends.burst_scores[rows].round(1) + 0).tolist(),
                series.build_sparklines(tracking, volume, *self._get_spans(rows, period)),
                self.automated_mask[rows].tolist(),
                topics.hidden[rows].tolist(),
                topics.custom_labels[rows].astype(bool).tolist(),
            )
        )
        if period:
            self._add_period_counts(summaries, rows, period)
        for summary in summaries:
            summary.members = self.get_member_ids(summary.id)
        return summaries

    def get_detail(self, topic_id: int, period: Period | None = None) -> TopicDetail:
        """Return the topic that ``topic_id`` leads to. Its history is that of its whole life."""
        row = self.get_row(topic_id)
        tracking = self.tracking
        (summary,) = self.get_summaries(np.array([row]), period)
        is_open = self.activity.active_mask[row] and not tracking.is_static
        lifetime = self.get_lifetime(np.array([row]))
        if is_open:
            lifetime = lifetime._replace(end=self.feed_period.end)
        history = series.build_series(tracking, np.array([row]), lifetime)
        return TopicDetail(
            **asdict(summary),
            examples=select_examples(tracking, row),
            history=series.format_buckets(tracking, history, 0),
            lineage=build_lineage(self.ungrouped_tracking, row),
            member_topics=self.get_member_topics(summary.id),
        )

    def get_member_ids(self, topic_id: int) -> list[int] | None:
        return self.groups[topic_id].members if topic_id in self.groups else None

    def _match_terms(self, terms: SearchTerms) -> BoolArray:
        mask = np.zeros(len(self.ids), bool)
        mask[[row for row, keys in self.search_keys.items() if match_keys(terms, keys)]] = True
        return mask

    @cached_property
    def _semantic_index(self) -> SemanticIndex | None:
        if not self._embedding or not self._embedding.dimension_count:
            return None
        try:
            encoder = self._embedding.get_encoder()
        except EmbeddingModelError as error:
            log.warning("searching by words only: %s", error)
            return None
        descriptions = self.tracking.topics.descriptions
        return SemanticIndex(encoder, [description.words.split() for description in descriptions])

    def _count_authors(self, rows: Int64Array) -> Int64Array:
        counts = self.tracking.counts
        return np.minimum(estimate_cardinalities(counts.author_registers[rows]), counts.reach[rows])

    def _format_times(self, times: Int64Array, has_posts: BoolArray) -> list[str | None]:
        times = np.where(has_posts, times, int(self.tracking.watermark.now))
        return format_timestamps(self.tracking, times)

    def _get_states(self, rows: Int64Array) -> list[TrendState]:
        masks = {
            TrendState.RETIRED: self.tracking.topics.statuses[rows] == TopicStatus.RETIRED,
            TrendState.FADED: ~self.activity.active_mask[rows],
            TrendState.EMERGING: self.trends.emerging_mask[rows],
            TrendState.RISING: self.trends.rising_mask[rows],
            TrendState.FADING: self.trends.fading_mask[rows],
            TrendState.STEADY: np.ones(len(rows), bool),
        }
        states = list(masks)
        return [states[index] for index in np.argmax(list(masks.values()), axis=0).tolist()]

    def _get_spans(self, rows: Int64Array, period: Period | None) -> tuple[Array, Array]:
        """A sparkline spans the period, or the recent past, or an inactive topic's life."""
        if period:
            return np.full(len(rows), period.start), np.full(len(rows), period.end)
        counts = self.tracking.counts
        is_open = self.activity.active_mask[rows] & (not self.tracking.is_static)
        ends = np.where(is_open, int(self.tracking.watermark.now), counts.last_seen[rows]) + 1
        starts = np.where(is_open, self.trends.edges[PEAK_STEPS], counts.first_seen[rows])
        return np.minimum(starts, ends - 1), ends

    def _add_period_counts(
        self, summaries: list[TopicSummary], rows: Int64Array, period: Period
    ) -> None:
        post_counts, reach = series.sum_period(self.tracking, period)
        previous_counts, _ = series.sum_period(self.tracking, period.previous)
        for summary, row in zip(summaries, rows.tolist(), strict=True):
            summary.period_posts = int(post_counts[row])
            summary.period_reach = int(reach[row])
            summary.previous_period_posts = int(previous_counts[row])

    @cached_property
    def _rows_by_id(self) -> dict[int, int]:
        return {topic_id: row for row, topic_id in enumerate(self.ids.tolist())}

    def _find_member_rows(self, group_id: int) -> list[int]:
        return [self._rows_by_id[member_id] for member_id in self.groups[group_id].members]

    def get_member_topics(self, topic_id: int) -> list[MemberTopic] | None:
        if topic_id not in self.groups:
            return None
        topics = self.ungrouped_tracking.topics
        post_counts = self.ungrouped_tracking.counts.post_counts
        return [
            MemberTopic(int(self.ids[row]), topics.get_label(row), int(post_counts[row]))
            for row in self._find_member_rows(topic_id)
        ]
