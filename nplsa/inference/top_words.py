"""The words that distinguish a topic from the rest of the feed."""

from collections.abc import Callable

import msgspec
import numpy as np

from nplsa.arrays.count_matrix import CountMatrix
from nplsa.inference.storage import export_counts
from nplsa.inference.tables import Tables, take_rows
from nplsa.jit.decorators import kernel
from nplsa.jit.types import Array, Float32Array, Int64Array

TOP_WORD_COUNT = 12
LABEL_WORD_COUNT = 3
SMOOTHING_FLOOR = 1e-3
"""The fraction of its probability that a word keeps if it is no more frequent than elsewhere."""


class Word(msgspec.Struct, frozen=True):
    word: str = msgspec.field(name="word")
    weight: float = msgspec.field(name="weight")
    """Its probability in the topic, once the rest of the feed's words are taken out."""


def compute_distinctive_words(tables: Tables, topic_indices: Int64Array) -> CountMatrix:
    """Return each topic's distribution of what it has beyond the rest of the feed.

    Topics are numbered by their position in ``topic_indices``.
    """
    topics = take_rows(tables.topics, topic_indices)
    counts = export_counts(tables.entries, topics)
    totals = np.zeros(len(topics), np.float32)
    _subtract_feed(counts, topics, tables.words, tables.feed[0]["token_mass"], totals)
    return counts


def find_top_words(
    tables: Tables, topic_indices: Int64Array, get_words: Callable[[Array], list[str]]
) -> list[list[Word]]:
    """Return the leading words of each topic. ``get_words`` spells word ids."""
    distinctive = compute_distinctive_words(tables, topic_indices)
    shape = (len(topic_indices), TOP_WORD_COUNT)
    word_ids = np.zeros(shape, np.int64)
    weights = np.zeros(shape, np.float32)
    _select_largest(distinctive, word_ids, weights)
    present = weights > 0
    rounded_weights = weights[present].astype(float).round(5).tolist()
    words = list(map(Word, get_words(word_ids[present]), rounded_weights))
    ends = present.sum(axis=1).cumsum().tolist()
    return [words[start:end] for start, end in zip([0, *ends], ends, strict=False)]


@kernel
def _subtract_feed(
    counts: CountMatrix, topics: Array, words: Array, token_mass: float, totals: Float32Array
) -> None:
    """Replace each count by ``p(w|k) - p(w|not k)``, normalized by ``totals`` (topic_count,)."""
    for entry in range(len(counts.counts)):
        count = counts.counts[entry]
        mass = topics[counts.topic_indices[entry]].mass
        elsewhere = max(words[counts.word_ids[entry]].frequency - count, 0)
        elsewhere /= max(token_mass - mass, mass)
        counts.counts[entry] = max(count / mass - elsewhere, SMOOTHING_FLOOR * count / mass)
        totals[counts.topic_indices[entry]] += counts.counts[entry]
    for entry in range(len(counts.counts)):
        counts.counts[entry] /= totals[counts.topic_indices[entry]]


@kernel
def _select_largest(counts: CountMatrix, word_ids: Int64Array, weights: Float32Array) -> None:
    """Fill each topic's row of ``word_ids`` and ``weights`` with its largest entries, in order.

    Of equal entries, the word with the lower id comes first.
    """
    for entry in range(len(counts.counts)):
        row = counts.topic_indices[entry]
        word = counts.word_ids[entry]
        weight = counts.counts[entry]
        rank = weights.shape[1]
        while rank > 0 and (
            weight > weights[row, rank - 1]
            or (weight == weights[row, rank - 1] and word < word_ids[row, rank - 1])
        ):
            if rank < weights.shape[1]:
                weights[row, rank] = weights[row, rank - 1]
                word_ids[row, rank] = word_ids[row, rank - 1]
            rank -= 1
            weights[row, rank] = weight
            word_ids[row, rank] = word
