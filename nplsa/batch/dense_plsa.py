"""The paper's algorithms on dense matrices: plain PLSA, Algorithm 1 and Algorithm 2."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist

from nplsa.arrays.documents import Documents
from nplsa.batch import dense_em
from nplsa.errors import NplsaError
from nplsa.jit.types import Float64Array

SMOOTHING_FLOOR = 1e-6
"""The mass of a spawned topic that is spread over all words, since EM cannot change a zero."""
EM_STEPS_PER_TOPIC = 1
MAX_STEPS_WITHOUT_IMPROVEMENT = 12
"""Algorithm 2 stops once this many additional topics have not improved its objective."""
TOLERANCE = 1e-5
CONVERGENCE_CHECK_INTERVAL = 5
MAX_STEPS = 300
MAX_TOPICS = 300
MAX_MATRIX_SIZE = 200_000_000
"""The limit on the total number of elements of theta and phi."""


class PlsaModel(NamedTuple):
    theta: Float64Array
    """p(z|d), shape (post_count, topic_count)."""
    phi: Float64Array
    """p(w|z), shape (word_count, topic_count)."""

    @property
    def topic_count(self) -> int:
        return int(self.phi.shape[1])


def compute_diversity(phi: Float64Array) -> float:
    """Return the mean L2 distance between two topics (Eq. 8)."""
    return float(pdist(phi.T).mean()) if phi.shape[1] > 1 else 0.0


def compute_log_likelihoods(posts: Documents, model: PlsaModel) -> Float64Array:
    """Return each post's term of Eq. 1, shape (post_count,)."""
    log_likelihoods = np.empty(posts.size)
    dense_em.fill_log_likelihoods(posts, model.theta, model.phi, log_likelihoods)
    return log_likelihoods


def fold_in(posts: Documents, phi: Float64Array, step_count: int = 50) -> PlsaModel:
    """Estimate the posts' mixtures with ``phi`` fixed."""
    topic_count = phi.shape[1]
    model = PlsaModel(
        theta=np.full((posts.size, topic_count), 1 / topic_count), phi=np.ascontiguousarray(phi)
    )
    dense_em.fold_in_posts(posts, model.theta, model.phi, step_count, np.empty(topic_count))
    return model


def run_em_step(posts: Documents, model: PlsaModel) -> PlsaModel:
    """Return the model after one E-step (Eq. 2) and one M-step (Eq. 3 and 4)."""
    theta = np.zeros_like(model.theta)
    word_counts = np.zeros_like(model.phi)
    dense_em.accumulate_posts(posts, model.theta, model.phi, theta, word_counts)
    word_counts /= np.maximum(word_counts.sum(axis=0), 1e-300)
    return PlsaModel(theta=theta, phi=word_counts)


def run_em(posts: Documents, model: PlsaModel) -> PlsaModel:
    """Run EM until the relative gain per step is below ``TOLERANCE``, or for ``MAX_STEPS``."""
    previous_log_likelihood = -np.inf
    for step in range(MAX_STEPS):
        model = run_em_step(posts, model)
        if step % CONVERGENCE_CHECK_INTERVAL == 0:
            log_likelihood = float(compute_log_likelihoods(posts, model).sum())
            min_gain = CONVERGENCE_CHECK_INTERVAL * TOLERANCE * abs(log_likelihood)
            if log_likelihood - previous_log_likelihood < min_gain:
                break
            previous_log_likelihood = log_likelihood
    return model


def fit_plsa(posts: Documents, word_count: int, topic_count: int, seed: int = 0) -> PlsaModel:
    return run_em(posts, _initialize_model(posts, word_count, topic_count, seed))


def run_algorithm_1(
    posts: Documents, word_count: int, epsilon: float, seed: int = 0
) -> Iterator[tuple[PlsaModel, float]]:
    """Yield the model and the objective of Eq. 7 after each iteration, until convergence."""
    model = _initialize_model(posts, word_count, 1, seed)
    max_log_likelihoods = _compute_max_log_likelihoods(posts)
    fitted_topic_counts = np.ones(posts.size, int)
    previous_objective = -np.inf
    for _ in range(MAX_STEPS):
        previous_topic_count = model.topic_count
        for post in range(posts.size):
            theta = model.theta[post]
            if fitted_topic_counts[post] < model.topic_count:
                workspace = np.empty((2, model.topic_count))
                dense_em.refit_post(
                    posts, post, theta, model.phi, fitted_topic_counts[post], workspace
                )
            log_likelihood = dense_em.compute_log_likelihood(posts, post, theta, model.phi)
            if max_log_likelihoods[post] - log_likelihood > epsilon:
                if model.topic_count == MAX_TOPICS:
                    raise NplsaError(
                        f"epsilon={epsilon:g} gives more than {MAX_TOPICS} topics; "
                        "use a larger epsilon"
                    )
                model = _spawn_topic(posts, post, model)
            fitted_topic_counts[post] = model.topic_count
        model = run_em_step(posts, model)
        objective = float(compute_log_likelihoods(posts, model).sum()) - epsilon * model.topic_count
        yield model, objective
        has_converged = objective - previous_objective < TOLERANCE * abs(objective)
        if has_converged and model.topic_count == previous_topic_count:
            return
        previous_objective = objective


def grow_topics(
    posts: Documents, word_count: int, seed: int = 0
) -> Iterator[tuple[PlsaModel, float]]:
    """Yield the models of Algorithm 2, each with one more topic, and the Δ that spawned it."""
    model = run_em_step(posts, _initialize_model(posts, word_count, 1, seed))
    max_log_likelihoods = _compute_max_log_likelihoods(posts)
    yield model, np.inf
    while model.topic_count < min(MAX_TOPICS, posts.size):
        divergences = max_log_likelihoods - compute_log_likelihoods(posts, model)
        model = _spawn_topic(posts, int(divergences.argmax()), model)
        dense_em.refit_posts(posts, model.theta, model.phi, np.empty((2, model.topic_count)))
        for _ in range(EM_STEPS_PER_TOPIC):
            model = run_em_step(posts, model)
        yield model, float(divergences.max())


def run_algorithm_2(
    posts: Documents,
    word_count: int,
    objective: Callable[[Float64Array], float] = compute_diversity,
    seed: int = 0,
) -> PlsaModel:
    """Add topics until ``objective(phi)`` stops improving, then run EM on the best model."""
    models = (model for model, _ in grow_topics(posts, word_count, seed))
    best_model = next(models)
    best_score = objective(best_model.phi)
    for model in models:
        score = objective(model.phi)
        if score > best_score:
            best_model = model
            best_score = score
        elif model.topic_count >= best_model.topic_count + MAX_STEPS_WITHOUT_IMPROVEMENT:
            break
    return run_em(posts, best_model)


def _initialize_model(posts: Documents, word_count: int, topic_count: int, seed: int) -> PlsaModel:
    _check_size(posts.size, word_count, topic_count)
    phi = np.random.default_rng(seed).uniform(0.5, 1.5, (word_count, topic_count))
    return PlsaModel(
        theta=np.full((posts.size, topic_count), 1 / topic_count), phi=phi / phi.sum(axis=0)
    )


def _check_size(post_count: int, word_count: int, topic_count: int) -> None:
    if (post_count + word_count) * topic_count > MAX_MATRIX_SIZE:
        raise NplsaError(
            f"{topic_count} dense topics for {post_count} documents and {word_count} words exceed "
            f"the limit of {MAX_MATRIX_SIZE:,} parameters; use the default method"
        )


def _compute_max_log_likelihoods(posts: Documents) -> Float64Array:
    """Return log p(w_d | θ_d), the first term of Eq. 6, shape (post_count,)."""
    post_indices = np.repeat(np.arange(posts.size), posts.lengths)
    counts = posts.counts.astype(float)
    token_counts = np.bincount(post_indices, counts, posts.size)
    terms = counts * np.log(counts / token_counts[post_indices])
    return np.asarray(np.bincount(post_indices, terms, posts.size), float)


def _spawn_topic(posts: Documents, post: int, model: PlsaModel) -> PlsaModel:
    """Return the model with a new topic that is the word distribution of ``post``."""
    word_count = len(model.phi)
    _check_size(posts.size, word_count, model.topic_count + 1)
    document = posts.take(np.array([post]))
    topic = np.full(word_count, SMOOTHING_FLOOR / word_count)
    topic[document.indices] += (
        (1 - SMOOTHING_FLOOR) * document.counts.astype(float) / document.counts.sum(dtype=float)
    )
    theta = np.column_stack([model.theta, np.zeros(posts.size)])
    theta[post] = 0
    theta[post, -1] = 1
    return PlsaModel(theta=theta, phi=np.column_stack([model.phi, topic]))
