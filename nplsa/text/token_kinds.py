"""Token kinds, which decide how a token is displayed and whether it can be a stop word."""

import numpy as np

from nplsa.jit.decorators import jitable_inline, kernel
from nplsa.jit.types import Array, UInt32Array
from nplsa.text.normalization import CURRENCY, DIGIT, LOWER, MARK, UPPER

WORD = 0
CAPITALS = 1
"""An ordinary word in upper case: a long one, or one of a shouted passage."""
ACRONYM = 2
"""A short word in upper case among other words: WHO, NASA."""
NAME = 3
"""A name with digits or symbols: 5G, F-35, C++, AT&T, U.S."""
SYMBOL = 4
"""An emoji."""
UNSEGMENTED = 5
"""A run of a script without spaces, which ``segmentation`` replaces by its words."""
VERBATIM = 6
"""A token that the caller supplied, and that was not scanned."""
NUMBER = 7
"""Digits without a letter or a currency sign. The scanner drops them."""

MAX_ACRONYM_LENGTH = 5
MIN_SHOUTED_RUN_LENGTH = 3
APOSTROPHE, HYPHEN = map(ord, "'-")


@jitable_inline
def classify_word(chars: UInt32Array, classes: Array, start: int, end: int) -> int:
    """Return the kind of a word that starts with a capital or a digit."""
    has_lower = has_upper = has_symbol = has_model_number = False
    is_ascii = True
    for index in range(start, end):
        char_class = classes[index]
        has_lower |= char_class == LOWER
        has_upper |= char_class == UPPER
        has_symbol |= (char_class < LOWER) & (char_class != MARK) & (chars[index] != APOSTROPHE)
        has_model_number |= (char_class == DIGIT) & (chars[index - 1] == HYPHEN) & (index > start)
        is_ascii &= chars[index] < 128
    if has_upper and (has_model_number or (has_symbol and not has_lower)):
        return NAME
    if has_upper and not has_lower:
        return ACRONYM if is_ascii and end - start <= MAX_ACRONYM_LENGTH else CAPITALS
    return WORD if has_lower or classes[end - 1] == CURRENCY else NUMBER


@kernel
def mark_shouted_words(indptr: UInt32Array, kinds: UInt32Array) -> None:
    """Change ``ACRONYM`` to ``CAPITALS`` in ``kinds`` (tokens,) within shouted passages.

    A passage is shouted if it is a run of ``MIN_SHOUTED_RUN_LENGTH`` upper-case words, or a whole
    text of two. Names and emoji neither count nor end a run.
    """
    for text in range(len(indptr) - 1):
        text_start = run_start = int(np.int64(indptr[text]))
        text_end = np.int64(indptr[text + 1])
        run_length = 0
        for token in range(text_start, text_end + 1):
            kind = np.int64(kinds[token]) if token < text_end else WORD
            if kind in (WORD, UNSEGMENTED):
                is_whole_text = run_start == text_start and token == text_end
                if run_length + is_whole_text >= MIN_SHOUTED_RUN_LENGTH:
                    for shouted in range(run_start, token):
                        if kinds[shouted] == ACRONYM:
                            kinds[shouted] = CAPITALS
                run_start = token + 1
                run_length = 0
            else:
                run_length += int(kind <= ACRONYM)
