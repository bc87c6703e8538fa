"""Folding posts into the published topics without learning from them."""

import math

import numpy as np

from nplsa.arrays.documents import Documents
from nplsa.hyperparameters import DEFAULT_PARAMS, Hyperparameters
from nplsa.inference.assignments import NO_ROW, Assignments
from nplsa.inference.e_step import run_e_step
from nplsa.inference.storage import export_counts, import_topics
from nplsa.inference.tables import Tables, copy_array, pack_params, take_rows
from nplsa.inference.window import Window
from nplsa.inference.workspace import Workspace
from nplsa.jit.types import BoolArray
from nplsa.model.state import ModelState
from nplsa.text.vocabulary import Corpus

CLASSIFY_PARAMS = DEFAULT_PARAMS._replace(
    rate_weight=0.0,
    dormancy_weight=0.0,
    novelty_weight=0.0,
    subject_weight=0.0,
    absence_novelty_power=0.0,
    absence_weight=2.0,
    spawn_score=-0.6,
    default_epsilon=0.96,
)
"""A query has no place in time, so all topics have the same prior."""
TOPIC_COUNT_WEIGHT = 0.8
"""The threshold rises by this times the log of the number of topics, as their prior falls."""
NEAREST_TOPIC_PARAMS = CLASSIFY_PARAMS._replace(spawn_score=-1e4)
"""Gives a post its best topic if it shares any word with one."""


class Classifier:
    """Any number of threads may share one."""

    def __init__(
        self, state: ModelState, topic_mask: BoolArray, params: Hyperparameters = CLASSIFY_PARAMS
    ) -> None:
        self._state = state
        topic_indices = state.topic_indices[topic_mask]
        prior_cost = TOPIC_COUNT_WEIGHT * math.log(max(len(topic_indices), 1))
        params = params._replace(spawn_score=params.spawn_score + prior_cost)
        self._params = params
        topics = take_rows(state.tables.topics, topic_indices)
        tables = Tables.allocate(params, state.embedding.dimension_count)
        tables.feed["time"] = state.tables.feed["time"]
        tables = import_topics(
            tables=tables.reserve(word_count=state.vocabulary.size),
            topics=topics,
            embeddings=state.tables.embeddings[topic_indices],
            counts=export_counts(state.tables.entries, topics),
        )
        # The background is that of the whole feed, not of these topics alone.
        feed = copy_array(state.tables.feed)
        feed["epsilon"] = params.default_epsilon
        packed_params = pack_params(params, float(feed[0]["embedding_strength"]))
        self._tables = tables._replace(feed=feed, words=state.tables.words, params=packed_params)
        self._priors = tables.priors[: len(topics) + 1]

    def classify(self, posts: Corpus) -> Assignments:
        """Return the assignments of ``posts``. One that would spawn a topic gets none."""
        state = self._state
        documents = state.vocabulary.encode_posts(posts, DEFAULT_PARAMS.max_words_per_post)
        has_words = documents.lengths > 0
        window = Window.from_documents(documents)
        if state.embedding.dimension_count:
            assert not isinstance(posts, Documents), "embeddings need texts"
            window = window._replace(embeddings=state.embedding.encode_posts(posts))
        tables = self._tables._replace(priors=copy_array(self._priors))
        if isinstance(posts, Documents):
            tables = tables._replace(params=pack_params(self._params._replace(absence_weight=0.0)))
        workspace = Workspace.allocate(int(documents.lengths.max(initial=0)))
        if state.embedding.dimension_count:
            topic_indices = np.arange(1, len(self._priors), dtype=np.uint32)
            workspace = workspace._replace(frequent_topics=topic_indices)
        rows = np.flatnonzero(has_words)
        run_e_step(tables, window, workspace, rows, state.vocabulary.generic_mask, False)
        assignments = Assignments.from_window(
            tables=tables,
            window=window,
            rows=np.where(has_words, np.arange(documents.size), NO_ROW),
            fallback_topics=np.zeros(documents.size, np.uint32),
        )
        assignments.word_counts[:] = documents.lengths
        return assignments
