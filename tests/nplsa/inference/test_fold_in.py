"""The fold-in kernels against a dense NumPy reference of the same equations."""

import numpy as np
import pytest

from nplsa.inference.background import (
    PRIOR_POST_COUNT,
    REFERENCE_EPSILON,
    SHORT_POST_LENGTH,
    UNIVERSAL_SHARE,
)
from nplsa.inference.fold_in import COHERENCE_PRIOR
from nplsa.model.classifier import CLASSIFY_PARAMS, TOPIC_COUNT_WEIGHT, Classifier
from tests.support.feeds import SyntheticCorpus, learn_texts

PARAMS = CLASSIFY_PARAMS


def count_pairs(counts):
    return counts * np.maximum(counts - 1, 0)


def compute_background(state):
    """Return bg(w) and each word's weight, for posts shorter than ``SHORT_POST_LENGTH``."""
    words = state.tables.words
    feed = state.tables.feed[0]
    assert feed["mean_length"] < SHORT_POST_LENGTH
    counts = (
        words["damped_count"] + PARAMS.word_prior + PARAMS.frequency_weight * words["frequency"]
    )
    unseen_count = PARAMS.unseen_word_count / (1 + feed["token_mass"] / PARAMS.unseen_half_life)
    background = counts / (counts.sum() + PARAMS.word_prior * unseen_count)
    shares = words["post_frequency"] / (UNIVERSAL_SHARE * (feed["post_mass"] + PRIOR_POST_COUNT))
    half_share = PARAMS.half_weight_share * (1 - REFERENCE_EPSILON) / (1 - PARAMS.default_epsilon)
    concentrations = (words["pair_count"] + 1) / (count_pairs(words["assigned_count"]) + 1)
    weights = concentrations**PARAMS.concentration_power * (1 - shares**3)
    return background, weights / (1 + (shares / half_share) ** 2)


def compute_ratios(state, background):
    """Return n(w,k), p(w|k) / bg(w) and each topic's back-off, with one row for each topic."""
    entries = state.get_word_counts(state.visible_mask)
    counts = np.zeros((len(state.registry.ids), len(background)))
    counts[entries.topic_indices, entries.word_ids] = entries.counts
    slopes = (1 - PARAMS.background_floor) / (counts.sum(axis=1) + PARAMS.prior_mass)
    own = slopes[:, None] * np.maximum(counts - PARAMS.discount, 0)
    backoffs = 1 - own.sum(axis=1)
    return counts, backoffs[:, None] + own / background, backoffs


@pytest.fixture(scope="module")
def state():
    return learn_texts(SyntheticCorpus().make_mixed_posts(8, 2000)[0])[0].state


def test_best_topic_and_confidence_match_the_reference(state):
    background, weights = compute_background(state)
    counts, ratios, backoffs = compute_ratios(state, background)
    square_sizes = (state.topic_post_counts + PARAMS.absence_prior) ** 2
    pair_counts = count_pairs(counts).sum(axis=1)
    coherences = (pair_counts + COHERENCE_PRIOR) / square_sizes / PARAMS.min_coherence

    spawn_score = PARAMS.spawn_score + TOPIC_COUNT_WEIGHT * np.log(len(counts))

    texts, _ = SyntheticCorpus(1).make_mixed_posts(8, 100, own=2, other=4)
    posts = state.vocabulary.encode_posts(texts, 100)
    assignments = Classifier(state, state.visible_mask).classify(texts)
    for row, words in enumerate(np.split(posts.indices, posts.indptr[1:-1])):
        absences = (pair_counts - count_pairs(counts[:, words]).sum(axis=1)) / square_sizes
        scores = (
            np.log(ratios[:, words] / backoffs[:, None]) @ weights[words]
            + PARAMS.backoff_weight * weights[words].sum() * np.log(backoffs)
            - PARAMS.absence_weight * absences
            + PARAMS.coherence_weight * np.log(np.minimum(coherences, 1))
        )
        divergence = weights[words] @ -np.log(len(words) * background[words])
        excess = scores.max() - spawn_score - (1 - PARAMS.default_epsilon) * divergence
        if excess > 0.1:
            assert assignments.topic_ids[0, row] == state.registry.ids[scores.argmax()]
            assert assignments.confidence[row] == pytest.approx(
                1 / (1 + np.exp(-excess / 2)), abs=0.01
            )
        elif excess < -0.1:
            assert not assignments.weights[:, row].any()
    assert 0.2 < assignments.weights.any(axis=0).mean() < 1


def test_proportions_of_a_mixture_maximize_its_likelihood(state):
    background, weights = compute_background(state)
    _, ratios, _ = compute_ratios(state, background)
    text = " ".join([*(f"t1w{word}" for word in range(16)), *(f"t2w{word}" for word in range(8))])
    words = state.vocabulary.encode_posts([text], 100).indices
    assignments = Classifier(state, state.visible_mask).classify([text])
    main, second = np.searchsorted(state.registry.ids, assignments.topic_ids[:2, 0])
    proportions = np.linspace(0.01, 0.99, 99)[:, None]
    mixed = proportions * ratios[main, words] + (1 - proportions) * ratios[second, words]
    expected = proportions[(np.log(mixed) @ weights[words]).argmax(), 0]
    assert assignments.weights[:2, 0] == pytest.approx([expected, 1 - expected], abs=0.02)
