"""Conversion of posts to bags of words. It does not depend on a vocabulary."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from nplsa.arrays.documents import Documents
from nplsa.arrays.hash_table import factorize, isin
from nplsa.arrays.string_array import EMPTY_STRING_ARRAY, GrowableStringArray, StringArray
from nplsa.jit.decorators import kernel
from nplsa.jit.types import Array, BoolArray, Float32Array, Int64Array, UInt32Array
from nplsa.text.forms import Forms, GrowableForms
from nplsa.text.language_detection import GLOBAL_STOP_WORD_BIT, detect_languages
from nplsa.text.matching import compute_query_keys
from nplsa.text.stop_words import STOP_WORDS
from nplsa.text.tokenizer import Texts, Tokens, convert_token_lists, split_into_parts, tokenize

Corpus = Texts | Documents
"""Texts, lists of tokens, or a count matrix, whose words are its column numbers."""


class BagOfWords(NamedTuple):
    """Posts whose ``indices`` refer to ``forms``. A post has at most one form of each word."""

    posts: Documents
    forms: Forms


class TokenizedBatch(Sequence[str]):
    """Texts together with their bag of words, for a model in another process.

    The texts are kept as UTF-8, because few of them are read again.
    """

    def __init__(
        self, texts: Sequence[str], stop_words: Sequence[str], max_words_per_post: int
    ) -> None:
        self.options = (_select_custom_words(stop_words), max_words_per_post)
        self.bag = build_bag_of_words(texts, stop_words, max_words_per_post)
        self.vectors: Float32Array | None = None
        """The texts' uncentered embeddings, if they have been computed."""
        self._texts = StringArray.from_strings(texts)

    @staticmethod
    def concatenate(batches: Sequence["TokenizedBatch"]) -> "TokenizedBatch":
        """Join one or more batches that have the same options."""
        joined = copy(batches[0])
        joined.bag = _concatenate_bags(batch.bag for batch in batches)
        texts = GrowableStringArray(EMPTY_STRING_ARRAY)
        for batch in batches:
            texts.extend(batch._texts)
        joined._texts = texts.values
        if vectors := [batch.vectors for batch in batches if batch.vectors is not None]:
            joined.vectors = np.concatenate(vectors)
        return joined

    def take(self, rows: Int64Array) -> "TokenizedBatch":
        """Select texts without tokenizing them again."""
        selection = copy(self)
        selection.bag = self.bag._replace(posts=self.bag.posts.take(rows))
        selection._texts = self._texts.take(rows)
        if self.vectors is not None:
            selection.vectors = self.vectors.take(rows, axis=0)
        return selection

    def __len__(self) -> int:
        return self._texts.size

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts.to_strings())

    def __getitem__(self, index: Any) -> Any:
        rows = range(len(self))[index]
        if isinstance(rows, range):
            return self._texts.take(np.array(rows, np.int64)).to_strings()
        return self._texts.get_string(rows)


def build_bag_of_words(
    posts: Corpus, stop_words: Sequence[str], max_words_per_post: int
) -> BagOfWords:
    """Tokenize ``posts``, and remove stop words, quantities and repeated words."""
    if isinstance(posts, Documents):
        columns, column_indices = np.unique(posts.indices, return_inverse=True)
        tokens = convert_token_lists([list(map(str, columns.tolist()))])
        return BagOfWords(
            posts._replace(indices=tokens.form_indices.take(column_indices)), tokens.forms
        )
    custom_words = _select_custom_words(stop_words)
    if isinstance(posts, TokenizedBatch) and posts.options == (custom_words, max_words_per_post):
        return posts.bag
    is_text = not len(posts) or isinstance(posts[0], str)
    bags = []
    for rows in split_into_parts(posts):
        part = posts[rows]
        tokens = tokenize(part) if is_text else convert_token_lists(part)
        documents = _select_words(tokens, _compute_stop_keys(custom_words), max_words_per_post)
        bags.append(BagOfWords(documents, tokens.forms))
    return _concatenate_bags(bags)


def _concatenate_bags(bags: Iterable[BagOfWords]) -> BagOfWords:
    parts = []
    forms = GrowableForms()
    for bag in bags:
        parts.append(bag.posts._replace(indices=bag.posts.indices + len(forms.values.records)))
        forms.extend(bag.forms)
    return BagOfWords(Documents.concatenate(*parts), forms.values)


def _select_custom_words(stop_words: Sequence[str]) -> frozenset[str]:
    return frozenset(stop_words).difference(STOP_WORDS)


@lru_cache(4)
def _compute_stop_keys(custom_words: frozenset[str]) -> Array:
    return compute_query_keys(" ".join(custom_words))


def _select_words(tokens: Tokens, stop_keys: Array, max_words_per_post: int) -> Documents:
    records = tokens.forms.records
    keys = records["key"].copy()
    word_indices, first_forms = factorize(keys)
    is_removed = records["is_quantity"] | (np.diff(tokens.forms.spellings.offsets) == 0)
    if len(stop_keys):
        is_removed |= isin(keys, stop_keys)
    indptr = np.zeros_like(tokens.indptr)
    indices = np.empty_like(tokens.form_indices)
    _fill_bags(
        token_indptr=tokens.indptr,
        form_indices=tokens.form_indices,
        languages=records["languages"].copy(),
        votes=records["votes"].copy(),
        is_removed=is_removed,
        word_indices=word_indices,
        max_words_per_post=max_words_per_post,
        counters=np.empty(64, np.int64),
        last_posts=np.full(len(first_forms), -1),
        indptr=indptr,
        indices=indices,
    )
    return Documents.from_csr(indptr, indices[: indptr[-1]], np.ones(indptr[-1], np.float32))


@kernel
def _fill_bags(
    token_indptr: UInt32Array,
    form_indices: UInt32Array,
    languages: Int64Array,
    votes: Array,
    is_removed: BoolArray,
    word_indices: UInt32Array,
    max_words_per_post: int,
    counters: Int64Array,
    last_posts: Int64Array,
    indptr: UInt32Array,
    indices: UInt32Array,
) -> None:
    """Fill ``indptr`` (posts + 1,) and ``indices`` (tokens,) with the first form of each word.

    ``languages``, ``votes``, ``is_removed`` and ``word_indices`` have shape (forms,).
    ``last_posts`` (words,) is the last post that contained each word.
    """
    size = 0
    for post in range(len(indptr) - 1):
        forms = form_indices[token_indptr[post] : token_indptr[post + 1]]
        stop_bits = detect_languages(forms, languages, votes, counters) | GLOBAL_STOP_WORD_BIT
        max_size = size + max_words_per_post
        for form in forms:
            word = word_indices[form]
            is_kept = (languages[form] & stop_bits == 0) & (last_posts[word] != post)
            is_kept &= (size < max_size) & (not is_removed[form])
            last_posts[word] = post if is_kept else last_posts[word]
            indices[np.uint64(size)] = form
            size += is_kept
        indptr[post + 1] = size
