"""Fold-in: find the topics that explain a post, and test them against a new topic (Eq. 6).

With ``score(k)`` the log-likelihood ratio of topic k to the background plus its log prior, and
``score(new)`` the log prior of a new topic,

    Δ(d,Θ) = Δ(d,{bg}) - (max_k score(k) - score(new)),

and the post spawns a topic if ``Δ(d,Θ) > ε * Δ(d,{bg})``. The prior of a topic is its share of
the feed, so a rare topic needs more shared words than a common one.
"""

import numpy as np

from nplsa.inference.background import Background, estimate_background, weigh_word
from nplsa.inference.embeddings import score_embedding, shortlist_nearest_topics
from nplsa.inference.mixture_em import compute_smoothing, divide_tokens, grow_mixture
from nplsa.inference.postings import build_shortlist
from nplsa.inference.rates import compute_log_prior
from nplsa.inference.tables import NO_TOPIC, ZERO_TOLERANCE, Record, Tables
from nplsa.inference.window import Window
from nplsa.inference.word_counts import count_pairs, get_count
from nplsa.inference.workspace import MAX_SHORTLIST_SIZE, Workspace
from nplsa.jit.decorators import jitable, jitable_inline
from nplsa.jit.fast_math import fast_exp, fast_log
from nplsa.jit.types import ONE, ZERO, Array, FloatScalar, IndexScalar

MIN_SHORTLIST_SIZE = 4
WORDS_PER_CANDIDATE = 20
SHORTLIST_MARGIN = np.float32(1.7)
"""The nats by which a topic's approximate score may be below that of a new topic."""
REFERENCE_OVERLAP = np.float32(0.01)
NO_SCORE = np.float32(-1e9)
COHERENCE_PRIOR = np.float32(7)
"""The number of shared word pairs that every topic starts with."""
MIN_LIFETIME = 1000.0
"""Added to a topic's lifetime in ticks when its past rate is estimated."""


@jitable
def fold_in(
    tables: Tables, window: Window, workspace: Workspace, row: int, present_topic: IndexScalar
) -> tuple[np.float32, np.float32]:
    """Write the best mixture of the post in ``row``, which must not be in the counts.

    ``present_topic`` is always considered. The post's main topic is ``NO_TOPIC`` if it should spawn
    one. Return the best score and ``Δ(d,Θ) / Δ(d,{bg})``.
    """
    feed = tables.feed[0]
    params = tables.params[0]
    post = window.posts[row]
    background = estimate_background(feed, params, assume_unseen=True)
    terms = workspace.terms[: post.length]
    length, total_weight, divergence = _weigh_terms(
        tables.words, window.tokens[post.start :], terms, background, params
    )
    new_topic_score = _score_new_topic(feed, params)
    novelty_factor = fast_exp(params.absence_novelty_power * fast_log(feed.novelty))
    absence_weight = params.absence_weight * novelty_factor
    threshold = new_topic_score + (ONE - feed.epsilon) * divergence

    max_size = min(MIN_SHORTLIST_SIZE + int(length / WORDS_PER_CANDIDATE), MAX_SHORTLIST_SIZE)
    min_score = new_topic_score - SHORTLIST_MARGIN
    size = build_shortlist(tables, workspace, len(terms), max_size, ONE, min_score)
    shortlist = workspace.shortlist
    is_listed = present_topic == NO_TOPIC
    for rank in range(size):
        is_listed |= shortlist[rank].topic == present_topic
    if not is_listed and tables.topics[present_topic].post_count >= ZERO_TOLERANCE:
        shortlist[size].topic = present_topic
        size += 1
    if len(workspace.frequent_topics):
        size = shortlist_nearest_topics(tables, workspace, window.embeddings, row, size)

    best_rank = 0
    best_score = NO_SCORE
    second_score = NO_SCORE
    strong_count = 0
    for rank in range(size):
        candidate = shortlist[rank]
        topic = tables.topics[candidate.topic]
        score, candidate.score = _score_words(
            tables.entries, topic, params, terms, total_weight, absence_weight, background
        )
        score *= params.word_weight
        score += _score_timing(topic, feed, params)
        score += score_embedding(tables, candidate.topic, window.embeddings, row)
        strong_count += candidate.score > params.component_penalty
        second_score = max(second_score, min(score, best_score))
        if score > best_score:
            best_rank = rank
            best_score = score

    post.component_count = 1
    post.proportions[0] = 1
    post.topics[0] = shortlist[best_rank].topic
    post.margin = best_score - second_score
    if strong_count > (shortlist[best_rank].score > params.component_penalty):
        shortlist[best_rank].topic = NO_TOPIC
        best_score += grow_mixture(tables, workspace, post, length, size)
    post.excess = best_score - threshold
    post.margin = min(post.margin, post.excess) if post.excess >= 0 else -post.excess
    if post.excess < 0:
        post.component_count = 1
        post.proportions[0] = 1
        post.topics[0] = NO_TOPIC
    elif post.component_count > 1:
        divide_tokens(terms, post, window.tokens)
    explained = (best_score - new_topic_score) / max(divergence, ONE)
    return best_score, np.float32(ONE - min(max(explained, ZERO), ONE))


@jitable_inline
def _weigh_terms(
    words: Array, tokens: Array, terms: Array, background: Background, params: Record
) -> tuple[np.float32, np.float32, np.float32]:
    """Fill ``terms``. Return the post's length, the sum of its weights, and ``Δ(d,{bg})``."""
    length = ZERO
    total_weight = ZERO
    divergence = ZERO
    for index in range(len(terms)):
        token = tokens[index]
        term = terms[index]
        inverse_background, weight = weigh_word(words[token.word], background, params)
        term.word = token.word
        term.word_count = token.word_count
        term.weight = weight * token.word_count
        term.inverse_background = inverse_background
        length += token.word_count
        total_weight += term.weight
        divergence += term.weight * fast_log(token.word_count * inverse_background)
    return length, total_weight, np.float32(divergence - total_weight * fast_log(length))


@jitable_inline
def _score_new_topic(feed: Record, params: Record) -> np.float32:
    """Return the log prior of a new topic: high in chatter, and low in a feed on one subject."""
    log_overlap = fast_log(ONE + feed.word_overlap / REFERENCE_OVERLAP)
    return np.float32(
        params.spawn_score
        + params.novelty_weight * fast_log(feed.novelty)
        - params.subject_weight * log_overlap
    )


@jitable_inline
def _score_words(
    entries: Array,
    topic: Record,
    params: Record,
    terms: Array,
    total_weight: FloatScalar,
    absence_weight: FloatScalar,
    background: Background,
) -> tuple[np.float32, np.float32]:
    """Return the log-likelihood ratio of ``topic``, and the part of it from shared words."""
    backoff, slope = compute_smoothing(topic, params)
    lift_scale = slope / backoff
    log_lift = ZERO
    present_pairs = ZERO
    for term in terms:
        count = get_count(entries, topic, term.word)
        lift = max(count - params.discount, ZERO) * lift_scale * term.inverse_background
        log_lift += term.weight * fast_log(ONE + lift)
        present_pairs += count_pairs(count)
    size = topic.post_count + params.absence_prior
    pair_scale = ONE / (size * size * background.length_ratio)
    absence = max(topic.pair_count - present_pairs, ZERO) * pair_scale
    coherence = (max(topic.pair_count, ZERO) + COHERENCE_PRIOR) * pair_scale
    score = (
        log_lift
        + params.backoff_weight * total_weight * fast_log(backoff)
        - absence_weight * absence
        + params.coherence_weight * fast_log(min(coherence / params.min_coherence, ONE))
    )
    return np.float32(score), np.float32(log_lift)


@jitable_inline
def _score_timing(topic: Record, feed: Record, params: Record) -> np.float32:
    """Return the log prior, less a penalty for a topic that has fallen silent.

    The penalty makes a new story that resembles an old one start its own topic.
    """
    past_rate = max(topic.post_count - ONE, ZERO) / (
        topic.updated_at - topic.created_at + MIN_LIFETIME
    )
    missed_posts = np.float32(max(feed.time - topic.updated_at, 0.0) * past_rate)
    penalty = params.dormancy_weight * fast_log(ONE + missed_posts / params.dormancy_posts)
    return np.float32(compute_log_prior(topic, feed, params) - penalty)
