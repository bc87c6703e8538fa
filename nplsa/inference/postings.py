"""The inverted index. Each word lists a bounded number of topics, so that the time to find the
candidates for a post does not depend on the number of topics."""

import numpy as np

from nplsa.inference.rates import compute_log_prior
from nplsa.inference.tables import NO_TOPIC, POSTINGS_PER_WORD, ZERO_TOLERANCE, Record, Tables
from nplsa.inference.workspace import Workspace
from nplsa.jit.decorators import jitable, jitable_inline
from nplsa.jit.fast_math import coarse_log
from nplsa.jit.types import ONE, ZERO, Array, FloatScalar, IndexScalar

MIN_POSTED_COUNT = np.float32(0.5)
SIZE_BONUS = np.float32(0.57)
MAX_BONUS_SIZE = np.float32(30)
"""A posting's priority is its word's log frequency in the topic, plus ``SIZE_BONUS`` times the log
of the topic's size up to this."""
AGING_STEP = np.float32(0.013)
"""Subtracted from a word's priorities whenever another topic competes for a posting."""
AGE_WEIGHT = np.float32(0.6)
AGE_SCALE = np.float32(80)
"""A log prior that is ``age`` ticks old is lowered by ``AGE_WEIGHT * log(1 + age / AGE_SCALE)``."""
MIN_TERM_SCORE = np.float32(0.1)
EMPTY_LOG_RATE = np.float32(-1e9)


@jitable_inline
def update_prior(prior: Record, topic: Record, feed: Record, params: Record) -> None:
    """Refresh the shortlist's summary of ``topic``. An empty topic is never shortlisted."""
    if topic.post_count < ZERO_TOLERANCE:
        prior.log_rate = EMPTY_LOG_RATE
        return
    prior.log_rate = compute_log_prior(topic, feed, params)
    prior.updated_at = feed.time
    prior.size_bonus = SIZE_BONUS * coarse_log(min(topic.post_count, MAX_BONUS_SIZE))


@jitable_inline
def compute_priority(
    count: FloatScalar, topic: Record, prior: Record, params: Record
) -> np.float32:
    frequency = max(count - params.discount, np.float32(0.05)) / (topic.post_count + ONE)
    return np.float32(coarse_log(frequency) + prior.size_bonus)


@jitable_inline
def update_posting(
    postings: Array, word: IndexScalar, topic_index: IndexScalar, priority: FloatScalar
) -> None:
    """List ``topic_index`` for ``word``, unless all listed topics have a higher priority."""
    for index in range(POSTINGS_PER_WORD):
        posting = postings[word, index]
        if (posting.topic == topic_index) | (posting.topic == NO_TOPIC):
            posting.topic = topic_index
            posting.priority = priority
            return
    weakest = 0
    min_priority = np.float32(np.inf)
    for index in range(POSTINGS_PER_WORD):
        aged_priority = postings[word, index].priority - AGING_STEP
        postings[word, index].priority = aged_priority
        weakest = index if aged_priority < min_priority else weakest
        min_priority = min(min_priority, aged_priority)
    if priority > min_priority:
        postings[word, weakest].topic = topic_index
        postings[word, weakest].priority = priority


@jitable
def build_shortlist(
    tables: Tables,
    workspace: Workspace,
    term_count: int,
    max_size: int,
    prior_weight: FloatScalar,
    min_score: FloatScalar,
) -> int:
    """Fill ``workspace.shortlist`` with the topics that the terms' postings score highest.

    The score approximates the log-likelihood ratio plus ``prior_weight`` times the log prior.
    Return the number of topics, all of which score above ``min_score``.
    """
    feed = tables.feed[0]
    priors = tables.priors
    visited = workspace.visited
    visited_count = 0
    for term_index in range(term_count):
        term = workspace.terms[term_index]
        log_rarity = coarse_log(term.inverse_background / feed.mean_length)
        for index in range(POSTINGS_PER_WORD):
            posting = tables.postings[term.word, index]
            if posting.topic == NO_TOPIC:
                break
            prior = priors[posting.topic]
            visited[visited_count] = posting.topic
            visited_count += prior.score == 0
            log_lift = log_rarity + posting.priority - prior.size_bonus
            prior.score += term.weight * max(log_lift, MIN_TERM_SCORE) + np.float32(1e-6)

    shortlist = workspace.shortlist
    size = 0
    now = np.float32(feed.time)
    for visited_index in range(visited_count):
        topic_index = visited[visited_index]
        prior = priors[topic_index]
        age = max(now - prior.updated_at, ZERO)
        log_prior = prior.log_rate - AGE_WEIGHT * coarse_log(ONE + age / AGE_SCALE)
        score = prior.score + prior_weight * log_prior
        prior.score = 0
        if (score <= min_score) | (prior.log_rate == EMPTY_LOG_RATE):
            continue
        size = min(size + 1, max_size)
        rank = size - 1
        while rank > 0 and shortlist[rank - 1].score < score:
            shortlist[rank] = shortlist[rank - 1]
            rank -= 1
        shortlist[rank].topic = topic_index
        shortlist[rank].score = score
        if size == max_size:
            min_score = shortlist[size - 1].score
    return size
