"""What readers see: one immutable state, evaluated only as far as a query needs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import msgspec
import numpy as np

from nplsa.errors import NplsaError
from nplsa.inference.assignments import Assignments
from nplsa.jit.types import Int64Array
from nplsa.model.classifier import Classifier
from nplsa.model.recording import State
from nplsa.query import schemas
from nplsa.query.selection import get_period, require_timestamps, select_topics
from nplsa.query.topic_query import TopicQuery, to_seconds
from nplsa.reporting.catalog import TopicCatalog
from nplsa.reporting.examples import select_latest_posts
from nplsa.reporting.schemas import TopicDetail, TopicSummary
from nplsa.reporting.series import Period, build_series, format_buckets, format_timestamps
from nplsa.reporting.views import Groups, rewind_state
from nplsa.tracking.metric_samples import MetricSample
from nplsa.tracking.tables.posts import MAX_LATEST_POSTS
from nplsa.tracking.tables.topics import FEED_ROW, TopicStatus

if TYPE_CHECKING:
    from nplsa.reporting.hierarchy import TopicHierarchy

CHART_TOPIC_COUNT = 8
MAX_CACHED_GROUPINGS = 4
ALL_TOPICS = TopicQuery(sort="posts", status="all")
DEFAULT_QUERY = TopicQuery()


class NoResultError(NplsaError):
    """The query is valid, but is for a time before the feed or an example that matches no post."""


class Progress(Protocol):
    @property
    def consumed(self) -> int: ...
    @property
    def learned(self) -> int: ...
    @property
    def skipped(self) -> Mapping[str, int]: ...


@dataclass(frozen=True, eq=False)
class Snapshot:
    state: State
    progress: Progress
    groups: Groups | None = None
    _groupings: dict[int, "Snapshot"] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def catalog(self) -> TopicCatalog:
        return TopicCatalog(self.state.tracking, self.groups, self.state.model.embedding)

    @cached_property
    def overview(self) -> schemas.Overview:
        """All active topics. ``get_overview`` with a limit is much cheaper."""
        return self.get_overview()

    @cached_property
    def topics_by_post_count(self) -> list[TopicSummary]:
        """The active and the inactive topics."""
        return self.query_topics(ALL_TOPICS).topics

    @cached_property
    def faded_topics(self) -> list[TopicSummary]:
        """The inactive topics, those with most posts first."""
        return self.query_topics(replace(ALL_TOPICS, status="inactive")).topics

    def get_overview(self, limit: int | None = None) -> schemas.Overview:
        return self.query_topics(TopicQuery(limit=limit))

    def to_dict(self) -> dict[str, Any]:
        """Return the overview and the inactive topics as plain JSON values."""
        overview = msgspec.to_builtins(self.overview)
        return {**overview, "faded": msgspec.to_builtins(self.faded_topics)}

    def query_topics(self, query: TopicQuery) -> schemas.Overview:
        catalog = self.get_catalog(query)
        selection = select_topics(catalog, query)
        topics = catalog.get_summaries(selection.rows, selection.period)
        for topic, row in zip(topics, selection.rows.tolist(), strict=True):
            if row in selection.related_rows:
                topic.related = catalog.ids[selection.related_rows[row]].tolist()
        listed_mask = catalog.tracking.topics.listed_mask
        sample = self._get_metric_sample(catalog)
        progress = self.progress
        return schemas.Overview(
            **msgspec.structs.asdict(self._format_metrics(sample)),
            inactive_count=int(catalog.visible_mask.sum()) - sample.topic_count,
            hidden_count=int((listed_mask & ~catalog.visible_mask).sum()),
            ungrouped_count=len(self._model_topic_ids),
            first_time=self._format_times(catalog.chart_period.start)[0],
            live=False,
            documents=schemas.DocumentCounts(
                progress.consumed, progress.learned, dict(sorted(progress.skipped.items()))
            ),
            period=self._format_period(selection.period) if selection.period else None,
            matches=selection.match_count,
            topics=topics,
        )

    def get_catalog(self, query: TopicQuery) -> TopicCatalog:
        """Return the catalog at the time and the granularity of ``query``."""
        if not query.at:
            return self.match_granularity(query.like).group_topics(query.groups).catalog
        catalog = self.catalog
        require_timestamps(catalog)
        time = to_seconds(query.at)
        if time < catalog.feed_period.start:
            (earliest,) = self._format_times(catalog.feed_period.start)
            raise NoResultError(f"at={query.at.isoformat()} precedes the earliest post, {earliest}")
        if time >= catalog.tracking.watermark.now:
            return catalog
        return TopicCatalog(rewind_state(catalog.tracking, time), None, self.state.model.embedding)

    def get_detail(self, topic_id: int, query: TopicQuery = DEFAULT_QUERY) -> TopicDetail:
        """Return the topic or group that ``topic_id`` leads to."""
        catalog = self.get_catalog(query)
        return catalog.get_detail(topic_id, get_period(catalog, query))

    def get_latest_posts(
        self, topic_id: int, query: TopicQuery = DEFAULT_QUERY
    ) -> schemas.LatestPosts:
        catalog = self.get_catalog(query)
        row = catalog.get_row(topic_id)
        posts = select_latest_posts(catalog.tracking, row, query.limit or MAX_LATEST_POSTS)
        return schemas.LatestPosts(int(catalog.ids[row]), posts)

    def get_history(self, query: TopicQuery = DEFAULT_QUERY) -> schemas.History:
        """Return the volume of the feed and of the topics with most posts that match ``query``."""
        catalog = self.get_catalog(query)
        tracking = catalog.tracking
        largest = replace(query, sort="posts", status="all", offset=0, limit=CHART_TOPIC_COUNT)
        rows, _, _, period = select_topics(catalog, largest)
        series = build_series(tracking, np.append(FEED_ROW, rows), period or catalog.chart_period)
        topics = [
            schemas.TopicSeries(
                id=topic_id,
                label=tracking.topics.get_label(rows[index]),
                posts=series.post_counts[1 + index].tolist(),
                reach=series.reach[1 + index].tolist(),
                members=catalog.get_member_ids(topic_id),
            )
            for index, topic_id in enumerate(catalog.ids[rows].tolist())
        ]
        samples = [*tracking.metric_samples, self._get_metric_sample(self.catalog)]
        return schemas.History(
            feed=format_buckets(tracking, series, 0),
            bucket_seconds=series.bucket_seconds,
            topics=topics,
            curves=list(map(self._format_metrics, samples)),
        )

    def get_labels(self) -> dict[int, str]:
        """Return the label of every topic that is listed and not hidden, by id."""
        topics = self.catalog.tracking.topics
        rows = np.flatnonzero(self.catalog.visible_mask).tolist()
        return {int(topics.ids[row]): topics.get_label(row) for row in rows}

    def resolve_topic_ids(self, ids: Int64Array) -> Int64Array:
        """Return the id in ``get_labels`` that each of ``ids`` leads to, or 0."""
        rows = self.catalog.find_rows(ids)
        return np.where((rows >= 0) & self.catalog.visible_mask[rows], self.catalog.ids[rows], 0)

    def classify(
        self, texts: Sequence[str], query: TopicQuery = DEFAULT_QUERY
    ) -> list[schemas.Classification]:
        assignments = self._classifier.classify(texts)
        return _format_classifications(assignments, self.get_catalog(query))

    @cached_property
    def hierarchy_merges(self) -> list[schemas.HierarchyMerge]:
        return [schemas.HierarchyMerge(*merge[:2]) for merge in self._hierarchy.get_merges()]

    def match_granularity(self, example: str | None) -> "Snapshot":
        """Return the snapshot with its topics grouped to be as broad as ``example``, if given."""
        if not example:
            return self
        from nplsa.reporting.query_model import NoMatchError

        try:
            group_count = self._hierarchy.find_group_count(example)
        except NoMatchError as error:
            raise NoResultError(str(error)) from error
        return self.group_topics(group_count)

    def group_topics(self, group_count: int | None) -> "Snapshot":
        """Return the snapshot with the model's topics in ``group_count`` groups, if given."""
        if not group_count or group_count >= len(self._model_topic_ids):
            return self
        if not (snapshot := self._groupings.get(group_count)):
            snapshot = Snapshot(self.state, self.progress, self._find_groups(group_count))
            if len(self._groupings) < MAX_CACHED_GROUPINGS:
                self._groupings[group_count] = snapshot
        return snapshot

    def _find_groups(self, group_count: int) -> Groups:
        groups = self._hierarchy.get_groups(group_count)
        return {group.id: group for group in groups if len(group.members) > 1}

    @cached_property
    def _model_topic_ids(self) -> Int64Array:
        """The topics that are still in the model and not hidden."""
        topics = self.state.tracking.topics
        return np.asarray(topics.ids[(topics.statuses == TopicStatus.PUBLISHED) & ~topics.hidden])

    @cached_property
    def _classifier(self) -> Classifier:
        return Classifier(
            self.state.model, np.isin(self.state.model.registry.ids, self._model_topic_ids)
        )

    @cached_property
    def _hierarchy(self) -> "TopicHierarchy":
        from nplsa.reporting.hierarchy import TopicHierarchy

        tracking = self.state.tracking
        sizes = tracking.counts.post_counts[np.isin(tracking.topics.ids, self._model_topic_ids)]
        return TopicHierarchy(self.state.model, self._model_topic_ids, sizes.clip(1).astype(float))

    def _get_metric_sample(self, catalog: TopicCatalog) -> MetricSample:
        """Return the metrics that were sampled nearest to the catalog's time."""
        model = self.state.model
        now = catalog.tracking.watermark.now
        current = MetricSample(
            time=self.state.tracking.watermark.now,
            refresh_count=model.refresh_count,
            topic_count=0,
            diversity=round(model.diversity, 6),
            pairwise_diversity=round(model.pairwise_diversity, 6),
            epsilon=round(model.epsilon, 6),
        )
        samples = [current, *catalog.tracking.metric_samples]
        nearest = min(samples, key=lambda sample: abs(sample.time - now))
        topic_count = np.count_nonzero(catalog.visible_mask & catalog.activity.active_mask)
        return nearest._replace(time=now, topic_count=int(topic_count))

    def _format_metrics(self, sample: MetricSample) -> schemas.ModelMetrics:
        return schemas.ModelMetrics(
            time=self._format_times(sample.time)[0],
            topic_count=sample.topic_count,
            diversity=sample.diversity,
            pairwise_diversity=sample.pairwise_diversity,
            epsilon=sample.epsilon,
        )

    def _format_period(self, period: Period) -> schemas.PeriodBounds:
        return schemas.PeriodBounds(*self._format_times(*period, period.previous.start))

    def _format_times(self, *times: float) -> list[str | None]:
        return format_timestamps(self.state.tracking, np.array(times))


def _format_classifications(
    assignments: Assignments, catalog: TopicCatalog
) -> list[schemas.Classification]:
    rows = catalog.find_rows(assignments.topic_ids)
    results = []
    for post_rows, post_weights, confidence in zip(
        rows.T.tolist(),
        assignments.weights.T.tolist(),
        assignments.confidence.tolist(),
        strict=True,
    ):
        weights: defaultdict[int, float] = defaultdict(float)
        for row, weight in zip(post_rows, post_weights, strict=True):
            if weight and row >= 0:
                weights[row] += weight
        ranked_rows = sorted(weights, key=weights.__getitem__, reverse=True)
        result = schemas.Classification(topic=None, label=None, confidence=0.0, mixture={})
        if ranked_rows:
            result = schemas.Classification(
                topic=int(catalog.ids[ranked_rows[0]]),
                label=catalog.tracking.topics.get_label(ranked_rows[0]),
                confidence=round(confidence, 4),
                mixture={str(catalog.ids[row]): round(weights[row], 4) for row in ranked_rows},
            )
        results.append(result)
    return results
