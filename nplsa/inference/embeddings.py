"""The part that embeddings play in fold-in, and in the comparison of two sets of posts.

Embeddings are centered unit vectors. Every term here is 0 for a zero vector, and therefore for a
model without embeddings.
"""

import math

import numpy as np

from nplsa.inference.tables import NO_TOPIC, Record, Tables
from nplsa.inference.workspace import Workspace
from nplsa.jit.decorators import jitable, jitable_inline
from nplsa.jit.types import ONE, ZERO, Array, Float32Array, IndexScalar

MIN_SQUARE_DISTANCE = 0.02


@jitable_inline
def multiply_rows(
    first: Float32Array, first_row: IndexScalar, second: Float32Array, second_row: IndexScalar
) -> np.float32:
    """Return the dot product of two rows of arrays of shape (row_count, dimension_count)."""
    product = ZERO
    for dimension in range(first.shape[1]):
        product += first[first_row, dimension] * second[second_row, dimension]
    return product


@jitable_inline
def compute_cosine(
    tables: Tables, topic_index: IndexScalar, vectors: Float32Array, row: IndexScalar
) -> np.float32:
    """Return the cosine of ``vectors[row]`` and a topic's mean, shrunk if the topic is small."""
    square = tables.topics[topic_index].embedding_square + tables.params[0].embedding_prior
    return np.float32(multiply_rows(tables.embeddings, topic_index, vectors, row) / np.sqrt(square))


@jitable_inline
def score_embedding(
    tables: Tables, topic_index: IndexScalar, vectors: Float32Array, row: IndexScalar
) -> np.float32:
    """Return the log-likelihood ratio of ``vectors[row]`` under a von Mises-Fisher distribution
    around the topic's mean: ``embedding_weight * (cosine - neutral_cosine)``."""
    params = tables.params[0]
    cosine = compute_cosine(tables, topic_index, vectors, row)
    return np.float32(params.embedding_weight * (cosine - params.neutral_cosine) * (cosine != 0))


@jitable
def shortlist_nearest_topics(
    tables: Tables, workspace: Workspace, vectors: Float32Array, row: IndexScalar, size: int
) -> int:
    """Add the two ``frequent_topics`` that are nearest to ``vectors[row]`` to a shortlist of
    ``size`` topics, and return its new size. They need not share a word with the vector."""
    first = np.uint32(NO_TOPIC)
    second = np.uint32(NO_TOPIC)
    first_cosine = ZERO
    second_cosine = ZERO
    for topic_index in workspace.frequent_topics:
        cosine = compute_cosine(tables, topic_index, vectors, row)
        if cosine <= second_cosine or tables.topics[topic_index].post_count < ONE:
            continue
        second = topic_index
        second_cosine = cosine
        if cosine > first_cosine:
            first, second = second, first
            first_cosine, second_cosine = second_cosine, first_cosine
    size = _append_candidate(workspace.shortlist, size, first)
    return _append_candidate(workspace.shortlist, size, second)


@jitable_inline
def score_mean_distance(
    first_count: float,
    first_square: float,
    second_count: float,
    second_square: float,
    product: float,
    params: Record,
) -> float:
    """Return the term that embeddings add to the log cosine of two sets of posts.

    The arguments are each set's size and the squared norm of its sum, and the product of the sums.
    The term falls with the unbiased estimate of the squared distance between the means. Unlike
    their cosine, that distance is small for diffuse sets, which therefore form broader topics.
    """
    if first_square * second_square <= 0:
        return 0.0
    distance = (
        estimate_mean_cosine(first_count, first_square)
        + estimate_mean_cosine(second_count, second_square)
        - 2 * product / (max(first_count, 1.0) * max(second_count, 1.0))
    )
    ratio = max(distance, MIN_SQUARE_DISTANCE) / params.neutral_square_distance
    return float(-params.merge_embedding_weight * math.log(ratio))


@jitable_inline
def estimate_mean_cosine(count: float, square: float) -> float:
    """Return the mean cosine of two of ``count`` posts whose sum has squared norm ``square``."""
    count = max(count, 1.0)
    return max(square - count, 0.0) / (count * max(count - 1, 1.0))


@jitable_inline
def _append_candidate(shortlist: Array, size: int, topic_index: IndexScalar) -> int:
    is_listed = topic_index == NO_TOPIC
    for rank in range(size):
        is_listed |= shortlist[rank].topic == topic_index
    shortlist[size].topic = topic_index
    return size + (not is_listed)
