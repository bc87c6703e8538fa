"""The tests that a candidate must pass to be published: it is not chance, chatter or one author."""

import math

import numpy as np

from nplsa.inference.embeddings import estimate_mean_cosine
from nplsa.inference.tables import ZERO_TOLERANCE, Record, Tables
from nplsa.inference.topics import ChangeKind, log_change
from nplsa.jit.decorators import jitable, jitable_inline, kernel
from nplsa.jit.types import BoolArray, IndexScalar, UInt32Array

CANDIDATE_REVIEW_GROWTH = 1.05
PUBLISHED_REVIEW_GROWTH = 1.25
"""A topic is tested again once its post count has grown by this factor."""
MIN_SHARED_COUNT = 1.01
"""A word with a lower count is in only one of the topic's posts."""


@kernel
def review_topics(tables: Tables, generic_mask: BoolArray, topic_indices: UInt32Array) -> None:
    for topic_index in topic_indices:
        review_topic(tables, generic_mask, topic_index)


@jitable
def review_topic(tables: Tables, generic_mask: BoolArray, topic_index: IndexScalar) -> None:
    """Publish a candidate that passes the tests, and mark a topic that generic words lead."""
    feed = tables.feed[0]
    params = tables.params[0]
    topic = tables.topics[topic_index]
    growth = PUBLISHED_REVIEW_GROWTH if topic.published else CANDIDATE_REVIEW_GROWTH
    if topic.post_count < max(params.min_support - ZERO_TOLERANCE, growth * topic.posts_at_review):
        return
    topic.posts_at_review = topic.post_count
    saving = 0.0
    generic_excess = 0.0
    for slot in range(topic.start, topic.start + topic.capacity):
        entry = tables.entries[slot]
        if entry.word_count > MIN_SHARED_COUNT:
            word = tables.words[entry.key - 1]
            elsewhere = max(word.frequency - entry.word_count, 0.0)
            elsewhere /= max(feed.token_mass - topic.mass, topic.mass)
            lead = max(entry.word_count / topic.mass - elsewhere, 0.0) ** 2
            generic_excess += lead if generic_mask[entry.key - 1] else -lead
            if not topic.published:
                saving += _compute_word_saving(word, entry.word_count, topic, feed)
    mean_cosine = estimate_mean_cosine(topic.post_count, topic.embedding_square)
    saving += params.embedding_saving * (topic.post_count - 1) * mean_cosine
    topic.generic = generic_excess > 0
    if topic.published:
        return
    is_significant = saving > _compute_membership_cost(topic, feed, params)
    topic.diffuse = not is_significant and topic.post_count >= params.min_diffuse_posts
    if is_significant and not topic.generic and not _has_few_authors(topic, feed, params):
        topic.published = True
        kind = ChangeKind.PUBLISHED.value
        log_change(tables.changes, feed, kind, topic_index, topic.id, topic.parent_id)


@jitable_inline
def _compute_word_saving(word: Record, count: float, topic: Record, feed: Record) -> float:
    """Return the nats that the topic saves in describing where a word falls, less its name.

    The saving is the log-likelihood ratio of the word's uses falling inside and outside the topic
    as they do, against falling anywhere.
    """
    uses = np.float64(max(word.frequency, count))
    inside = min(count, topic.post_count * max(uses / max(word.post_frequency, 1), 1))
    expected = uses * min(topic.mass / feed.token_mass, 1)
    if inside <= expected:
        return 0.0
    outside = uses - inside
    saving = inside * math.log(inside / expected)
    saving += outside * math.log((outside + 1e-9) / (uses - expected + 1e-9))
    return float(max(saving - math.log(feed.token_mass / uses) + 1, 0.0))


@jitable_inline
def _compute_membership_cost(topic: Record, feed: Record, params: Record) -> float:
    """Return the nats needed to list the topic's posts among those since its first, and a margin.

    Posts that were selected for sharing one word save only what they cost. So a topic needs words
    that occur together, or a word that is new.
    """
    population = max(min(feed.post_count - topic.first_post, feed.post_mass), topic.post_count)
    list_cost = topic.post_count * math.log(population / topic.post_count)
    return float(list_cost + params.search_weight * math.log(max(feed.post_mass, 1.0)))


@jitable_inline
def _has_few_authors(topic: Record, feed: Record, params: Record) -> bool:
    bits = topic.author_bits
    author_count = 0
    while bits:
        bits &= bits - np.uint64(1)
        author_count += 1
    return bool(author_count < params.min_authors and feed.author_count >= params.min_feed_authors)
