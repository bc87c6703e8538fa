"""The EM kernels of dense PLSA.

``phi`` is p(w|z), shape (word_count, topic_count). ``theta`` is p(z|d) of one post, shape
(topic_count,), and ``thetas`` is that of all posts, shape (post_count, topic_count).
"""

import numpy as np

from nplsa.arrays.documents import Documents
from nplsa.jit.decorators import jitable, jitable_inline, kernel
from nplsa.jit.types import Float64Array

REFIT_STEPS = 10


@kernel
def compute_log_likelihood(
    posts: Documents, post: int, theta: Float64Array, phi: Float64Array
) -> float:
    """Return Σ_w n(d,w) log Σ_z p(z|d) p(w|z), the term of ``post`` in Eq. 1."""
    log_likelihood = 0.0
    for entry in range(posts.indptr[post], posts.indptr[post + 1]):
        probability = _compute_word_probability(theta, phi[posts.indices[entry]])
        log_likelihood += posts.counts[entry] * np.log(probability)
    return log_likelihood


@kernel
def fill_log_likelihoods(
    posts: Documents, thetas: Float64Array, phi: Float64Array, log_likelihoods: Float64Array
) -> None:
    """Write each post's term of Eq. 1 to ``log_likelihoods``, shape (post_count,)."""
    for post in range(len(log_likelihoods)):
        log_likelihoods[post] = compute_log_likelihood(posts, post, thetas[post], phi)


@kernel
def accumulate_posts(
    posts: Documents,
    thetas: Float64Array,
    phi: Float64Array,
    next_thetas: Float64Array,
    word_counts: Float64Array,
) -> None:
    """Write Eq. 3 to ``next_thetas``, and add the numerator of Eq. 4 to ``word_counts``.

    ``next_thetas`` has the shape of ``thetas``, and ``word_counts`` that of ``phi``.
    """
    for post in range(len(thetas)):
        _accumulate_post(posts, post, thetas[post], phi, next_thetas[post], word_counts)


@kernel
def fold_in_posts(
    posts: Documents,
    thetas: Float64Array,
    phi: Float64Array,
    step_count: int,
    workspace: Float64Array,
) -> None:
    """Iterate Eq. 2 and 3 on ``thetas`` in place. ``workspace`` has shape (topic_count,)."""
    for post in range(len(thetas)):
        _fold_in_post(posts, post, thetas[post], phi, step_count, workspace)


@kernel
def refit_post(
    posts: Documents,
    post: int,
    theta: Float64Array,
    phi: Float64Array,
    first_new_topic: int,
    workspace: Float64Array,
) -> None:
    """Fold ``post`` in again, with weight on the topics from ``first_new_topic`` onwards.

    ``theta`` is updated only if its likelihood improves. ``workspace`` has shape (2, topic_count).
    """
    topic_count = len(theta)
    proposal = workspace[1]
    for topic in range(topic_count):
        proposal[topic] = 0.8 * theta[topic] + 0.1 / topic_count
        proposal[topic] += 0.1 / (topic_count - first_new_topic) if topic >= first_new_topic else 0
    _fold_in_post(posts, post, proposal, phi, REFIT_STEPS, workspace[0])
    previous_log_likelihood = compute_log_likelihood(posts, post, theta, phi)
    if compute_log_likelihood(posts, post, proposal, phi) > previous_log_likelihood:
        for topic in range(topic_count):
            theta[topic] = proposal[topic]


@kernel
def refit_posts(
    posts: Documents, thetas: Float64Array, phi: Float64Array, workspace: Float64Array
) -> None:
    """Apply ``refit_post`` to every post, with the last topic as the new one."""
    for post in range(len(thetas)):
        refit_post(posts, post, thetas[post], phi, phi.shape[1] - 1, workspace)


@jitable_inline
def _compute_word_probability(theta: Float64Array, word_phi: Float64Array) -> float:
    """Return Σ_z p(z|d) p(w|z), where ``word_phi`` is the word's row of ``phi``."""
    probability = 1e-300
    for topic in range(len(theta)):
        probability += theta[topic] * word_phi[topic]
    return probability


@jitable_inline
def _accumulate_post(
    posts: Documents,
    post: int,
    theta: Float64Array,
    phi: Float64Array,
    next_theta: Float64Array,
    word_counts: Float64Array,
) -> None:
    """Apply Eq. 2 and 3 to ``post``; add its term of Eq. 4 unless ``word_counts`` is empty."""
    next_theta[:] = 0
    token_count = 0.0
    for entry in range(posts.indptr[post], posts.indptr[post + 1]):
        word = posts.indices[entry]
        scale = posts.counts[entry] / _compute_word_probability(theta, phi[word])
        token_count += posts.counts[entry]
        for topic in range(len(theta)):
            next_theta[topic] += scale * theta[topic] * phi[word, topic]
        if len(word_counts):
            for topic in range(len(theta)):
                word_counts[word, topic] += scale * theta[topic] * phi[word, topic]
    for topic in range(len(theta)):
        # The lower bound avoids denormal numbers, on which arithmetic is very slow.
        next_theta[topic] = (
            max(next_theta[topic] / token_count, 1e-100) if token_count else theta[topic]
        )


@jitable
def _fold_in_post(
    posts: Documents,
    post: int,
    theta: Float64Array,
    phi: Float64Array,
    step_count: int,
    workspace: Float64Array,
) -> None:
    for _ in range(step_count):
        _accumulate_post(posts, post, theta, phi, workspace, phi[:0])
        for topic in range(len(theta)):
            theta[topic] = workspace[topic]
