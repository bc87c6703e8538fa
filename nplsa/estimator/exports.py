"""The estimator's results for analysis: data frames, examples, the report and pyLDAvis."""

from abc import ABC, abstractmethod
from operator import index
from typing import Any

import numpy as np

from nplsa.arrays.hash_table import find_indices
from nplsa.estimator.fitted_topics import FittedTopics
from nplsa.estimator.notebook import HtmlReport
from nplsa.page.render import render_report
from nplsa.query.report import build_report
from nplsa.reporting.hierarchy import TopicHierarchy
from nplsa.text.vocabulary import Corpus
from nplsa.tracking.watermark import UNDATED_RATE

SUMMARY_COLUMNS = ("label", "documents", "share", "posts", "reach", "hashtags", "authors")
TIME_COLUMNS = ("first_seen", "peak_at", "last_seen")


class ExportMixin(ABC):
    """In every frame, the column ``topic`` holds the values that ``predict`` returns."""

    def to_pandas(self) -> Any:
        """Return a data frame with a row for each topic."""
        import pandas

        topics = self._get_topics()
        summaries = topics.summaries
        columns: dict[str, Any] = {"topic": np.arange(len(summaries)), "stable_id": topics.ids}
        for name in SUMMARY_COLUMNS:
            columns[name] = [getattr(summary, name) for summary in summaries]
        columns["words"] = [[word.word for word in summary.words] for summary in summaries]
        for name in TIME_COLUMNS:
            times = [getattr(summary, name) for summary in summaries]
            columns[name] = pandas.to_datetime(times, utc=True)
        return pandas.DataFrame(columns)

    def get_representative_documents(self, topic: int) -> list[str]:
        """Return the most typical texts of ``topic``, as the report shows them."""
        topics = self._get_topics()
        if not 0 <= index(topic) < len(topics.ids):
            raise ValueError(f"topic must be in range({len(topics.ids)}); got {topic}")
        return topics.get_example_texts(topic)

    def get_topics_over_time(self) -> Any:
        """Return a data frame of ``topic``, ``label``, ``time``, ``posts`` and ``reach``.

        It has a row for each topic and time bucket. If the documents had no times, the column
        ``position``, the number of documents before the bucket, replaces ``time``.
        """
        import pandas

        topics = self._get_topics()
        catalog = topics.snapshot.catalog
        series = catalog.get_series(topics.ids.tolist())
        positions = np.arange(len(topics.ids)).repeat(len(series.times))
        times = np.tile(series.times, len(topics.ids))
        labels = np.array([summary.label for summary in topics.summaries], object)
        columns = {"topic": positions, "label": labels[positions]}
        if catalog.tracking.watermark.has_timestamps:
            columns["time"] = pandas.to_datetime(times, unit="s", utc=True)
        else:
            columns["position"] = times * UNDATED_RATE
        columns["posts"] = series.post_counts.ravel()
        columns["reach"] = series.reach.ravel()
        return pandas.DataFrame(columns)

    def get_groups(self, n_groups: int) -> Any:
        """Return a data frame of ``topic``, ``group`` and ``group_label``, a row for each topic.

        There are ``min(n_groups, n_topics_)`` groups, numbered from 0, largest first.
        """
        import pandas

        topics = self._get_topics()
        post_counts = np.array([max(summary.posts, 1) for summary in topics.summaries], float)
        hierarchy = TopicHierarchy(topics.snapshot.state.model, topics.ids, post_counts)
        rows = []
        for group_index, group in enumerate(hierarchy.get_groups(n_groups)):
            positions = find_indices(topics.ids, np.array(group.members)).tolist()
            label = group.label if len(positions) > 1 else topics.summaries[positions[0]].label
            rows += [(position, group_index, label) for position in positions]
        return pandas.DataFrame(sorted(rows), columns=["topic", "group", "group_label"])

    def get_report(self) -> HtmlReport:
        """Return the report of ``--report``. A notebook displays it; ``save(path)`` writes it."""
        return HtmlReport(render_report(build_report(self._get_topics().snapshot)))

    def to_pyldavis(self, X: Any) -> dict[str, Any]:
        """Return the arguments of ``pyLDAvis.prepare``, for the documents that have a topic."""
        topics = self._get_topics()
        corpus = self._validate_corpus(X, reset=False)
        mixtures = topics.compute_mixtures(corpus).toarray()
        posts = topics.encode_posts(corpus)
        post_indices = np.repeat(np.arange(posts.size), posts.lengths)
        post_mask = mixtures.any(axis=1)
        word_ids = np.flatnonzero(topics.phi.sum(axis=0))
        model = topics.snapshot.state.model
        return {
            "topic_term_dists": topics.phi[:, word_ids].toarray(),
            "doc_topic_dists": mixtures[post_mask],
            "doc_lengths": np.bincount(post_indices, posts.counts, posts.size)[post_mask],
            "vocab": np.array(model.vocabulary.get_words(word_ids), object),
            "term_frequency": model.word_frequency[word_ids],
        }

    @abstractmethod
    def _get_topics(self) -> FittedTopics: ...

    @abstractmethod
    def _validate_corpus(self, X: Any, *, reset: bool) -> Corpus: ...
