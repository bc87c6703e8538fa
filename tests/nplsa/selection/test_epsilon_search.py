"""The search for the ε with the most diverse topics."""

import numpy as np
import pytest

from nplsa.hyperparameters import DEFAULT_PARAMS
from nplsa.selection.epsilon_search import EPSILON_GRID, EpsilonSearch
from tests.support.feeds import SyntheticCorpus, learn_texts


def run_trial(search, peak, scale=0.1, post_count=1000, mean_length=8.0):
    def measure_diversity(epsilon):
        return scale * np.exp(-(((epsilon - peak) / 0.08) ** 2))

    return search.run_trial(measure_diversity, post_count, mean_length)


@pytest.mark.parametrize("peak", [0.85, 0.915, 0.96])
def test_epsilon_moves_to_the_peak_of_diversity(peak):
    search = run_trial(EpsilonSearch.empty(), peak)
    assert search.choose_epsilon(DEFAULT_PARAMS) == pytest.approx(peak, abs=0.036)


def test_trial_with_almost_no_topics_keeps_the_default():
    search = run_trial(EpsilonSearch.empty(), EPSILON_GRID[-1], scale=1e-4)
    assert search.choose_epsilon(DEFAULT_PARAMS) == DEFAULT_PARAMS.default_epsilon


def test_change_of_post_length_discards_earlier_trials():
    search = EpsilonSearch.empty()
    for _ in range(5):
        search = run_trial(search, 0.85)
    assert not search.is_due(1001, 8.0)
    assert search.is_due(1001, 30.0)
    assert run_trial(search, 0.96, mean_length=30.0).choose_epsilon(DEFAULT_PARAMS) == 0.96


def test_epsilon_follows_the_feed():
    random = np.random.default_rng(0)
    broad_texts = [
        " ".join(f"t{theme}w{word}" for word in random.choice(80, 5, replace=False))
        for theme in random.choice(4, 2000)
    ]
    corpus = SyntheticCorpus()
    narrow_texts = corpus.make_mixed_posts(10, 800)[0] + corpus.make_noise(800)
    broad_model, _ = learn_texts(broad_texts)
    narrow_model, _ = learn_texts(corpus.random.permutation(narrow_texts).tolist())
    assert narrow_model.epsilon < DEFAULT_PARAMS.default_epsilon <= broad_model.epsilon


def test_diversity_is_lower_with_themes_merged():
    model, _ = learn_texts(SyntheticCorpus().make_mixed_posts(6, 2000)[0])
    before = model.state.diversity
    model.merge_topics(*model.state.registry.ids[:2].tolist())
    assert 0 < model.state.diversity < 0.95 * before
