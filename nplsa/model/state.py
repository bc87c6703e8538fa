"""A frozen copy of the model, which any thread can read or save while learning goes on."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from nplsa.arrays.count_matrix import CountMatrix
from nplsa.hyperparameters import DEFAULT_PARAMS
from nplsa.inference.storage import export_counts, import_topics
from nplsa.inference.tables import (
    NO_ID,
    RATE_SCALE_COUNT,
    TOPIC,
    Tables,
    find_published_topics,
    take_rows,
)
from nplsa.inference.top_words import Word, compute_distinctive_words, find_top_words
from nplsa.inference.window import Window
from nplsa.jit.types import Array, BoolArray, Float32Array, Float64Array, Int64Array
from nplsa.model.admission import Admission
from nplsa.model.compaction import set_frequencies
from nplsa.model.registry import IdRedirects, TopicRegistry
from nplsa.selection.diversity import compute_diversity, compute_pairwise_diversity, compute_shares
from nplsa.selection.epsilon_search import EpsilonSearch
from nplsa.text.embeddings import EmbeddingState
from nplsa.text.vocabulary_state import VocabularyState


class ModelState(Struct, frozen=True, dict=True, eq=False):
    """Arrays and masks "by topic" have one row for each published topic, as in ``registry``."""

    vocabulary: VocabularyState
    embedding: EmbeddingState
    tables: Tables
    window: Window
    admission: Admission
    epsilon_search: EpsilonSearch
    redirects: IdRedirects

    @classmethod
    def empty(
        cls, stop_words: Sequence[str] = (), embedding_model: str | None = None
    ) -> "ModelState":
        """``stop_words`` are removed from posts in addition to the built-in ones."""
        embedding = EmbeddingState.empty(embedding_model)
        return cls(
            vocabulary=VocabularyState.empty(stop_words),
            embedding=embedding,
            tables=Tables.allocate(DEFAULT_PARAMS, embedding.dimension_count),
            window=Window.allocate(embedding.dimension_count),
            admission=Admission.allocate(),
            epsilon_search=EpsilonSearch.empty(),
            redirects=IdRedirects.empty(),
        )

    @classmethod
    def from_counts(
        cls,
        *,
        vocabulary: VocabularyState,
        counts: CountMatrix,
        topic_post_counts: Array,
        frequencies: Array,
        post_frequencies: Array,
        post_count: int,
        recent_post_counts: Array | None = None,
        pruned_masses: Array | float = 0.0,
    ) -> "ModelState":
        """Return a state with published topics that were found by other means. Ids are from 1.

        The topics are taken to have had constant shares of a feed of ``post_count`` posts.

        Args:
            counts: n(w,k), in any order; an entry may repeat.
            topic_post_counts: Shape (topic_count,).
            frequencies: The uses of each word in the feed, shape (word_count,).
            post_frequencies: The posts with each word, shape (word_count,).
            recent_post_counts: Decide the topics' shares, in place of ``topic_post_counts``.
            pruned_masses: The part of each topic's words that ``counts`` leaves out.
        """
        params = DEFAULT_PARAMS
        post_mass = max(post_count, 1)
        tables = set_frequencies(Tables.allocate(params), frequencies, post_frequencies)
        feed = tables.feed[0]
        scales = params.rate_scale * params.rate_scale_step ** np.arange(RATE_SCALE_COUNT)
        feed["rates"] = -scales * np.expm1(-post_mass / scales)
        mean_age = feed["rates"][-1] / 2
        feed["time_sum"] = -feed["rates"][-1] * mean_age
        feed["time_square_sum"] = 2 * feed["rates"][-1] * mean_age**2
        feed["post_count"] = post_count
        feed["posts_at_refresh"] = post_count
        feed["post_mass"] = post_mass
        feed["token_mass"] = frequencies.sum(dtype=float)
        feed["mean_length"] = max(feed["token_mass"] / post_mass, 1)
        feed["next_id"] = len(topic_post_counts) + 1

        topics = np.zeros(len(topic_post_counts), TOPIC)
        topics["id"] = np.arange(1, len(topics) + 1)
        topics["parent_id"] = NO_ID
        topics["published"] = True
        topics["post_count"] = topic_post_counts
        topics["mass"] = np.bincount(counts.topic_indices, counts.counts, len(topics))
        topics["mass"] += pruned_masses
        recent_counts = topic_post_counts if recent_post_counts is None else recent_post_counts
        topics["rates"] = np.outer(recent_counts / post_mass, feed["rates"])
        topics["created_at"] = -post_mass
        topics["time_sum"] = -topic_post_counts * mean_age
        topics["time_square_sum"] = 2 * topic_post_counts * mean_age**2
        order = np.argsort(counts.topic_indices, kind="stable")
        counts = CountMatrix._make(column[order] for column in counts)
        tables = import_topics(tables, topics, np.zeros((len(topics), 0), np.float32), counts)

        state = replace(cls.empty(), vocabulary=vocabulary, tables=tables.copy(vocabulary.size))
        state.admission.counters["post_count"] = post_count
        state.admission.counters["known_word_count"] = vocabulary.size
        return state

    @cached_property
    def topic_indices(self) -> Int64Array:
        """The index in ``tables`` of each published topic."""
        indices = find_published_topics(self.tables)
        return indices[np.argsort(self.tables.topics["id"][indices])]

    @cached_property
    def registry(self) -> TopicRegistry:
        return TopicRegistry(
            ids=self._topics["id"].copy(),
            parent_ids=self._topics["parent_id"].copy(),
            next_id=int(self.tables.feed[0]["next_id"]),
            redirects=self.redirects,
        )

    @property
    def post_count(self) -> int:
        """The number of distinct posts learned."""
        return int(self.tables.feed[0]["post_count"])

    @property
    def refresh_count(self) -> int:
        return int(self.tables.feed[0]["refresh_count"])

    @property
    def epsilon(self) -> float:
        return round(float(self.tables.feed[0]["epsilon"]), 6)

    @property
    def word_frequency(self) -> Float32Array:
        """The decayed count of each word, shape (word_count,)."""
        return self.tables.words["frequency"]

    @property
    def topic_post_counts(self) -> Float64Array:
        """By topic: the number of posts that its word counts represent."""
        return self._topics["post_count"].astype(float)

    @property
    def topic_mass(self) -> Float64Array:
        """By topic: the sum of its word counts, including pruned ones."""
        return self._topics["mass"].astype(float)

    @property
    def topic_embeddings(self) -> Float32Array:
        """By topic: the sum of its posts' embeddings."""
        return self.tables.embeddings[self.topic_indices]

    @property
    def visible_mask(self) -> BoolArray:
        """By topic: false while generic words lead it."""
        return ~self._topics["generic"]

    @cached_property
    def diversity(self) -> float:
        """The measure that steers ε."""
        return compute_diversity(self.tables)

    @cached_property
    def pairwise_diversity(self) -> float:
        """The mean L2 distance between two visible topics (Eq. 8)."""
        return compute_pairwise_diversity(self.tables, self.topic_indices[self.visible_mask])

    @property
    def unassigned_ratio(self) -> float:
        """The fraction of recent distinct posts that are in no published topic."""
        assigned_ratio = compute_shares(self.tables, self.topic_indices).sum()
        return max(1 - float(assigned_ratio), 0.0) if self.post_count else 0.0

    def get_word_counts(self, topic_mask: BoolArray) -> CountMatrix:
        """Return n(w,k) for the topics in ``topic_mask``, ordered by topic."""
        rows = np.flatnonzero(topic_mask)
        return _renumber(export_counts(self.tables.entries, take_rows(self._topics, rows)), rows)

    def get_distinctive_words(self, topic_mask: BoolArray) -> CountMatrix:
        """Return p(w|k) with the rest of the feed taken out, for the topics in ``topic_mask``."""
        rows = np.flatnonzero(topic_mask)
        return _renumber(compute_distinctive_words(self.tables, self.topic_indices[rows]), rows)

    def get_top_words(self, topic_mask: BoolArray) -> list[list[Word]]:
        """Return the leading words of each topic in ``topic_mask``."""
        topic_indices = self.topic_indices[topic_mask]
        return find_top_words(self.tables, topic_indices, self.vocabulary.get_words)

    def get_feedback_counts(self, word_ids: Int64Array) -> Float64Array:
        """Return the word counts, shape (word_count,), of the posts with all of ``word_ids``.

        Posts that have left the window are estimated from their topics' counts. ``word_ids`` must
        be distinct and not empty.
        """
        word_count = self.vocabulary.size
        posts = self.window.posts
        tokens = self.window.tokens
        token_rows = np.repeat(np.arange(len(posts)), posts["length"])
        match_counts = np.bincount(token_rows, np.isin(tokens["word"], word_ids), len(posts))
        weights = tokens["word_count"] * (match_counts == len(word_ids))[token_rows]
        recent = np.bincount(tokens["word"], weights, word_count)

        topics = self.tables.topics
        counts = export_counts(self.tables.entries, topics)
        matched_posts = np.full(len(topics), np.inf)
        for word_id in word_ids.tolist():
            weights = counts.counts * (counts.word_ids == word_id)
            topic_counts = np.bincount(counts.topic_indices, weights, len(topics))
            matched_posts = np.minimum(matched_posts, topic_counts)
        ratios = np.minimum(matched_posts / np.maximum(topics["post_count"], 1), 1)
        past = np.bincount(
            counts.word_ids, counts.counts * ratios[counts.topic_indices], word_count
        )
        return np.asarray(recent + past * (1 - len(posts) / max(self.post_count, 1)))

    @cached_property
    def _topics(self) -> Array:
        return take_rows(self.tables.topics, self.topic_indices)


def _renumber(counts: CountMatrix, rows: Int64Array) -> CountMatrix:
    return counts._replace(topic_indices=rows.astype(np.uint32).take(counts.topic_indices))
