"""The sequential E-step: fold posts in one after another, and count each before the next."""

import numpy as np

from nplsa.inference.fold_in import fold_in
from nplsa.inference.rates import advance_feed
from nplsa.inference.significance import review_topic
from nplsa.inference.tables import MAX_COMPONENTS, NO_TOPIC, ZERO_TOLERANCE, Record, Tables
from nplsa.inference.topics import count_post, create_topic, redirect_topic
from nplsa.inference.window import Window
from nplsa.inference.word_counts import MIN_CAPACITY
from nplsa.inference.workspace import Workspace
from nplsa.jit.decorators import jitable_inline, kernel
from nplsa.jit.fast_math import fast_exp
from nplsa.jit.types import ONE, Array, BoolArray, FloatScalar, Int64Array

LENGTH_AVERAGE_POSTS = 1000
NOVELTY_AVERAGE_POSTS = 1700
NOVELTY_PRIOR_POSTS = 20
NOVELTY_WIDTH = np.float32(2)
"""The nats over which a post goes from novel to explained."""


@kernel
def run_e_step(
    tables: Tables,
    window: Window,
    workspace: Workspace,
    rows: Int64Array,
    generic_mask: BoolArray,
    learn: bool,
) -> int:
    """Assign the posts in ``rows`` of the window to topics.

    A post that is already counted is removed while it is folded in. A post with a ``target`` moves
    there without a search. Without ``learn``, only the window changes.

    Args:
        tables: Must have capacity for one new topic for each row.
        generic_mask: Shape (word_count,).

    Returns:
        The number of rows done, which is less than all if ``tables.entries`` must grow.
    """
    feed = tables.feed[0]
    params = tables.params[0]
    topics = tables.topics
    for position in range(len(rows)):
        row = rows[position]
        post = window.posts[row]
        is_new = post.component_count == 0
        old_topic = np.uint32(NO_TOPIC)
        if learn:
            spare_entries = count_spare_entries(feed.max_capacity, post.length)
            if feed.entry_count + spare_entries > len(tables.entries):
                return position
            if is_new:
                _observe_post(tables.words, window.tokens, feed, params, post)
            else:
                count_post(tables, window, row, -ONE)
                old_topic = post.topics[0]
        is_emptied = not is_new and topics[old_topic].post_count < ZERO_TOLERANCE

        if post.target != NO_TOPIC:
            post.topics[0] = post.target
            post.target = NO_TOPIC
            if is_new:
                post.component_count = 1
                post.proportions[0] = 1
        else:
            score, divergence_ratio = fold_in(tables, window, workspace, row, old_topic)
            if not learn:
                post.divergence_ratio = divergence_ratio
                continue
            if is_new:
                post.divergence_ratio = divergence_ratio
                _update_novelty(feed, params, score)
            else:
                post.margin = np.inf
        if post.topics[0] == NO_TOPIC:
            post.topics[0] = old_topic if is_emptied else create_topic(topics, feed, post)
        count_post(tables, window, row, ONE)
        if is_emptied and topics[old_topic].post_count < ZERO_TOLERANCE:
            redirect_topic(topics, tables.changes, feed, old_topic, post.topics[0])
        review_topic(tables, generic_mask, post.topics[0])
    return len(rows)


@jitable_inline
def count_spare_entries(max_capacity: int, post_length: int) -> int:
    """Return the most entries that removing and adding one post can allocate."""
    return int(2 * MAX_COMPONENTS * (4 * (max_capacity + post_length) + MIN_CAPACITY))


@jitable_inline
def _observe_post(words: Array, tokens: Array, feed: Record, params: Record, post: Record) -> None:
    """Add a new post to the statistics of the whole feed."""
    advance_feed(feed, params, post.time)
    length = 0.0
    overlap = 0.0
    for index in range(post.start, post.start + post.length):
        token = tokens[index]
        word = words[token.word]
        feed.seen_word_count += word.frequency == 0
        overlap += word.post_frequency
        word.frequency += token.word_count * post.weight
        word.post_frequency += post.weight
        length += token.word_count
    feed.post_count += 1
    feed.post_mass += post.weight
    feed.token_mass += length * post.weight
    step = 1 / min(feed.post_count, LENGTH_AVERAGE_POSTS)
    feed.mean_length += (length - feed.mean_length) * step
    feed.word_overlap += (overlap / (post.length * feed.post_mass) - feed.word_overlap) * step
    feed.author_count = post.author_count


@jitable_inline
def _update_novelty(feed: Record, params: Record, score: FloatScalar) -> None:
    """Update the fraction of posts that no topic explains.

    It is measured at a fixed score, not at the spawn threshold, which depends on it: that feedback
    would drive a feed either into one topic or into none.
    """
    exponent = min(max((score - params.novelty_score) / NOVELTY_WIDTH, -30), 30)
    novelty = ONE / (ONE + fast_exp(exponent))
    step = 1 / min(feed.post_count + NOVELTY_PRIOR_POSTS, NOVELTY_AVERAGE_POSTS)
    feed.novelty = max(feed.novelty + (novelty - feed.novelty) * step, params.min_novelty)
