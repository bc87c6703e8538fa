"""How far apart topics are: the measure that steers ε, and the paper's Eq. 8."""

import numpy as np

from nplsa.arrays.count_matrix import CountMatrix
from nplsa.inference.storage import export_counts
from nplsa.inference.tables import Tables, find_published_topics, take_rows
from nplsa.jit.types import Array, Float64Array, Int64Array

MAX_TOPIC_COUNT = 400
"""Only this many topics, those with the largest share of the feed, are compared."""
MIN_WORD_FRACTION = 0.03
"""Words in a smaller fraction of a topic's posts are left out of its products with others."""
SHARE_SCALE_INDEX = 2
DISTANCE_POWER = 1.25
"""At 1, adding unrelated posts to a topic would leave its size times its distance unchanged."""


def compute_shares(tables: Tables, topic_indices: Int64Array) -> Float64Array:
    """Return each topic's share of the last few thousand distinct posts."""
    feed = tables.feed[0]
    params = tables.params[0]
    scale = params["rate_scale"] * params["rate_scale_step"] ** SHARE_SCALE_INDEX
    ages = feed["time"] - tables.topics["updated_at"][topic_indices]
    post_counts = tables.topics["rates"][topic_indices, SHARE_SCALE_INDEX] * np.exp(-ages / scale)
    return np.asarray(post_counts / max(feed["rates"][SHARE_SCALE_INDEX], 1))


def compute_diversity(tables: Tables) -> float:
    """Return the mean, over recent posts, of the distance from a post's topic to the nearest other.

    A topic is the vector of the fractions of its posts that have each word. Squared norms are the
    unbiased estimates, so small topics gain nothing, and a post in no published topic counts 0,
    so sweeping chatter into topics gains nothing either.
    The feed as a whole is a neighbor too, at twice its distance, since two equal topics lie twice
    as far from each other as from their mean. So one topic of everything counts little.
    """
    feed = tables.feed[0]
    topics, shares, counts = _select_leading_topics(tables, find_published_topics(tables))
    if len(topics) < 2:
        return 0.0
    sizes = np.maximum(topics["post_count"], 2).astype(float)
    squares = topics["pair_count"] / (sizes * (sizes - 1))
    distances = _compute_square_distances(counts, sizes, squares)
    np.fill_diagonal(distances, np.inf)

    feed_vector = tables.words["frequency"] / np.float32(feed["post_mass"])
    products = counts.counts * feed_vector[counts.word_ids]
    feed_products = np.bincount(counts.topic_indices, products, len(topics)) / sizes
    feed_distances = squares + np.square(feed_vector).sum() - 2 * feed_products
    nearest = np.minimum(distances.min(axis=1), 4 * np.maximum(feed_distances, 0))
    return float(shares @ (np.sqrt(nearest) / feed["mean_length"]) ** DISTANCE_POWER)


def compute_pairwise_diversity(tables: Tables, topic_indices: Int64Array) -> float:
    """Return the mean L2 distance between the word distributions of two topics (Eq. 8)."""
    topics, _, counts = _select_leading_topics(tables, topic_indices)
    if len(topics) < 2:
        return 0.0
    masses = np.maximum(topics["mass"], 1).astype(float)
    squares = (topics["pair_count"] + masses) / masses**2
    distances = np.sqrt(_compute_square_distances(counts, masses, squares))
    return float(distances[~np.eye(len(topics), dtype=bool)].mean())


def _select_leading_topics(
    tables: Tables, topic_indices: Int64Array
) -> tuple[Array, Float64Array, CountMatrix]:
    shares = compute_shares(tables, topic_indices)
    leading = np.argsort(-shares, kind="stable")[:MAX_TOPIC_COUNT]
    topics = take_rows(tables.topics, topic_indices[leading])
    counts = export_counts(tables.entries, topics, MIN_WORD_FRACTION * topics["post_count"])
    return topics, shares[leading], counts


def _compute_square_distances(
    counts: CountMatrix, divisors: Float64Array, squares: Float64Array
) -> Float64Array:
    """Return the squared distances between the rows of ``counts / divisors``."""
    _, columns, topic_counts = np.unique(counts.word_ids, return_inverse=True, return_counts=True)
    is_shared = topic_counts > 1
    shared = is_shared[columns]
    rows = counts.topic_indices[shared]
    vectors = np.zeros((len(divisors), is_shared.sum()), np.float32)
    vectors[rows, is_shared.cumsum()[columns[shared]] - 1] = counts.counts[shared] / divisors[rows]
    return np.asarray(np.maximum(squares[:, None] + squares - 2 * (vectors @ vectors.T), 0))
