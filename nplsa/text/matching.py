"""The keys of words and queries, for search and for mute words."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from nplsa.arrays.hash_table import factorize, isin
from nplsa.jit.types import Array, BoolArray
from nplsa.text.tokenizer import convert_token_lists, split_into_parts, tokenize


def compute_word_keys(words: Sequence[str]) -> Array:
    """Return one key for each of ``words``. A display spelling has the key of its word."""
    return convert_token_lists([words]).hashes


def compute_query_keys(query: str) -> Array:
    """Return the distinct keys of the tokens of ``query``, including its stop words."""
    keys = tokenize(query.split()).hashes  # as separate texts, so that "US WHO" is not shouted
    _, first_indices = factorize(keys)
    return keys.take(first_indices)


def match_phrases(texts: Sequence[str], phrases: Sequence[str]) -> BoolArray:
    """Return which texts contain every word of at least one phrase, in any form and order."""
    phrase_keys = [keys for phrase in phrases if len(keys := compute_query_keys(phrase))]
    matches = np.zeros(len(texts), bool)
    if not phrase_keys:
        return matches
    for part in split_into_parts(texts):
        tokens = tokenize(texts[part], min_prefix_length=2)  # "covid" matches COVID-19
        token_indices = np.flatnonzero(isin(tokens.hashes, np.concatenate(phrase_keys)))
        token_keys = tokens.hashes[token_indices]
        rows = part.start + np.searchsorted(tokens.indptr, token_indices, "right") - 1
        for keys in phrase_keys:
            matches[reduce(np.intersect1d, (rows[token_keys == key] for key in keys))] = True
    return matches
