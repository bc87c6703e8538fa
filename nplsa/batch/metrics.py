"""The paper's topic quality metrics. ``phi`` is p(w|z), shape (word_count, topic_count)."""

import numpy as np
import scipy.sparse
from scipy.spatial.distance import cdist

from nplsa.arrays.documents import Documents
from nplsa.batch import dense_plsa
from nplsa.jit.types import Float64Array, Int64Array

TOP_WORD_COUNT = 10
OBSERVED_RATIO = 0.8
"""The fraction of a held-out document's words that fold-in observes."""
SMOOTHING = 0.01
"""The weight of the unigram distribution in every prediction, since PLSA's topics have zeros."""


def get_top_word_ids(phi: Float64Array) -> Int64Array:
    """Return each topic's most probable word ids, shape (topic_count, TOP_WORD_COUNT)."""
    return np.argsort(-phi, axis=0, kind="stable")[:TOP_WORD_COUNT].T


def compute_coherence(top_word_ids: Int64Array, posts: Documents) -> float:
    """Return the mean normalized PMI over the pairs of each topic's top words (after Eq. 11)."""
    word_count = int(max(posts.indices.max(), top_word_ids.max(initial=0))) + 1
    occurrences = scipy.sparse.csr_array(
        (np.ones(len(posts.indices)), posts.indices, posts.indptr), (posts.size, word_count)
    ).tocsc()
    first, second = np.triu_indices(top_word_ids.shape[1], 1)
    scores = []
    for word_ids in top_word_ids:
        columns = occurrences[:, word_ids]
        probabilities = (columns.T @ columns).toarray() / posts.size
        marginal = np.maximum(probabilities.diagonal(), 1e-12)
        joint = np.clip(probabilities[first, second], 1e-12, 1 - 1e-12)
        npmi = np.log(joint / (marginal[first] * marginal[second])) / -np.log(joint)
        scores.append(np.where(probabilities[first, second] > 0, npmi, -1).mean())
    return float(np.mean(scores)) if scores else np.nan


def compute_perplexity(
    phi: Float64Array, held_out: Documents, word_frequency: Float64Array, seed: int = 0
) -> float:
    """Return the perplexity of a random fifth of each document's words, given the rest (Eq. 12).

    Words whose ``word_frequency`` in the training documents is 0 are excluded.
    """
    known_mask = word_frequency[held_out.indices] > 0
    observed_mask = np.random.default_rng(seed).random(len(known_mask)) < OBSERVED_RATIO
    observed = held_out._replace(counts=held_out.counts * (known_mask & observed_mask))
    predicted = held_out._replace(counts=held_out.counts * (known_mask & ~observed_mask))
    if not predicted.counts.any():
        return np.nan
    phi = (1 - SMOOTHING) * phi + SMOOTHING * word_frequency[:, None] / word_frequency.sum()
    model = dense_plsa.fold_in(observed, phi)
    log_likelihood = dense_plsa.compute_log_likelihoods(predicted, model).sum()
    return float(np.exp(-log_likelihood / predicted.counts.sum()))


def compute_topic_quality_error(phi: Float64Array, true_phi: Float64Array) -> float:
    """Return the mean L2 distance from each topic to the nearest true topic (Eq. 10)."""
    return float(cdist(phi.T, true_phi.T).min(axis=1).mean())
