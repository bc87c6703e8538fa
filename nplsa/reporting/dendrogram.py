"""Agglomerative clustering of topics by their words and embeddings."""

from typing import Any, NamedTuple

import numpy as np

from nplsa.jit.types import Float32Array, Float64Array

MAX_LEAF_COUNT = 1000
"""Ward's method is quadratic, so it clusters only this many topics, the largest."""
CHUNK_ROW_COUNT = 2000
DIRECT_SIMILARITY_WEIGHT = 0.5
"""The rest of the weight goes to the similarity of two topics' neighborhoods."""
MIN_SELF_SIMILARITY = 1e-4


class Merge(NamedTuple):
    """A merge of two groups, each identified by the lowest row among its members."""

    target: int
    source: int
    distance: float


def build_dendrogram(phi: Any, embeddings: Float32Array, sizes: Float64Array) -> list[Merge]:
    """Return the ``topic_count - 1`` merges that join all topics, by increasing distance.

    ``phi`` is sparse p(w|k), shape (topic_count, word_count), with rows by decreasing ``sizes``.
    ``embeddings`` has a unit vector for each row, and no columns if embeddings are disabled.
    """
    leaf_count = min(len(sizes), MAX_LEAF_COUNT)
    if leaf_count < 2:
        return []
    roots = phi.sqrt()
    leaf_roots = roots[:leaf_count].T.tocsr()

    def compute_similarities(rows: slice) -> Float32Array:
        """Return the Bhattacharyya coefficients, averaged with the embeddings' squared cosines."""
        similarities: Float32Array = (roots[rows] @ leaf_roots).toarray()
        if not embeddings.size:
            return similarities
        cosines = np.maximum(embeddings[rows] @ embeddings[:leaf_count].T, 0)
        return np.asarray((similarities + cosines**2) / 2)

    direct = compute_similarities(slice(leaf_count))
    indirect = _compute_neighborhood_similarities(direct)
    similarities = DIRECT_SIMILARITY_WEIGHT * direct + (1 - DIRECT_SIMILARITY_WEIGHT) * indirect
    # The square root keeps one large topic from outweighing a broad group of smaller ones.
    weights = np.sqrt(np.maximum(sizes[:leaf_count], 1))
    leaf_merges = run_ward_linkage(np.maximum(1 - similarities, 0), weights / weights.mean())

    # Each remaining topic first joins its most similar leaf, or the smallest if none is similar.
    attachments: list[Merge] = []
    for start in range(leaf_count, len(sizes), CHUNK_ROW_COUNT):
        chunk = compute_similarities(slice(start, start + CHUNK_ROW_COUNT))
        targets = leaf_count - 1 - chunk[:, ::-1].argmax(axis=1)
        distances = leaf_merges[0].distance * np.maximum(1 - chunk.max(axis=1), 0)
        attachments += map(Merge, targets.tolist(), range(start, len(sizes)), distances.tolist())
    return sorted(attachments, key=lambda merge: merge.distance) + leaf_merges


def run_ward_linkage(squared_distances: Float32Array, weights: Float64Array) -> list[Merge]:
    """Cluster weighted points with the nearest-neighbor chain algorithm.

    SciPy's ``linkage`` takes no weights. With weights of 1, the distances equal those of SciPy.
    """
    weights = weights.copy()
    costs = (squared_distances + squared_distances.T) * (
        np.outer(weights, weights) / np.add.outer(weights, weights)
    )
    np.fill_diagonal(costs, np.inf)
    merges: list[Merge] = []
    chain = [0]
    while len(merges) < len(weights) - 1:
        last = chain[-1]
        nearest = int(costs[last].argmin())
        if len(chain) == 1 or costs[last, nearest] < costs[last, chain[-2]]:
            chain.append(nearest)
            continue
        target, source = sorted(chain[-2:])
        chain = chain[:-2] or [0]
        cost = costs[target, source]
        merges.append(Merge(target, source, float(np.sqrt(cost))))
        # The Lance-Williams update. It is at least ``cost``, except for rounding errors.
        merged_costs = (
            (weights[target] + weights) * costs[target]
            + (weights[source] + weights) * costs[source]
            - weights * cost
        ) / (weights[target] + weights[source] + weights)
        costs[target] = costs[:, target] = np.maximum(merged_costs, cost)
        costs[source] = costs[:, source] = np.inf
        weights[target] += weights[source]
    return sorted(merges, key=lambda merge: merge.distance)


def _compute_neighborhood_similarities(similarities: Float32Array) -> Float32Array:
    """Return the cosines between the rows of the normalized, centered similarity graph.

    Two stories of one field share few words with each other, but are similar to the same topics.
    """
    graph = similarities.copy()
    np.fill_diagonal(graph, 0)
    np.fill_diagonal(graph, np.maximum(graph.max(axis=1), MIN_SELF_SIMILARITY))
    degrees = graph.sum(axis=1)
    scales = np.sqrt(np.outer(degrees, degrees))
    graph = graph / scales - scales / degrees.sum()
    graph /= np.maximum(np.linalg.norm(graph, axis=1, keepdims=True), 1e-6)
    return np.asarray(graph @ graph.T)
