"""The topics of a fitted estimator, in the order of its output columns."""

from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import scipy.sparse

from nplsa.arrays.documents import Documents
from nplsa.arrays.hash_table import find_indices
from nplsa.batch import dense_plsa
from nplsa.hyperparameters import DEFAULT_PARAMS
from nplsa.inference.top_words import Word
from nplsa.jit.types import Array, Float64Array, Int64Array
from nplsa.model.classifier import Classifier
from nplsa.query.snapshot import Snapshot
from nplsa.reporting.examples import select_examples
from nplsa.reporting.schemas import TopicSummary
from nplsa.text.matching import compute_word_keys
from nplsa.text.vocabulary import Corpus


class Topic(msgspec.Struct, frozen=True):
    """The fields are those of the same names in the service's JSON."""

    id: int
    label: str
    documents: float
    share: float
    posts: int
    reach: int
    words: list[Word]


class FittedTopics:
    """An immutable view of a snapshot. A topic's position is its index in ``ids``."""

    def __init__(
        self,
        snapshot: Snapshot,
        *,
        column_count: int | None,
        has_background: bool,
        ids: Int64Array | None = None,
    ) -> None:
        """Without ``ids``, the topics are those of the model that are not hidden, largest first.

        ``column_count`` is None for a model of texts. Plain PLSA has no background.
        """
        self.snapshot = snapshot
        self._model = snapshot.state.model
        self._column_count = column_count
        self._has_background = has_background
        catalog = snapshot.catalog
        if ids is None:
            ids = self._model.registry.ids
            post_counts = catalog.tracking.counts.post_counts[find_indices(catalog.ids, ids)]
            ids = ids[np.lexsort((-self._model.topic_post_counts, -post_counts))]
            ids = ids[catalog.visible_mask[find_indices(catalog.ids, ids)]]
        self.ids = ids
        self.catalog_rows = find_indices(catalog.ids, ids)
        self._topic_indices = find_indices(self._model.registry.ids, ids)
        self._topic_mask = np.isin(self._model.registry.ids, ids)

    @cached_property
    def summaries(self) -> list[TopicSummary]:
        return self.snapshot.catalog.get_summaries(self.catalog_rows)

    @cached_property
    def topics(self) -> list[Topic]:
        return [
            Topic(**{name: getattr(summary, name) for name in Topic.__struct_fields__})
            for summary in self.summaries
        ]

    @cached_property
    def words(self) -> Array:
        """The name of each column of ``components``."""
        if self._column_count is None:
            return np.array(self._model.vocabulary.get_words(), object)
        return np.arange(self._column_count)

    @cached_property
    def phi(self) -> Any:
        """Sparse p(w|k) over the model's word ids, shape (topic_count, word_count)."""
        model = self._model
        get_entries = model.get_distinctive_words if self._has_background else model.get_word_counts
        entries = get_entries(self._topic_mask)
        shape = (len(self._topic_mask), model.vocabulary.size)
        coordinates = (entries.topic_indices, entries.word_ids)
        phi = scipy.sparse.csr_array((entries.counts, coordinates), shape, float)
        phi = phi[self._topic_indices]
        return phi.multiply(1 / np.maximum(phi.sum(axis=1), 1e-30)[:, None]).tocsr()

    @cached_property
    def components(self) -> Float64Array:
        """Dense p(w|k). For a count matrix, the columns are those of the matrix."""
        if self._column_count is None:
            return np.asarray(self.phi.toarray())
        column_keys = compute_word_keys(list(map(str, range(self._column_count))))
        word_ids = self._model.vocabulary.find_keys(column_keys)
        components = np.zeros((len(self.ids), self._column_count))
        components[:, word_ids >= 0] = self.phi[:, word_ids[word_ids >= 0]].toarray()
        return components

    def get_example_texts(self, position: int) -> list[str]:
        examples = select_examples(self.snapshot.catalog.tracking, int(self.catalog_rows[position]))
        return [example.text for example in examples if example.text]

    def encode_posts(self, corpus: Corpus) -> Documents:
        return self._model.vocabulary.encode_posts(corpus, DEFAULT_PARAMS.max_words_per_post)

    def compute_mixtures(self, corpus: Corpus) -> Any:
        """Return sparse p(k|d), shape (post_count, topic_count). A row sums to 1, or is empty."""
        if not self._has_background:
            posts = self.encode_posts(corpus)
            theta = dense_plsa.fold_in(posts, self.phi.T.toarray() + 1e-12).theta
            return scipy.sparse.csr_array(theta * (posts.lengths > 0)[:, None])
        assignments = self._classifier.classify(corpus)
        components, rows = np.nonzero(assignments.weights)
        weights = assignments.weights[components, rows].astype(float)
        weights /= np.bincount(rows, weights)[rows]
        positions = find_indices(self.ids, assignments.topic_ids[components, rows])
        shape = (assignments.weights.shape[1], len(self.ids))
        return scipy.sparse.csr_array((weights, (rows, positions)), shape)

    @cached_property
    def _classifier(self) -> Classifier:
        return Classifier(self._model, self._topic_mask)
