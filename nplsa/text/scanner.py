"""The kernel that finds the tokens in normalized texts."""

from typing import NamedTuple

import numpy as np

from nplsa.jit.decorators import jitable_inline, kernel
from nplsa.jit.types import Array, UInt32Array
from nplsa.text.normalization import (
    AT_SIGN,
    CURRENCY,
    DIGIT,
    EMOJI,
    END,
    FLAG,
    IDEOGRAPH,
    JOINER,
    KANA_MARK,
    KATAKANA,
    LOWER,
    MARK,
    MODIFIER,
    PADDING,
    SPACE,
    UPPER,
    NormalizedText,
)
from nplsa.text.token_kinds import (
    NUMBER,
    SYMBOL,
    UNSEGMENTED,
    WORD,
    classify_word,
    mark_shouted_words,
)

MAX_TOKEN_LENGTH = 32
"""Longer tokens are truncated."""
MAX_HASHTAGS = 8
"""All hashtags of a post with more than this number are ignored."""
MAX_HOST_LENGTH = 80
MAX_RUN_LENGTH = 256
MAX_KATAKANA_WORD_LENGTH = 5
"""Shorter runs are rarely compounds, and the dictionary splits unknown names into syllables."""
MIN_PREFIX_LENGTH = 6
"""The word before a hyphenated number is also a token if it is this long: Sentinel-2, not GPT-4."""

AMPERSAND, APOSTROPHE, COLON, COMMA, DOLLAR, DOT, HASH, HYPHEN, PLUS, SLASH = map(ord, "&':,$.#-+/")
LOWER_R, LOWER_S, LOWER_T, LOWER_W, UNDERSCORE, EMOJI_SELECTOR = map(ord, "rstw_\ufe0f")
ASCII_CASE_BIT = 0x20
FIRST_INDEX = len(PADDING)


class Spans(NamedTuple):
    """Text ``d`` has the tokens ``indptr[d]:indptr[d + 1]``, and token ``t`` consists of the code
    points ``starts[t]:ends[t]``."""

    indptr: UInt32Array
    starts: UInt32Array
    ends: UInt32Array
    kinds: Array


def scan_texts(text: NormalizedText, text_count: int, min_prefix_length: int) -> Spans:
    """Find the tokens of each text, skipping links, mentions, numbers and single letters."""
    indptr = np.zeros(text_count + 1, np.uint32)
    tokens = np.empty((len(text.code_points), 3), np.uint32)
    _scan_texts(text.code_points, text.char_classes, min_prefix_length, indptr, tokens)
    starts, ends, kinds = tokens[: indptr[-1]].T.copy()
    mark_shouted_words(indptr, kinds)
    return Spans(indptr, starts, ends, kinds)


@kernel
def _scan_texts(
    chars: UInt32Array,
    classes: Array,
    min_prefix_length: int,
    indptr: UInt32Array,
    tokens: UInt32Array,
) -> None:
    """Fill ``indptr`` (texts + 1,), and ``tokens`` (capacity, 3) with start, end and kind."""
    text = count = hashtag_count = 0
    index = text_start = FIRST_INDEX
    skip_hashtags = False
    while text + 1 < len(indptr):
        while SPACE <= classes[index] < AT_SIGN:
            index += 1
        start = index
        char_class = classes[start]
        if char_class >= DIGIT:
            word_end = index = _find_word_end(chars, classes, start)
            is_hashtag = chars[start - 1] == HASH
            if classes[index] > SPACE and not is_hashtag:
                if _is_link(chars, classes, start, index):
                    while classes[index] > SPACE:
                        index += 1
                    continue
                index = _find_name_end(chars, classes, start, index)
            hashtag_count += is_hashtag
            if is_hashtag and skip_hashtags:
                continue
            count = _add_word(chars, classes, start, index, tokens, count)
            if is_hashtag:
                count = _add_camel_case_parts(chars, classes, start, index, tokens, count)
            elif index > word_end >= start + min_prefix_length and chars[word_end] == HYPHEN:
                count = _add_word(chars, classes, start, word_end, tokens, count)
        elif char_class == END:
            skip_hashtags = hashtag_count > MAX_HASHTAGS and not skip_hashtags
            hashtag_count = 0
            if skip_hashtags:  # scan this text again
                count = int(np.int64(indptr[text]))
            else:
                text += 1
                indptr[text] = count
                text_start = index + 1
            index = text_start
        elif char_class == AT_SIGN:
            index = _find_host_end(chars, classes, start + 1)
            is_retweet = (
                start == text_start + 3
                and chars[text_start] | ASCII_CASE_BIT == LOWER_R
                and chars[text_start + 1] | ASCII_CASE_BIT == LOWER_T
            )
            if is_retweet:
                count = int(np.int64(indptr[text]))
        elif char_class == MARK:
            index += 1
        elif char_class <= EMOJI:
            index = _find_emoji_end(classes, start)
            tokens[count, 0] = start
            end = index - (chars[index - 1] == EMOJI_SELECTOR)
            tokens[count, 1] = min(end, start + MAX_TOKEN_LENGTH)
            tokens[count, 2] = SYMBOL
            count += 1
        else:
            continuation = KANA_MARK if char_class == KATAKANA else char_class
            while index - start < MAX_RUN_LENGTH and (
                classes[index] == char_class or classes[index] == continuation
            ):
                index += 1
            is_one_word = (char_class == IDEOGRAPH and index - start <= 2) or (
                char_class == KATAKANA and index - start <= MAX_KATAKANA_WORD_LENGTH
            )
            tokens[count, 0] = start
            tokens[count, 1] = index
            tokens[count, 2] = WORD if is_one_word else UNSEGMENTED
            # A lone ideograph is a Japanese noun or verb stem, except as a counter after a number.
            count += index - start >= 2 or (char_class == IDEOGRAPH and classes[start - 1] != DIGIT)


@jitable_inline
def _find_word_end(chars: UInt32Array, classes: Array, index: int) -> int:
    """Skip letters, digits, marks, and apostrophes that a letter follows."""
    while classes[index] >= MARK or (chars[index] == APOSTROPHE and classes[index + 1] >= LOWER):
        index += 1
    return index


@jitable_inline
def _find_name_end(chars: UInt32Array, classes: Array, start: int, end: int) -> int:
    """Extend the word ``start:end`` over the symbols of a name or price."""
    is_letter = end - start == 1 and classes[start] >= LOWER
    if is_letter and chars[end] == PLUS and chars[end + 1] == PLUS:  # C++
        return end + 2
    if is_letter and chars[end] == HASH and classes[end + 1] < KATAKANA:  # C#
        return end + 1
    if is_letter and classes[start] == UPPER and chars[end] == DOT:  # U.S.
        while chars[end] == DOT and classes[end + 1] == UPPER and classes[end + 2] < MARK:
            end += 2
        return end + (end - start > 1 and chars[end] == DOT)
    if chars[end] == AMPERSAND and end - start <= 3 and classes[end + 1] >= LOWER:  # AT&T
        right_end = _find_word_end(chars, classes, end + 1)
        return right_end if right_end - end <= 4 else end
    is_joined = classes[end + 1] == DIGIT or (is_letter and classes[end + 1] >= LOWER)
    if chars[end] == HYPHEN and classes[start] >= LOWER and is_joined:  # F-35, K-pop
        end = _find_word_end(chars, classes, end + 1)
    while classes[end - 1] == classes[end + 1] == DIGIT and (  # GPT-4.5, $1,000
        chars[end] == DOT or chars[end] == COMMA
    ):
        end = _find_word_end(chars, classes, end + 1)
    is_price = classes[start] == classes[end - 1] == DIGIT and classes[end] == CURRENCY  # 20€
    return end + 1 if is_price and classes[end + 1] < MARK else end


@jitable_inline
def _find_host_end(chars: UInt32Array, classes: Array, index: int) -> int:
    """Skip a host name or an account name."""
    limit = index + MAX_HOST_LENGTH
    while index < limit and (
        classes[index] >= MARK
        or ((chars[index] == DOT or chars[index] == HYPHEN) and classes[index + 1] >= DIGIT)
    ):
        index += 1
    return index


@jitable_inline
def _is_link(chars: UInt32Array, classes: Array, start: int, end: int) -> bool:
    """Test whether the word ``start:end`` begins ``scheme:/``, ``www.`` or ``host.name/``."""
    if chars[end] != DOT:
        return bool(chars[end] == COLON and chars[end + 1] == SLASH)
    if end - start == 3 and chars[start] == chars[start + 1] == chars[start + 2] == LOWER_W:
        return True
    return bool(classes[end + 1] == LOWER and chars[_find_host_end(chars, classes, end)] == SLASH)


@jitable_inline
def _find_emoji_end(classes: Array, index: int) -> int:
    index += 2 if classes[index] == FLAG and classes[index + 1] == FLAG else 1
    while classes[index] == MODIFIER or (classes[index] == JOINER and classes[index + 1] == EMOJI):
        index += 1 + (classes[index] == JOINER)
    return index


@jitable_inline
def _add_word(
    chars: UInt32Array, classes: Array, start: int, end: int, tokens: UInt32Array, count: int
) -> int:
    """Append a word with its currency sign and without its possessive. Return the new count."""
    if chars[end - 2] == APOSTROPHE and chars[end - 1] | ASCII_CASE_BIT == LOWER_S:
        end -= 2 * (end - start > 2)
    while chars[end - 1] == UNDERSCORE:
        end -= 1
    kind = WORD
    if (classes[start] == DIGIT and classes[start - 1] == CURRENCY) or (
        chars[start - 1] == DOLLAR and classes[start - 2] < MARK
    ):  # $599
        start -= 1
    elif classes[start] != LOWER:
        kind = classify_word(chars, classes, start, end)
    tokens[count, 0] = start
    tokens[count, 1] = min(end, start + MAX_TOKEN_LENGTH)
    tokens[count, 2] = kind
    return count + (end - start >= 2 and kind != NUMBER)


@jitable_inline
def _add_camel_case_parts(
    chars: UInt32Array, classes: Array, start: int, end: int, tokens: UInt32Array, count: int
) -> int:
    """Append the words of a hashtag such as #WorldCup. Return the new count."""
    part_start = start
    for index in range(start + 1, end + 1):
        is_boundary = (
            part_start > start
            if index == end
            else classes[index] == UPPER
            and (classes[index - 1] == LOWER or classes[index + 1] == LOWER)
        )
        if is_boundary:
            count = _add_word(chars, classes, part_start, index, tokens, count)
            part_start = index
    return count
