"""A post's mixture p(z|d): further topics join the best one while each pays its penalty."""

import numpy as np

from nplsa.inference.tables import MAX_COMPONENTS, NO_TOPIC, Record, Tables
from nplsa.inference.word_counts import get_count
from nplsa.inference.workspace import Workspace
from nplsa.jit.decorators import jitable, jitable_inline
from nplsa.jit.fast_math import fast_log
from nplsa.jit.types import ONE, ZERO, Array, FloatScalar

EM_STEP_COUNT = 6
INITIAL_PROPORTION = np.float32(0.2)
"""The proportion at which a further topic is first tried."""
WORDS_PER_COMPONENT = 10
"""A post can have two topics, and one more for each this many words."""
MIN_POSTERIOR = np.float32(0.05)
"""A topic with a lower posterior for a word gets none of it, which keeps the counts sparse."""


@jitable_inline
def compute_smoothing(topic: Record, params: Record) -> tuple[np.float32, np.float32]:
    """Return the terms of ``p(w|k) = backoff * bg(w) + slope * max(n(w,k) - discount, 0)``."""
    slope = (ONE - params.background_floor) / (topic.mass + params.prior_mass)
    backoff = params.background_floor + slope * (topic.discounted_mass + params.prior_mass)
    return np.float32(backoff), np.float32(slope)


@jitable
def grow_mixture(
    tables: Tables, workspace: Workspace, post: Record, length: FloatScalar, shortlist_size: int
) -> np.float32:
    """Add shortlisted topics to the mixture of ``post``, which has one component.

    Each row of the shortlist has an upper bound of its gain as its score. Return the gain in
    log-likelihood, less the penalties.
    """
    params = tables.params[0]
    terms = workspace.terms[: post.length]
    max_components = min(2 + int(length / WORDS_PER_COMPONENT), MAX_COMPONENTS)
    _compute_ratios(tables.entries, tables.topics[post.topics[0]], params, terms, 0)
    likelihood = _optimize_proportions(terms, post, 1)
    total_gain = ZERO
    while post.component_count < max_components:
        component = np.int64(post.component_count)
        best_rank = -1
        best_gain = params.component_penalty
        for rank in range(shortlist_size):
            candidate = workspace.shortlist[rank]
            if candidate.topic != NO_TOPIC and candidate.score > best_gain:
                topic = tables.topics[candidate.topic]
                _compute_ratios(tables.entries, topic, params, terms, component)
                candidate.score = _estimate_gain(terms, component)
                if candidate.score > best_gain:
                    best_rank = rank
                    best_gain = candidate.score
        if best_rank < 0:
            break
        post.topics[component] = workspace.shortlist[best_rank].topic
        workspace.shortlist[best_rank].topic = NO_TOPIC
        topic = tables.topics[post.topics[component]]
        _compute_ratios(tables.entries, topic, params, terms, component)
        for index in range(component):
            post.proportions[index] *= ONE - INITIAL_PROPORTION
        post.proportions[component] = INITIAL_PROPORTION
        gain = _optimize_proportions(terms, post, component + 1) - likelihood
        if gain < params.component_penalty:
            _optimize_proportions(terms, post, component)
            break
        likelihood += gain
        total_gain += gain - params.component_penalty
        post.component_count += 1
    return np.float32(total_gain)


@jitable
def divide_tokens(terms: Array, post: Record, tokens: Array) -> None:
    """Write ``n(d,w) * p(z|d,w)`` (Eq. 2) for a mixture, and move its largest component first."""
    main = 0
    for component in range(post.component_count):
        if post.proportions[component] > post.proportions[main]:
            main = component
    for index in range(post.length):
        term = terms[index]
        counts = tokens[post.start + index].component_counts
        total = ZERO
        for component in range(post.component_count):
            joint = post.proportions[component] * term.ratios[component]
            counts[component] = joint * (joint >= MIN_POSTERIOR * term.mixed_ratio)
            total += counts[component]
        for component in range(post.component_count):
            counts[component] *= term.word_count / total
        counts[0], counts[main] = counts[main], counts[0]
    post.topics[0], post.topics[main] = post.topics[main], post.topics[0]
    post.proportions[0], post.proportions[main] = post.proportions[main], post.proportions[0]


@jitable
def _compute_ratios(
    entries: Array, topic: Record, params: Record, terms: Array, component: np.int64 | int
) -> None:
    backoff, slope = compute_smoothing(topic, params)
    for term in terms:
        count = max(get_count(entries, topic, term.word) - params.discount, ZERO)
        term.ratios[component] = backoff + count * slope * term.inverse_background


@jitable_inline
def _estimate_gain(terms: Array, component: np.int64) -> np.float32:
    """Return an optimistic estimate of the gain from adding ``component``."""
    gain = ZERO
    for term in terms:
        odds = INITIAL_PROPORTION * term.ratios[component] / term.mixed_ratio
        gain += term.weight * fast_log(ONE - INITIAL_PROPORTION / np.float32(2) + odds)
    return np.float32(gain)


@jitable
def _optimize_proportions(
    terms: Array, post: Record, component_count: np.int64 | int
) -> np.float32:
    """Run EM on the proportions (Eq. 2 and 3). Return the log ratio to the background."""
    for step in range(EM_STEP_COUNT + 1):
        total = ZERO
        for component in range(component_count):
            if step > 0:
                expected_count = np.float32(1e-9)
                for term in terms:
                    expected_count += term.weight * term.ratios[component] / term.mixed_ratio
                post.proportions[component] *= expected_count
            total += post.proportions[component]
        for component in range(component_count):
            post.proportions[component] /= total
        for term in terms:
            term.mixed_ratio = 0
            for component in range(component_count):
                term.mixed_ratio += post.proportions[component] * term.ratios[component]
        if component_count == 1:
            break
    likelihood = ZERO
    for term in terms:
        likelihood += term.weight * fast_log(term.mixed_ratio)
    return np.float32(likelihood)
