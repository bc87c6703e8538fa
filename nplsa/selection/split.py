"""Splitting a topic that holds two stories, one after the other or side by side.

Only posts in the window move. The counts of earlier posts stay with the topic and its id.
"""

import math
from typing import NamedTuple

import numpy as np

from nplsa.inference.background import Background, estimate_background, weigh_word
from nplsa.inference.embeddings import multiply_rows, score_mean_distance
from nplsa.inference.rates import compute_decay, estimate_rate
from nplsa.inference.significance import MIN_SHARED_COUNT
from nplsa.inference.tables import NO_ID, Record, Tables, define_record
from nplsa.inference.topics import create_topic
from nplsa.inference.window import Window
from nplsa.inference.word_counts import find_slot
from nplsa.jit.decorators import jitable, jitable_inline, kernel
from nplsa.jit.types import ONE, ZERO, Array, Float32Array, Int64Array, UInt32Array
from nplsa.selection.similarity import (
    Timing,
    compute_cutoff,
    compute_kl_weight,
    compute_merge_threshold,
)

MIN_SPIKE_POSTS = 9
SPIKE_SCALE_INDEX = 2
"""The rate scale that gives a topic's usual number of posts."""
CHECK_GROWTH = 0.25
"""A topic is checked again once this fraction of its posts in the window is new."""
MIN_PART_FRACTION = 0.05
TWO_MEANS_STEP_COUNT = 3
MIN_SQUARE = np.float32(1e-9)
REST = 2
"""Parts 0 and 1 are sets of posts in the window; this part is the rest of the topic."""

FEATURE = define_record(
    inverse_background="f4",
    weight="f4",
    total_count="f4",
    counts=("f4", 3),
    vector=("f4", 3),  # each part's term vector, of unit length
)


class SplitWorkspace(NamedTuple):
    """One topic's shared words, numbered from 1. Feature 0 stands for all others."""

    features: Array
    """``FEATURE``, shape (max_capacity + 1,)."""
    slot_features: UInt32Array
    """By slot of the topic's hash table."""
    token_features: UInt32Array
    """By token of the window."""
    parts: UInt32Array
    """By row of the window."""
    embedding_sums: Float32Array
    """Of parts 0 and 1, shape (2, dimension_count)."""

    @classmethod
    def allocate(cls, tables: Tables, window: Window) -> "SplitWorkspace":
        capacity = tables.feed[0]["max_capacity"] + 1
        return cls(
            features=np.empty(capacity, FEATURE),
            slot_features=np.empty(capacity, np.uint32),
            token_features=np.empty(len(window.tokens), np.uint32),
            parts=np.empty(len(window.posts), np.uint32),
            embedding_sums=np.empty((2, window.embeddings.shape[1]), np.float32),
        )


@kernel
def plan_splits(
    tables: Tables,
    window: Window,
    workspace: SplitWorkspace,
    grouped_rows: Int64Array,
    first_new_row: int,
    force: bool,
) -> None:
    """Create a topic for each split, and make it the ``target`` of the posts that leave.

    Args:
        grouped_rows: Rows of the window, ordered by main topic and then by row.
        first_new_row: The first row that has arrived since the last refresh.
        force: Whether to check topics that have not grown.
    """
    feed = tables.feed[0]
    params = tables.params[0]
    background = estimate_background(feed, params, assume_unseen=False)
    end = 0
    while end < len(grouped_rows):
        start = end
        topic_index = window.posts[grouped_rows[start]].topics[0]
        new_count = 0
        while end < len(grouped_rows) and window.posts[grouped_rows[end]].topics[0] == topic_index:
            new_count += grouped_rows[end] >= first_new_row
            end += 1
        if end - start < MIN_SPIKE_POSTS or not (new_count or force):
            continue
        topic = tables.topics[topic_index]
        rows = grouped_rows[start:end]
        new_rows = grouped_rows[end - new_count : end]
        has_spike = not force and _has_spike(topic, window, new_rows, first_new_row, feed, params)
        has_grown = topic.post_count >= topic.posts_at_split_check + CHECK_GROWTH * len(rows)
        past_count = max(topic.post_count - len(rows), 0.0)
        min_size = max(params.min_support + math.sqrt(past_count), MIN_PART_FRACTION * len(rows))
        can_divide = (has_grown or force) and len(rows) >= 2 * min_size
        if topic.pinned or not (has_spike or can_divide):
            continue

        features = _collect_features(tables, window, workspace, topic, rows, background)
        leaving_part = -1
        if has_spike:
            for row in rows:
                workspace.parts[row] = 0 if row >= first_new_row else REST
            _compute_vectors(window, workspace, features, topic, rows, feed, ZERO)
            if _compute_cosine(features, 0, REST) < params.drift_similarity:
                leaving_part = 0
        if leaving_part < 0 and can_divide:
            topic.posts_at_split_check = topic.post_count
            if _run_two_means(window, workspace, features, topic, rows, feed, params, min_size):
                leaving_part = _test_division(
                    window, workspace, features, topic, rows, feed, params
                )
        if leaving_part >= 0:
            child_index = create_topic(tables.topics, feed, window.posts[rows[-1]])
            tables.topics[child_index].parent_id = topic.id if topic.published else NO_ID
            for row in rows:
                window.posts[row].margin = 0
                if workspace.parts[row] == leaving_part:
                    window.posts[row].target = child_index


@jitable_inline
def _has_spike(
    topic: Record,
    window: Window,
    new_rows: Int64Array,
    first_new_row: int,
    feed: Record,
    params: Record,
) -> bool:
    """Return whether a topic with a past has received far more posts than its rate predicts."""
    if len(new_rows) < MIN_SPIKE_POSTS or topic.post_count - len(new_rows) < params.min_support:
        return False
    scale = params.rate_scale * params.rate_scale_step**SPIKE_SCALE_INDEX
    past_count = topic.rates[SPIKE_SCALE_INDEX] * compute_decay(feed.time - topic.updated_at, scale)
    for row in new_rows:
        past_count -= compute_decay(feed.time - window.posts[row].time, scale)
    period = feed.post_count - window.posts[first_new_row].number
    usual_count = past_count * period / feed.rates[SPIKE_SCALE_INDEX]
    return bool(len(new_rows) >= params.spike_ratio * usual_count)


@jitable_inline
def _collect_features(
    tables: Tables,
    window: Window,
    workspace: SplitWorkspace,
    topic: Record,
    rows: Int64Array,
    background: Background,
) -> Array:
    """Number the words that the topic's posts share, and return their features."""
    params = tables.params[0]
    feature_count = 1
    for slot in range(topic.capacity):
        entry = tables.entries[topic.start + slot]
        workspace.slot_features[slot] = 0
        if entry.word_count > MIN_SHARED_COUNT:
            feature = workspace.features[feature_count]
            word = tables.words[entry.key - 1]
            feature.inverse_background, feature.weight = weigh_word(word, background, params)
            feature.total_count = entry.word_count
            workspace.slot_features[slot] = feature_count
            feature_count += 1
    other_words = workspace.features[0]
    other_words.inverse_background = 1
    other_words.weight = 0
    other_words.total_count = 0
    for row in rows:
        post = window.posts[row]
        for index in range(post.start, post.start + post.length):
            slot = find_slot(tables.entries, topic, window.tokens[index].word) - topic.start
            workspace.token_features[index] = workspace.slot_features[slot]
    return workspace.features[:feature_count]


@jitable
def _compute_vectors(
    window: Window,
    workspace: SplitWorkspace,
    features: Array,
    topic: Record,
    rows: Int64Array,
    feed: Record,
    min_count: np.float32,
) -> None:
    """Compute the term vector of each part, from its counts above ``min_count``."""
    for feature in features:
        feature.counts[0] = 0
        feature.counts[1] = 0
    for row in rows:
        post = window.posts[row]
        part = workspace.parts[row]
        for index in range(post.start, post.start + post.length * (part != REST)):
            token = window.tokens[index]
            count = token.word_count if post.component_count == 1 else token.component_counts[0]
            features[workspace.token_features[index]].counts[part] += count * post.weight
    for feature in features:
        feature.counts[REST] = feature.total_count - feature.counts[0] - feature.counts[1]
    rest_mass = topic.mass
    for part in range(REST + 1):
        mass = rest_mass
        if part != REST:
            mass = ZERO
            for feature in features:
                mass += feature.counts[part]
            rest_mass -= mass
        mass = max(mass, ONE)
        cutoff = min_count if min_count else compute_cutoff(mass, feed)
        square = np.float32(1e-12)
        for feature in features:
            count = feature.counts[part] * (feature.counts[part] > cutoff)
            value = compute_kl_weight(count, mass, feature.inverse_background, feature.weight)
            feature.vector[part] = value
            square += value * value
        scale = ONE / np.sqrt(square)
        for feature in features:
            feature.vector[part] *= scale


@jitable
def _sum_embeddings(
    window: Window, workspace: SplitWorkspace, rows: Int64Array
) -> tuple[np.float32, np.float32]:
    """Fill ``workspace.embedding_sums`` from ``rows``, and return the sums' squared norms."""
    sums = workspace.embedding_sums
    for dimension in range(sums.shape[1]):
        sums[0, dimension] = 0
        sums[1, dimension] = 0
    for row in rows:
        part = workspace.parts[row]
        for dimension in range(sums.shape[1]):
            sums[part, dimension] += window.embeddings[row, dimension]
    return multiply_rows(sums, 0, sums, 0), multiply_rows(sums, 1, sums, 1)


@jitable_inline
def _score_embedding_distance(
    window: Window, workspace: SplitWorkspace, rows: Int64Array, params: Record
) -> float:
    first_square, second_square = _sum_embeddings(window, workspace, rows)
    second_count = 0.0
    for row in rows:
        second_count += workspace.parts[row]
    return score_mean_distance(
        first_count=len(rows) - second_count,
        first_square=float(first_square),
        second_count=second_count,
        second_square=float(second_square),
        product=float(multiply_rows(workspace.embedding_sums, 0, workspace.embedding_sums, 1)),
        params=params,
    )


@jitable_inline
def _compute_cosine(features: Array, first_part: int, second_part: int) -> np.float32:
    cosine = np.float32(1e-9)
    for feature in features:
        cosine += feature.vector[first_part] * feature.vector[second_part]
    return cosine


@jitable_inline
def _run_two_means(
    window: Window,
    workspace: SplitWorkspace,
    features: Array,
    topic: Record,
    rows: Int64Array,
    feed: Record,
    params: Record,
    min_size: float,
) -> bool:
    """Divide ``rows`` in two, starting from the posts with and without a distinctive word.

    Return whether both parts have ``min_size`` posts.
    """
    min_count = np.float32(MIN_SHARED_COUNT)
    for row in rows:
        workspace.parts[row] = 0
    _compute_vectors(window, workspace, features, topic, rows, feed, min_count)
    for feature in features:
        feature.counts[1] = 0
    for row in rows:
        post = window.posts[row]
        for index in range(post.start, post.start + post.length):
            features[workspace.token_features[index]].counts[1] += 1
    seed = 0
    for index in range(1, len(features)):
        can_divide = features[index].counts[1] <= len(rows) - min_size
        if can_divide and features[index].vector[0] > features[seed].vector[0]:
            seed = index
    for index in range(len(features)):
        features[index].vector[0] = index == seed
    sums = workspace.embedding_sums
    _sum_embeddings(window, workspace, rows[:0])
    first_scale = ZERO
    second_scale = ZERO
    second_size = 0
    for step in range(TWO_MEANS_STEP_COUNT + 1):
        changed_count = 0
        second_size = 0
        for row in rows:
            post = window.posts[row]
            margin = ZERO
            for index in range(post.start, post.start + post.length):
                feature = features[workspace.token_features[index]]
                margin += window.tokens[index].word_count * (feature.vector[1] - feature.vector[0])
            margin += second_scale * multiply_rows(sums, 1, window.embeddings, row)
            margin -= first_scale * multiply_rows(sums, 0, window.embeddings, row)
            changed_count += workspace.parts[row] != (margin >= 0)
            workspace.parts[row] = margin >= 0
            second_size += int(margin >= 0)
        if not changed_count or step == TWO_MEANS_STEP_COUNT:
            break
        first_square, second_square = _sum_embeddings(window, workspace, rows)
        first_scale = params.split_embedding_weight / np.sqrt(first_square + MIN_SQUARE)
        second_scale = params.split_embedding_weight / np.sqrt(second_square + MIN_SQUARE)
        _compute_vectors(window, workspace, features, topic, rows, feed, min_count)
    return bool(seed > 0 and min(second_size, len(rows) - second_size) >= min_size)


@jitable_inline
def _test_division(
    window: Window,
    workspace: SplitWorkspace,
    features: Array,
    topic: Record,
    rows: Int64Array,
    feed: Record,
    params: Record,
) -> int:
    """Return the part that is less like the topic's past if the parts differ, or else -1."""
    _compute_vectors(window, workspace, features, topic, rows, feed, ZERO)
    if topic.post_count - len(rows) >= params.min_support:
        leaving_part = int(_compute_cosine(features, 1, REST) < _compute_cosine(features, 0, REST))
    else:
        early_excess = 0
        for row in rows[: len(rows) // 2]:
            early_excess += 1 if workspace.parts[row] else -1
        leaving_part = int(early_excess < 0)
    count = 0.0
    time_sum = 0.0
    time_square_sum = 0.0
    for row in rows:
        if workspace.parts[row] == leaving_part:
            post = window.posts[row]
            weight = post.weight * post.proportions[0]
            count += weight
            time_sum += weight * post.time
            time_square_sum += weight * post.time**2
    if min(count, topic.post_count - count) < 1:
        return -1
    leaving = Timing(count, time_sum, time_square_sum)
    staying = Timing(
        topic.post_count - count, topic.time_sum - time_sum, topic.time_square_sum - time_square_sum
    )
    rate = float(estimate_rate(topic, feed, params)) * max(len(rows) - count, 1.0) / len(rows)
    threshold = compute_merge_threshold(leaving, staying, topic.diffuse, rate, feed, params)
    threshold -= _score_embedding_distance(window, workspace, rows, params)
    cosine = _compute_cosine(features, 0, 1) + params.word_cosine_offset
    is_different = math.log(cosine) < threshold - params.split_margin
    return leaving_part if is_different else -1
