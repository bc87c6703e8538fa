import numpy as np
import pytest

from nplsa.batch import dense_plsa, metrics
from nplsa.errors import NplsaError
from tests.support import dense
from tests.support.feeds import make_paper_corpus

POST_COUNT = 80
POST_LENGTH = 40
WORD_COUNT = 120


@pytest.fixture(scope="module")
def counts():
    """A count matrix of four topics, each with 25 words of its own, and uniform noise."""
    random = np.random.default_rng(0)
    topics = np.full((4, WORD_COUNT), 0.2 / WORD_COUNT)
    for index, topic in enumerate(topics):
        topic[25 * index : 25 * (index + 1)] += 0.8 / 25
    return random.multinomial(POST_LENGTH, topics[random.integers(4, size=POST_COUNT)])


def test_em_step_matches_equations_2_to_4(counts):
    random = np.random.default_rng(0)
    model = dense_plsa.PlsaModel(
        theta=random.dirichlet(np.ones(4), POST_COUNT),
        phi=random.dirichlet(np.ones(WORD_COUNT), 4).T.copy(),
    )
    joint = model.theta[:, None, :] * model.phi
    expected_counts = counts[:, :, None] * joint / joint.sum(2, keepdims=True)
    posts = dense.to_documents(counts)
    theta, phi = dense_plsa.run_em_step(posts, model)
    assert theta == pytest.approx(expected_counts.sum(1) / POST_LENGTH)
    assert phi == pytest.approx(expected_counts.sum(0) / expected_counts.sum((0, 1)))
    assert dense_plsa.compute_log_likelihoods(posts, model) == pytest.approx(
        (counts * np.log(joint.sum(2))).sum(1)
    )


@pytest.mark.parametrize("epsilon", [30, 45, 60])
def test_algorithm_1_objective_is_non_decreasing(counts, epsilon):
    iterations = dense_plsa.run_algorithm_1(dense.to_documents(counts), WORD_COUNT, epsilon)
    models, objectives = zip(*iterations, strict=True)
    assert models[-1].topic_count > 1
    assert len(objectives) > 3
    assert (np.diff(objectives) > -1e-6).all()


def test_algorithm_1_rejects_epsilon_that_gives_too_many_topics():
    posts = dense.to_documents(np.eye(dense_plsa.MAX_TOPICS + 10))
    with pytest.raises(NplsaError, match=r"epsilon=0\.1"):
        list(dense_plsa.run_algorithm_1(posts, posts.size, 0.1))


def test_algorithm_2_stops_near_true_topic_count():
    counts, true_topics = make_paper_corpus(7)
    model = dense_plsa.run_algorithm_2(dense.to_documents(counts), 1000)
    assert 18 <= model.topic_count <= 21
    assert metrics.compute_topic_quality_error(model.phi, true_topics.T) < 0.05
