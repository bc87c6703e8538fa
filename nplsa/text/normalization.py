"""Conversion of a batch of texts to normalized code points and their character classes.

Every step takes linear time. Unicode normalization that spans several characters is quadratic in
the worst case, so ``stemming`` applies it to tokens, whose length is bounded.
"""

import html
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from nplsa.arrays.hashing import to_code_points
from nplsa.jit.decorators import kernel
from nplsa.jit.types import Array, UInt32Array

MAX_TEXT_LENGTH = 200_000
"""Characters of a text beyond this length are ignored."""

# Classes are compared by order: those from MARK continue a word, and those from DIGIT start one.
(
    UNCLASSIFIED,
    END,
    SPACE,
    OTHER,
    CURRENCY,
    JOINER,
    MODIFIER,
    KANA_MARK,
    AT_SIGN,
    FLAG,
    EMOJI,
    KATAKANA,
    IDEOGRAPH,
    SOUTHEAST_ASIAN,
    MARK,
    DIGIT,
    LOWER,
    UPPER,
) = range(18)
"""``LOWER`` includes the letters of scripts without case."""

CLASS_BITS = 5
CLASS_MASK = (1 << CLASS_BITS) - 1
PADDING = "\0\0\0"
"""Surrounds the batch, so that the scanner can look this far beyond any text."""

CLASS_BY_CHARACTER = {"\0": END, "\u200d": JOINER, "@": AT_SIGN, "_": MARK}
REPLACEMENTS = {"’": "'", "\u2010": "-", "\u2011": "-"}
LETTER_RANGES = (
    (0x0E00, 0x0EFF, SOUTHEAST_ASIAN),  # Thai and Lao
    (0x1000, 0x109F, SOUTHEAST_ASIAN),  # Burmese
    (0x1780, 0x17FF, SOUTHEAST_ASIAN),  # Khmer
    (0x3005, 0x3005, IDEOGRAPH),
    (0x3099, 0x309A, KANA_MARK),
    (0x30FC, 0x30FC, KANA_MARK),
    (0x3040, 0x309F, OTHER),  # hiragana spells particles and inflections
    (0x30A0, 0x30FF, KATAKANA),
    (0x3400, 0x9FFF, IDEOGRAPH),
    (0x20000, 0x3FFFF, IDEOGRAPH),
)
"""The first matching range gives the class of a letter or mark of a script without spaces."""
MODIFIER_RANGES = ((0xFE00, 0xFE0F), (0x1F3FB, 0x1F3FF), (0xE0020, 0xE007F), (0x20E3, 0x20E3))
EMOJI_RANGES = ((0x231A, 0x23FF), (0x2600, 0x27BF), (0x2B05, 0x2B55), (0x1F000, 0x1FAFF))

ANSI_ESCAPE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
HTML_ENTITY = re.compile(r"&#?\w{1,32};", re.ASCII)

_character_table = np.zeros(0x110000, np.uint32)
"""By code point: the normalized code point shifted left by ``CLASS_BITS``, plus its class. An
entry is computed when its character first occurs."""


class NormalizedText(NamedTuple):
    """Concatenated texts. Each is followed by one character of class ``END``."""

    code_points: UInt32Array
    char_classes: Array


def normalize_texts(texts: Sequence[str]) -> NormalizedText:
    """Decode HTML entities, delete ANSI escapes, and replace compatibility characters."""
    decoded = [_decode_entities(text) if "&" in text else text for text in texts]
    joined = join_texts(decoded, MAX_TEXT_LENGTH)
    if "\x1b" in joined:
        joined = ANSI_ESCAPE.sub("", joined)
    return normalize_code_points(to_code_points(f"{PADDING}{joined}{PADDING}"))


def join_texts(texts: Sequence[str], max_length: int) -> str:
    """Truncate ``texts`` and join them with NUL characters. Those inside a text become spaces."""
    if max(map(len, texts), default=0) <= max_length:
        joined = "\0".join(texts)
        if joined.count("\0") == len(texts) - 1:
            return joined
    return "\0".join([text[:max_length].replace("\0", " ") for text in texts])


def normalize_code_points(code_points: UInt32Array) -> NormalizedText:
    """Normalize and classify each code point independently."""
    text = NormalizedText(np.empty_like(code_points), np.empty(len(code_points), np.uint8))
    if _translate_code_points(code_points, _character_table, *text):
        indices = np.flatnonzero(text.char_classes == UNCLASSIFIED)
        for code_point in set(code_points[indices].tolist()):
            _character_table[code_point] = _compute_table_entry(chr(code_point))
        entries = _character_table[code_points[indices]]
        text.code_points[indices] = entries >> CLASS_BITS
        text.char_classes[indices] = entries & CLASS_MASK
    return text


def _decode_entities(text: str) -> str:
    return HTML_ENTITY.sub(lambda match: _unescape(match[0]), text[:MAX_TEXT_LENGTH])


_unescape = lru_cache(1024)(html.unescape)


@kernel
def _translate_code_points(
    code_points: UInt32Array, table: UInt32Array, normalized: UInt32Array, char_classes: Array
) -> bool:
    """Fill ``normalized`` (n,) and ``char_classes`` (n,). Return whether an entry was missing."""
    is_incomplete = False
    for index in range(len(code_points)):
        entry = table[code_points[index]]
        normalized[index] = entry >> CLASS_BITS
        char_classes[index] = entry & CLASS_MASK
        is_incomplete |= entry == 0
    return is_incomplete


def _compute_table_entry(character: str) -> int:
    normalized = _normalize_character(character)
    return ord(normalized) << CLASS_BITS | _classify_character(normalized)


def _normalize_character(character: str) -> str:
    """Apply NFKC where it yields one letter, digit or ASCII symbol."""
    normalized = REPLACEMENTS.get(character) or unicodedata.normalize("NFKC", character)
    category = unicodedata.category(character)
    is_jamo = "\u3131" <= character <= "\u318e"  # its conjoining form is not displayed alone
    if category == "Cs":
        return "\ufffd"
    if len(normalized) > 1 or is_jamo or category in ("No", "Nl", "So"):
        return character
    return normalized


def _classify_character(character: str) -> int:
    code_point = ord(character)
    category = unicodedata.category(character)
    if character in CLASS_BY_CHARACTER:
        return CLASS_BY_CHARACTER[character]
    if any(low <= code_point <= high for low, high in MODIFIER_RANGES):
        return MODIFIER
    if category in ("So", "Cn") and any(low <= code_point <= high for low, high in EMOJI_RANGES):
        return FLAG if 0x1F1E6 <= code_point <= 0x1F1FF else EMOJI
    if category[0] in "LM":
        for low, high, char_class in LETTER_RANGES:
            if low <= code_point <= high:
                return char_class
        return MARK if category[0] == "M" else UPPER if category == "Lu" else LOWER
    if character.isspace():
        return SPACE
    return {"Nd": DIGIT, "Sc": CURRENCY}.get(category, OTHER)


def _fill_uniform_range(first: int, last: int, char_class: int) -> None:
    _character_table[first : last + 1] = np.arange(first, last + 1) << CLASS_BITS | char_class


_fill_uniform_range(0x4E00, 0x9FFF, IDEOGRAPH)
_fill_uniform_range(0xAC00, 0xD7A3, LOWER)  # Korean syllables
