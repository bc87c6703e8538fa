"""Detection of a post's language by the votes of its stop words."""

from functools import cache
from itertools import chain

import numpy as np

from nplsa.arrays.hash_table import HashIndex
from nplsa.arrays.hashing import hash_strings
from nplsa.jit.decorators import jitable_inline
from nplsa.jit.types import Array, Int64Array, UInt32Array
from nplsa.text.stemming import fold_words
from nplsa.text.stop_words import STOP_WORDS, load_other_stop_words

MIN_VOTES = 2
"""A language is detected if it has this many votes, and more than English has."""
GLOBAL_STOP_WORD_BIT = 1
"""The bit of the stop words that are removed from every post: the English and the custom ones."""


def find_stop_word_languages(folded_words: list[str]) -> Int64Array:
    """Return, for each word, a bit set of the languages in which it is a stop word."""
    index, languages = _build_stop_word_table()
    return languages.take(index.find(hash_strings(folded_words)).view(np.int32))


@cache
def _build_stop_word_table() -> tuple[HashIndex, Int64Array]:
    """Index all stop words. The last bit set is empty, and serves all other words."""
    lists = [list(STOP_WORDS), *load_other_stop_words()]
    words = fold_words(chain.from_iterable(lists))
    bits = np.repeat(1 << np.arange(len(lists)), list(map(len, lists)))
    index = HashIndex(len(words))
    word_ids, _ = index.add(hash_strings(words))
    languages = np.zeros(index.size + 1, np.int64)
    np.bitwise_or.at(languages, word_ids, bits)
    return index, languages


@jitable_inline
def detect_languages(
    tokens: UInt32Array, languages: Int64Array, votes: Array, counters: Int64Array
) -> int:
    """Return the bit set of the languages that have the most votes among one post's ``tokens``.

    ``tokens`` index ``languages`` (forms,) and ``votes`` (forms,), which is 0, 1 or 2. All
    languages are counted in parallel: ``counters[n]`` (64,) holds bit n of each language's count.
    """
    english_votes = other_votes = candidates = 0
    for token in tokens:
        is_english = languages[token] & GLOBAL_STOP_WORD_BIT
        english_votes += is_english
        other_votes += votes[token] & (is_english - 1)
        candidates |= languages[token] & (is_english - 1)
    min_votes = max(english_votes + 1, MIN_VOTES)
    if other_votes < min_votes:
        return 0
    bit_count = 0
    while (other_votes + 2 * english_votes) >> bit_count:
        counters[bit_count] = 0
        bit_count += 1
    for token in tokens:
        single_voters = languages[token] * (votes[token] & 1)
        carry = counters[0] & single_voters | languages[token] * (votes[token] >> 1)
        counters[0] ^= single_voters
        for bit in range(1, bit_count):
            next_carry = counters[bit] & carry
            counters[bit] ^= carry
            carry = next_carry
    max_votes = 0
    for bit in range(bit_count - 1, -1, -1):
        leaders = candidates & counters[bit]
        candidates = leaders or candidates
        max_votes = 2 * max_votes + (leaders != 0)
    return candidates if max_votes >= min_votes else 0
