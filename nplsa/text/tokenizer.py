"""Conversion of texts, or of lists of tokens, to tokens with their keys."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from nplsa.arrays.hashing import to_code_points
from nplsa.jit.types import Array, BoolArray, Int64Array, UInt32Array
from nplsa.text.forms import FORM_CACHE, Forms
from nplsa.text.language_detection import GLOBAL_STOP_WORD_BIT
from nplsa.text.normalization import (
    END,
    MAX_TEXT_LENGTH,
    SPACE,
    join_texts,
    normalize_code_points,
    normalize_texts,
)
from nplsa.text.scanner import (
    MAX_TOKEN_LENGTH,
    MIN_PREFIX_LENGTH,
    Spans,
    scan_texts,
)
from nplsa.text.segmentation import segment_runs
from nplsa.text.token_kinds import VERBATIM

Texts = Sequence[str] | list[Any]
"""A string for each post, or a list of tokens for each post."""

PART_LENGTH = 400_000
"""The number of characters that are tokenized together. Their arrays fit in the CPU cache."""


class Tokens(NamedTuple):
    """Text ``d`` has the tokens ``indptr[d]:indptr[d + 1]``, including its stop words. Token ``t``
    is ``code_points[starts[t]:ends[t]]``, and has the form ``form_indices[t]`` of ``forms``."""

    indptr: UInt32Array
    starts: UInt32Array
    ends: UInt32Array
    code_points: UInt32Array
    form_indices: UInt32Array
    forms: Forms
    hashes: Array
    """The key of each token."""

    @property
    def stop_mask(self) -> BoolArray:
        """Which tokens are English stop words."""
        is_stop_word: BoolArray = self.forms.records["languages"] & GLOBAL_STOP_WORD_BIT != 0
        return is_stop_word.take(self.form_indices)

    @property
    def hashtag_mask(self) -> BoolArray:
        """Which tokens are whole hashtags."""
        mask: BoolArray = self.code_points[self.starts - 1] == ord("#")
        mask[1:] &= self.starts[1:] != self.starts[:-1]  # exclude the first CamelCase part
        return mask

    def get_forms(self, token_indices: Int64Array) -> list[str]:
        """Return the display spellings of the given tokens."""
        return self.forms.spellings.take(self.form_indices.take(token_indices)).to_strings()

    def get_text_tokens(self, text_index: int) -> list[str]:
        """Return the display spellings of one text's tokens."""
        return self.get_forms(np.arange(self.indptr[text_index], self.indptr[text_index + 1]))


def tokenize(texts: Sequence[str], *, min_prefix_length: int = MIN_PREFIX_LENGTH) -> Tokens:
    """Normalize ``texts``, drop links and mentions, and split the rest into tokens."""
    text = normalize_texts(texts)
    spans = scan_texts(text, len(texts), min_prefix_length)
    return _build_tokens(text.code_points, segment_runs(text.code_points, spans))


def convert_token_lists(token_lists: Sequence[Sequence[str]]) -> Tokens:
    """Take each string as one token, in its given case. White space becomes an underscore."""
    indptr = np.cumsum([0, *map(len, token_lists)], dtype=np.uint32)
    joined = join_texts(list(chain.from_iterable(token_lists)), MAX_TOKEN_LENGTH)
    text = normalize_code_points(to_code_points(f"\0{joined}\0"))
    text.code_points[text.char_classes == SPACE] = ord("_")
    separators = np.flatnonzero(text.char_classes == END)[: indptr[-1] + 1].astype(np.uint32)
    kinds = np.full(indptr[-1], VERBATIM, np.uint32)
    return _build_tokens(
        text.code_points, Spans(indptr, separators[:-1] + 1, separators[1:], kinds)
    )


def split_into_parts(posts: Texts) -> Iterator[slice]:
    """Yield at least one slice of ``posts``, each of about ``PART_LENGTH`` characters or tokens."""
    lengths = np.fromiter(map(len, posts), np.int64, len(posts)).clip(max=MAX_TEXT_LENGTH) + 1
    part_numbers = lengths.cumsum() // PART_LENGTH
    start = 0
    for end in (*(np.flatnonzero(np.diff(part_numbers)) + 1).tolist(), len(posts)):
        yield slice(start, end)
        start = end


def _build_tokens(code_points: UInt32Array, spans: Spans) -> Tokens:
    form_indices, forms = FORM_CACHE.lookup(code_points, spans)
    return Tokens(
        indptr=spans.indptr,
        starts=spans.starts,
        ends=spans.ends,
        code_points=code_points,
        form_indices=form_indices,
        forms=forms,
        hashes=forms.records["key"].copy().take(form_indices),
    )
