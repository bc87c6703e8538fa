"""The word distribution of a query, estimated by pseudo-feedback (paper, 4.3)."""

from collections.abc import Callable

import numpy as np

from nplsa.arrays.documents import Documents
from nplsa.errors import NplsaError
from nplsa.jit.types import Array, Float64Array, Int64Array
from nplsa.text.matching import compute_query_keys
from nplsa.text.stop_words import STOP_WORDS
from nplsa.text.vocabulary_state import VocabularyState

BACKGROUND_WEIGHT = 0.7
"""The fraction of the feedback posts' words that the background is assumed to generate."""
EM_STEP_COUNT = 30


class NoMatchError(NplsaError):
    """No post contains all the words of the query."""


def estimate_query_model(
    query: str,
    vocabulary: VocabularyState,
    word_frequency: Array,
    get_feedback_counts: Callable[[Int64Array], Float64Array],
) -> Float64Array:
    """Return θ_q, shape (word_count,): the non-background words of the posts that match ``query``.

    ``get_feedback_counts`` returns the word counts of the posts with all of the given word ids.
    """
    keys = compute_query_keys(query)
    word_ids = vocabulary.find_keys(keys)
    stop_keys = compute_query_keys(" ".join([*STOP_WORDS, *vocabulary.stop_words]))
    word_ids = word_ids[(word_ids >= 0) | ~np.isin(keys, stop_keys)]
    is_known = len(word_ids) and word_ids.min() >= 0
    feedback = get_feedback_counts(word_ids) if is_known else np.zeros(0)
    if not feedback.any():
        raise NoMatchError(f"no post matches {query!r}")
    background = BACKGROUND_WEIGHT * word_frequency / word_frequency.sum() + 1e-30
    model: Float64Array = feedback / feedback.sum()
    for _ in range(EM_STEP_COUNT):
        foreground = (1 - BACKGROUND_WEIGHT) * model
        model = feedback * foreground / (foreground + background)
        model /= model.sum()
    return model


def estimate_corpus_query_model(
    query: str, vocabulary: VocabularyState, posts: Documents
) -> Float64Array:
    """Return ``estimate_query_model`` for a corpus whose word ids are those of ``vocabulary``."""
    post_indices = np.repeat(np.arange(posts.size), posts.lengths)

    def get_feedback_counts(word_ids: Int64Array) -> Float64Array:
        match_counts = np.bincount(post_indices, np.isin(posts.indices, word_ids), posts.size)
        counts = posts.counts * (match_counts == len(word_ids))[post_indices]
        return np.asarray(np.bincount(posts.indices, counts, vocabulary.size), float)

    word_frequency = np.bincount(posts.indices, posts.counts, vocabulary.size)
    return estimate_query_model(query, vocabulary, word_frequency, get_feedback_counts)
