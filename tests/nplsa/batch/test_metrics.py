import numpy as np
import pytest

from nplsa.batch import metrics
from tests.support import dense


@pytest.mark.parametrize(("word_ids", "expected"), [([0, 1], 1), ([0, 2], -1)])
def test_coherence_of_words_that_always_or_never_cooccur(word_ids, expected):
    posts = dense.to_documents(np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1]]))
    assert metrics.compute_coherence(np.array([word_ids]), posts) == pytest.approx(expected)


def test_perplexity_of_uniform_distribution_is_word_count():
    posts = dense.to_documents(np.random.default_rng(0).poisson(0.3, (80, 120)))
    uniform_phi = np.full((120, 1), 1 / 120)
    assert metrics.compute_perplexity(uniform_phi, posts, np.ones(120)) == pytest.approx(120)
