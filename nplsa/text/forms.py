"""The analysis of written forms, and its cache.

A form is one spelling of a word, such as "Delays". Its key is the hash of its stem, and forms with
equal keys are one word. The analysis is a pure function of the form, so the contents of the cache
never affect a result.
"""

import threading
from functools import cache, partial
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from nplsa.arrays.growable import GrowableArray
from nplsa.arrays.hash_table import NOT_FOUND, HashIndex, factorize
from nplsa.arrays.hashing import hash_spans, hash_strings, to_code_points
from nplsa.arrays.string_array import EMPTY_STRING_ARRAY, GrowableStringArray, StringArray
from nplsa.jit.types import Array, UInt32Array
from nplsa.text.language_detection import GLOBAL_STOP_WORD_BIT, find_stop_word_languages
from nplsa.text.normalization import DIGIT, EMOJI, FLAG, normalize_code_points
from nplsa.text.scanner import Spans
from nplsa.text.segmentation import join_spans
from nplsa.text.stemming import (
    KOREAN_SYLLABLES,
    fold_words,
    remove_clitics,
    remove_korean_particles,
    stem_words,
)
from nplsa.text.stop_words import GENERIC_WORDS, QUANTITY, STOP_WORD_NAMES
from nplsa.text.token_kinds import ACRONYM, APOSTROPHE, CAPITALS, VERBATIM, WORD

MAX_CACHED_FORMS = 500_000
"""The cache is cleared at this size, at which it takes about 30 MB."""

FORM_DTYPE = np.dtype(
    [
        ("key", np.uint64),
        ("languages", np.int64),  # a bit set of the languages in which the form is a stop word
        ("votes", np.uint8),  # for those languages: 2 if the form is not ASCII, otherwise 1
        ("is_quantity", bool),
        ("is_generic", bool),  # an everyday word or an emoji
        ("is_reliable", bool),  # upper case hides the spelling: FUSSBALL is fußball
        ("padding", np.uint32),  # aligns the keys
    ]
)


class Forms(NamedTuple):
    records: Array
    """Of ``FORM_DTYPE``."""
    spellings: StringArray
    """For display: in lower case, except names."""

    def take(self, rows: Array) -> "Forms":
        return Forms(self.records.take(rows), self.spellings.take(rows))


EMPTY_FORMS = Forms(np.zeros(0, FORM_DTYPE), EMPTY_STRING_ARRAY)


class GrowableForms:
    """An append-only ``Forms``. Earlier ``values`` stay valid."""

    def __init__(self) -> None:
        self._records = GrowableArray(EMPTY_FORMS.records)
        self._spellings = GrowableStringArray(EMPTY_FORMS.spellings)

    @property
    def values(self) -> Forms:
        return Forms(self._records.values, self._spellings.values)

    def extend(self, forms: Forms) -> None:
        self._records.extend(forms.records)
        self._spellings.extend(forms.spellings)


class FormCache:
    """Analyzes each distinct form once. It is thread-safe."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.clear()

    def clear(self) -> None:
        self._index = HashIndex(0)
        self._forms = GrowableForms()

    def lookup(self, code_points: UInt32Array, spans: Spans) -> tuple[UInt32Array, Forms]:
        """Return the distinct forms of the tokens, and each token's index among them."""
        hashes = hash_spans(code_points, spans.starts, spans.ends) + spans.kinds
        form_indices, first_tokens = factorize(hashes)
        with self._lock:
            # The sizes differ if an exception, such as KeyboardInterrupt, ended the last call.
            if not self._forms.values.spellings.size == self._index.size <= MAX_CACHED_FORMS:
                self.clear()
            rows, new_indices = self._index.add(hashes.take(first_tokens))
            if len(new_tokens := first_tokens.take(new_indices)):
                starts = spans.starts.take(new_tokens)
                ends = spans.ends.take(new_tokens)
                joined = join_spans(code_points, starts, ends, separator="\0")
                self._forms.extend(analyze_forms(joined, spans.kinds.take(new_tokens)))
            cached_forms = self._forms.values
        return form_indices, cached_forms.take(rows)


FORM_CACHE = FormCache()


def analyze_forms(joined_tokens: str, kinds: UInt32Array) -> Forms:
    """Analyze tokens, each of which a NUL character terminates, given their kinds."""
    tokens = joined_tokens[:-1].split("\0")
    code_points = to_code_points(joined_tokens)
    ends = np.flatnonzero(code_points == 0)
    starts = np.append(0, ends[:-1] + 1)
    first_classes = normalize_code_points(code_points.take(starts)).char_classes

    written = list(map(partial(normalize, "NFC"), tokens))
    for index in np.flatnonzero(code_points.take(ends - 1) >= KOREAN_SYLLABLES.start).tolist():
        written[index] = remove_korean_particles(written[index])
    for index in set(ends.searchsorted(np.flatnonzero(code_points == APOSTROPHE)).tolist()):
        written[index] = remove_clitics(written[index])
    folded = fold_words(written)
    spellings = list(map(str.lower, written))
    for index in np.flatnonzero((kinds != WORD) & (kinds != CAPITALS)).tolist():
        spellings[index] = written[index]
        if (name := written[index].replace(".", "")) in STOP_WORD_NAMES:
            folded[index] = name

    records = np.zeros(len(tokens), FORM_DTYPE)
    keys = records["key"] = hash_strings(stem_words(folded))
    languages = find_stop_word_languages(folded)
    languages[kinds == ACRONYM] &= GLOBAL_STOP_WORD_BIT  # EU is not the Portuguese "eu"
    records["languages"] = languages
    records["votes"] = (languages != 0) * (1 + (np.maximum.reduceat(code_points, starts) > 127))
    for index in np.flatnonzero((first_classes == DIGIT) & (kinds != VERBATIM)).tolist():
        records["is_quantity"][index] = bool(QUANTITY.fullmatch(tokens[index]))
    is_emoji = (first_classes == EMOJI) | (first_classes == FLAG)
    records["is_generic"] = is_emoji | (_index_generic_words().find(keys) != NOT_FOUND)
    records["is_reliable"] = kinds != CAPITALS
    joined_spellings = "\0".join([*spellings, ""]).replace("i\u0307", "i")  # İ in lower case
    return Forms(records, StringArray.from_terminated(joined_spellings))


@cache
def _index_generic_words() -> HashIndex:
    return HashIndex.from_keys(hash_strings(stem_words(fold_words(GENERIC_WORDS.split()))))
