"""Baseline topic models from tomotopy: LDA, HDP and "lazy HDP"."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import tomotopy

from nplsa.arrays.documents import Documents
from nplsa.jit.types import Float64Array, Int64Array

ITERATIONS = 200
NOISE_TOPIC_RATIO = 0.5
"""Lazy HDP discards a topic whose ratio of distinct words to tokens is at least this."""


class BaselineResult(NamedTuple):
    phi: Float64Array
    """p(w|z), shape (word_count, topic_count)."""
    main_topics: Int64Array
    """The index of each post's most probable topic, or -1 for a post without words."""


def fit_lda(posts: Documents, word_count: int, topic_count: int) -> BaselineResult:
    model = _train_model(tomotopy.LDAModel(k=topic_count, seed=0), posts)
    return _build_result(model, list(range(topic_count)), posts, word_count)


def fit_hdp(posts: Documents, word_count: int) -> BaselineResult:
    model = _train_model(tomotopy.HDPModel(seed=0), posts)
    live_topics = [topic for topic in range(model.k) if model.is_live_topic(topic)]
    return _build_result(model, live_topics, posts, word_count)


def fit_lazy_hdp(posts: Documents, word_count: int, max_topic_count: int) -> BaselineResult:
    """Fit LDA with ``max_topic_count`` topics and a sparse prior, and discard the noise topics."""
    model = tomotopy.LDAModel(k=max_topic_count, alpha=1 / max_topic_count, seed=0)
    _train_model(model, posts)
    topic_word_pairs = np.concatenate(
        [np.column_stack([document.topics, document.words]) for document in model.docs]
    )
    distinct_pairs = np.unique(topic_word_pairs, axis=0)
    distinct_word_counts = np.bincount(distinct_pairs[:, 0], minlength=max_topic_count)
    token_counts = np.bincount(topic_word_pairs[:, 0], minlength=max_topic_count)
    topic_mask = distinct_word_counts < NOISE_TOPIC_RATIO * token_counts
    return _build_result(model, np.flatnonzero(topic_mask).tolist(), posts, word_count)


def _train_model(model: Any, posts: Documents) -> Any:
    tokens = posts.indices.astype(str)
    counts = np.ceil(posts.counts).astype(int)
    for start, end in pairwise(posts.indptr):
        if end > start:
            model.add_doc(np.repeat(tokens[start:end], counts[start:end]).tolist())
    model.train(ITERATIONS, workers=1)
    return model


def _build_result(
    model: Any, topics: list[int], posts: Documents, word_count: int
) -> BaselineResult:
    phi = np.zeros((word_count, len(topics)))
    word_ids = np.array(list(model.used_vocabs), int)
    for column, topic in enumerate(topics):
        phi[word_ids, column] = model.get_topic_word_dist(topic)
    main_topics = np.full(posts.size, -1)
    if topics:
        main_topics[posts.lengths > 0] = [
            document.get_topic_dist()[topics].argmax() for document in model.docs
        ]
    return BaselineResult(phi, main_topics)
