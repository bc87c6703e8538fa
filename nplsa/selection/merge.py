"""Merging: each topic that has grown is compared with the topics that its leading words list."""

import math

import numpy as np

from nplsa.inference.background import Background, estimate_background, weigh_word
from nplsa.inference.embeddings import multiply_rows, score_mean_distance, shortlist_nearest_topics
from nplsa.inference.postings import (
    MIN_POSTED_COUNT,
    build_shortlist,
    compute_priority,
    update_posting,
    update_prior,
)
from nplsa.inference.rates import add_rate, estimate_rate
from nplsa.inference.significance import MIN_SHARED_COUNT
from nplsa.inference.tables import RATE_SCALE_COUNT, Record, Tables, define_record
from nplsa.inference.topics import add_embedding, redirect_topic, resolve_topic
from nplsa.inference.word_counts import add_count, get_count, reserve_entries
from nplsa.inference.workspace import Workspace
from nplsa.jit.decorators import jitable, jitable_inline, kernel
from nplsa.jit.types import ONE, ZERO, Array, IndexScalar, UInt32Array
from nplsa.selection.similarity import (
    compute_cutoff,
    compute_kl_weight,
    compute_merge_threshold,
    get_timing,
)

MIN_POST_COUNT = 2.5
CHECK_GROWTH = 1.1
"""A topic is compared again, and its norm recomputed, once it has grown by this factor."""
MAX_NORM_AGE = 10_000
QUERY_WORD_COUNT = 12
NEIGHBOR_COUNT = 4

MERGE = define_record(source="u4", target="u4", score="f4")


def resolve_main_topics(topics: Array, posts: Array) -> UInt32Array:
    """Redirect the main topic of each of ``posts`` past any merges, and return these topics."""
    main_topics = np.empty(len(posts), np.uint32)
    _resolve_main_topics(topics, posts, main_topics)
    return main_topics


@kernel
def _resolve_main_topics(topics: Array, posts: Array, main_topics: UInt32Array) -> None:
    for row in range(len(posts)):
        main_topics[row] = resolve_topic(topics, posts[row].topics[0])
        posts[row].topics[0] = main_topics[row]


@kernel
def find_merges(
    tables: Tables, workspace: Workspace, topic_indices: UInt32Array, merges: Array
) -> int:
    """Write each topic's best merge, if it has one, to ``merges``, and return their number.

    ``topic_indices`` may repeat. The topic with less mass is a merge's source, and its score is the
    log cosine minus the threshold.
    """
    background = estimate_background(tables.feed[0], tables.params[0], assume_unseen=False)
    merge_count = 0
    for topic_index in topic_indices:
        topic = tables.topics[topic_index]
        if topic.post_count < max(MIN_POST_COUNT, CHECK_GROWTH * topic.posts_at_merge_check):
            continue
        topic.posts_at_merge_check = topic.post_count
        term_count = _select_leading_terms(tables, workspace.terms, topic, background)
        size = build_shortlist(tables, workspace, term_count, NEIGHBOR_COUNT, ZERO, ZERO)
        if len(workspace.frequent_topics):
            size = shortlist_nearest_topics(tables, workspace, tables.embeddings, topic_index, size)
        merge = merges[merge_count]
        merge.score = 0
        for rank in range(size):
            source = workspace.shortlist[rank].topic
            target = topic_index
            if tables.topics[source].mass >= topic.mass:
                source, target = target, source
            if source != target:
                score = _score_merge(tables, source, target, background)
                if score > merge.score:
                    merge.source = source
                    merge.target = target
                    merge.score = score
        merge_count += merge.score > 0
    return merge_count


def select_merges(merges: Array) -> Array:
    """Return the best merges in which no topic is both a source and a target.

    Chains of merges would join everything into one topic.
    """
    order = np.argsort(-merges["score"], kind="stable")
    sources: set[int] = set()
    targets: set[int] = set()
    selected = []
    for row, (source, target, _) in zip(order.tolist(), merges[order].tolist(), strict=True):
        if source not in sources and source not in targets and target not in sources:
            sources.add(source)
            targets.add(target)
            selected.append(row)
    return merges[selected]


@kernel
def apply_merges(tables: Tables, merges: Array) -> None:
    """Add each source to its target. ``tables.entries`` must have capacity for the result."""
    feed = tables.feed[0]
    params = tables.params[0]
    for merge in merges:
        source = tables.topics[merge.source]
        target = tables.topics[merge.target]
        prior = tables.priors[merge.target]
        _merge_arrivals(source, target, params)
        update_prior(tables.priors[merge.source], source, feed, params)
        update_prior(prior, target, feed, params)
        add_embedding(tables.embeddings, merge.target, target, tables.embeddings, merge.source, ONE)
        reserve_entries(tables.entries, feed, target, int(source.entry_count))
        for slot in range(source.start, source.start + source.capacity):
            word = np.uint32(tables.entries[slot].key - 1)
            moved = tables.entries[slot].word_count
            if moved > 0:
                add_count(tables.entries, tables.words, feed, params, source, word, -moved)
                count = add_count(tables.entries, tables.words, feed, params, target, word, moved)
                if count >= MIN_POSTED_COUNT:
                    priority = compute_priority(count, target, prior, params)
                    update_posting(tables.postings, word, merge.target, priority)
        pruned_mass = max(source.mass, ZERO)
        target.mass += pruned_mass
        target.discounted_mass += pruned_mass
        target.posts_at_merge_check = 0
        redirect_topic(tables.topics, tables.changes, feed, merge.source, merge.target)


@jitable_inline
def _merge_arrivals(source: Record, target: Record, params: Record) -> None:
    for index in range(RATE_SCALE_COUNT):
        add_rate(target, params, index, source.updated_at, source.rates[index])
    target.updated_at = max(target.updated_at, source.updated_at)
    target.created_at = min(target.created_at, source.created_at)
    target.first_post = min(target.first_post, source.first_post)
    target.time_sum += source.time_sum
    target.time_square_sum += source.time_square_sum
    target.author_bits |= source.author_bits
    target.post_count += source.post_count
    source.post_count = 0


@jitable_inline
def _select_leading_terms(
    tables: Tables, terms: Array, topic: Record, background: Background
) -> int:
    """Fill ``terms`` with the largest entries of the topic's term vector. Return their number."""
    params = tables.params[0]
    cutoff = max(compute_cutoff(topic.mass, tables.feed[0]), MIN_SHARED_COUNT)
    size = 0
    for slot in range(topic.start, topic.start + topic.capacity):
        entry = tables.entries[slot]
        if entry.word_count <= cutoff:
            continue
        inverse_background, weight = weigh_word(tables.words[entry.key - 1], background, params)
        kl_weight = compute_kl_weight(entry.word_count, topic.mass, inverse_background, weight)
        if size == QUERY_WORD_COUNT and kl_weight <= terms[size - 1].weight:
            continue
        size = min(size + 1, QUERY_WORD_COUNT)
        rank = size - 1
        while rank > 0 and terms[rank - 1].weight < kl_weight:
            terms[rank] = terms[rank - 1]
            rank -= 1
        terms[rank].word = entry.key - 1
        terms[rank].weight = kl_weight
        terms[rank].inverse_background = inverse_background
    return size


@jitable_inline
def _score_merge(
    tables: Tables, source_index: IndexScalar, target_index: IndexScalar, background: Background
) -> float:
    feed = tables.feed[0]
    params = tables.params[0]
    source = tables.topics[source_index]
    target = tables.topics[target_index]
    cosine = _multiply_vectors(tables, source, target, background)
    if cosine + params.word_cosine_offset <= 0:
        return 0.0
    for topic in (source, target):
        cosine /= _get_norm(tables, topic, background)
    score = math.log(cosine + params.word_cosine_offset)
    product = multiply_rows(tables.embeddings, source_index, tables.embeddings, target_index)
    score += score_mean_distance(
        first_count=source.post_count,
        first_square=source.embedding_square,
        second_count=target.post_count,
        second_square=target.embedding_square,
        product=float(product),
        params=params,
    )
    rate = np.float64(estimate_rate(target, feed, params))
    return score - compute_merge_threshold(
        get_timing(source), get_timing(target), source.diffuse or target.diffuse, rate, feed, params
    )


@jitable_inline
def _get_norm(tables: Tables, topic: Record, background: Background) -> np.float32:
    """Return the norm of a topic's term vector, cached until the topic or the feed has changed."""
    post_count = tables.feed[0].post_count
    is_same_size = (
        topic.mass_at_norm / CHECK_GROWTH < topic.mass < topic.mass_at_norm * CHECK_GROWTH
    )
    if not is_same_size or post_count >= topic.norm_expires_at:
        topic.unit_norm = np.sqrt(_multiply_vectors(tables, topic, topic, background)) / topic.mass
        topic.mass_at_norm = topic.mass
        topic.norm_expires_at = post_count + min(post_count // 10, MAX_NORM_AGE)
    return np.float32(topic.unit_norm * topic.mass + np.float32(1e-6))


@jitable
def _multiply_vectors(
    tables: Tables, small: Record, large: Record, background: Background
) -> np.float32:
    """Return the dot product of two topics' term vectors."""
    params = tables.params[0]
    small_cutoff = compute_cutoff(small.mass, tables.feed[0])
    large_cutoff = compute_cutoff(large.mass, tables.feed[0])
    product = ZERO
    for slot in range(small.start, small.start + small.capacity):
        entry = tables.entries[slot]
        if entry.word_count <= small_cutoff:
            continue
        count = get_count(tables.entries, large, entry.key - 1)
        if count > large_cutoff:
            inverse_background, weight = weigh_word(tables.words[entry.key - 1], background, params)
            small_weight = compute_kl_weight(
                entry.word_count, small.mass, inverse_background, weight
            )
            product += small_weight * compute_kl_weight(
                count, large.mass, inverse_background, weight
            )
    return np.float32(product)
