"""Changes to topics: creation, the M-step for one post (Eq. 4), and redirection after a merge."""

from enum import IntEnum

import numpy as np

from nplsa.inference.postings import (
    MIN_POSTED_COUNT,
    compute_priority,
    update_posting,
    update_prior,
)
from nplsa.inference.rates import add_rate
from nplsa.inference.tables import NO_ID, NO_TOPIC, RATE_SCALE_COUNT, Record, Tables
from nplsa.inference.window import Window
from nplsa.inference.word_counts import add_count, reserve_entries
from nplsa.jit.decorators import jitable, jitable_inline
from nplsa.jit.types import ZERO, Array, Float32Array, FloatScalar, IndexScalar


class ChangeKind(IntEnum):
    PUBLISHED = 0
    MERGED = 1
    REMOVED = 2


@jitable_inline
def resolve_topic(topics: Array, topic_index: IndexScalar) -> np.uint32:
    """Return the topic that ``topic_index`` has merged into, or else itself."""
    resolved = np.uint32(topic_index)
    while topics[resolved].successor != NO_TOPIC:
        resolved = topics[resolved].successor
    return resolved


@jitable_inline
def create_topic(topics: Array, feed: Record, post: Record) -> np.uint32:
    """Append an empty topic that begins with ``post``, and return its index."""
    topic = topics[feed.topic_count]
    topic.id = feed.next_id
    topic.parent_id = NO_ID
    topic.first_post = post.number
    topic.created_at = post.time
    topic.updated_at = post.time
    feed.next_id += 1
    feed.topic_count += 1
    return np.uint32(feed.topic_count - 1)


@jitable
def count_post(tables: Tables, window: Window, row: int, sign: FloatScalar) -> None:
    """Add the post in ``row`` to its topics if ``sign`` is 1, or remove it if ``sign`` is -1."""
    feed = tables.feed[0]
    params = tables.params[0]
    post = window.posts[row]
    weight = np.float32(sign) * post.weight
    for component in range(post.component_count):
        topic_index = resolve_topic(tables.topics, post.topics[component])
        post.topics[component] = topic_index
        topic = tables.topics[topic_index]
        prior = tables.priors[topic_index]
        post_count = weight * post.proportions[component]
        _count_arrival(topic, post, params, post_count)
        update_prior(prior, topic, feed, params)
        add_embedding(tables.embeddings, topic_index, topic, window.embeddings, row, post_count)
        reserve_entries(tables.entries, feed, topic, int(post.length))
        for index in range(post.start, post.start + post.length):
            token = window.tokens[index]
            change = token.word_count
            if post.component_count > 1:
                change = token.component_counts[component]
            if change == 0:
                continue
            count = add_count(
                tables.entries, tables.words, feed, params, topic, token.word, weight * change
            )
            if sign > 0 and count >= MIN_POSTED_COUNT:
                priority = compute_priority(count, topic, prior, params)
                update_posting(tables.postings, token.word, topic_index, priority)


@jitable_inline
def _count_arrival(topic: Record, post: Record, params: Record, post_count: FloatScalar) -> None:
    topic.post_count = max(topic.post_count + post_count, ZERO)
    topic.time_sum += post_count * post.time
    topic.time_square_sum += post_count * post.time * post.time
    for index in range(RATE_SCALE_COUNT):
        add_rate(topic, params, index, post.time, post_count)
    topic.updated_at = max(topic.updated_at, post.time)
    topic.created_at = min(topic.created_at, post.time)
    topic.first_post = min(topic.first_post, post.number)
    # A post without an author counts as a different author's.
    author = post.author >> np.uint64(20) if post.author else np.uint64(post.number)
    topic.author_bits |= np.uint64(1) << (author & np.uint64(63))


@jitable_inline
def add_embedding(
    sums: Float32Array,
    topic_index: IndexScalar,
    topic: Record,
    vectors: Float32Array,
    row: IndexScalar,
    weight: FloatScalar,
) -> None:
    """Add ``weight * vectors[row]`` to the embedding sum of ``topic``."""
    square = ZERO
    for dimension in range(sums.shape[1]):
        sums[topic_index, dimension] += weight * vectors[row, dimension]
        square += sums[topic_index, dimension] * sums[topic_index, dimension]
    topic.embedding_square = square


@jitable
def redirect_topic(
    topics: Array,
    changes: Array,
    feed: Record,
    source_index: IndexScalar,
    target_index: IndexScalar,
) -> None:
    """Make an empty topic lead to another. A published id survives that of a candidate."""
    source = topics[source_index]
    target = topics[target_index]
    if source.published and not target.published:
        source.id, target.id = target.id, source.id
        target.parent_id = source.parent_id
        target.published = True
        target.diffuse = False
        source.published = False
    source.successor = target_index
    target.pinned |= source.pinned
    log_change(changes, feed, ChangeKind.MERGED.value, target_index, source.id, target.id)


@jitable_inline
def log_change(
    changes: Array, feed: Record, kind: int, topic_index: IndexScalar, topic_id: int, other_id: int
) -> None:
    change = changes[feed.change_count]
    change.kind = kind
    change.topic = topic_index
    change.topic_id = topic_id
    change.other_id = other_id
    feed.change_count += 1
