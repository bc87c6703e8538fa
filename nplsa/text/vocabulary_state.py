"""The immutable state of a vocabulary."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct

from nplsa.arrays.documents import Documents
from nplsa.arrays.hash_table import NOT_FOUND, HashIndex
from nplsa.arrays.string_array import EMPTY_STRING_ARRAY, StringArray
from nplsa.jit.types import Array, BoolArray, Int64Array, UInt32Array
from nplsa.text.bag_of_words import BagOfWords, Corpus, build_bag_of_words

MAX_FORM_COUNT_RATIO = 4
"""Pruning drops a spelling whose word has another that is this many times as frequent."""


class VocabularyState(Struct, frozen=True, dict=True, eq=False):
    """Words by id, and the spellings in which each has occurred. It is thread-safe."""

    stop_words: list[str]
    """Removed from posts in addition to the built-in stop words. They have no ids."""
    column_names: list[str]
    """The spellings of a count matrix's columns. If empty, the column numbers are shown."""
    keys: Array
    """(words,) The hash of each word's stem."""
    generic_mask: BoolArray
    """(words,) Everyday words and emoji."""
    display_forms: UInt32Array
    """(words,) The index of the most frequent spelling; of equally frequent ones, the first."""
    spellings: StringArray
    """(forms,)"""
    form_word_ids: UInt32Array
    """(forms,)"""
    form_counts: UInt32Array
    """(forms,) The number of posts in which each spelling has occurred."""

    @classmethod
    def empty(cls, stop_words: Sequence[str] = ()) -> "VocabularyState":
        return cls(
            stop_words=list(stop_words),
            column_names=[],
            keys=np.zeros(0, np.uint64),
            generic_mask=np.zeros(0, bool),
            display_forms=np.zeros(0, np.uint32),
            spellings=EMPTY_STRING_ARRAY,
            form_word_ids=np.zeros(0, np.uint32),
            form_counts=np.zeros(0, np.uint32),
        )

    @property
    def size(self) -> int:
        return len(self.keys)

    def get_words(self, word_ids: Array | None = None) -> list[str]:
        """Return the display spellings of ``word_ids``, or of all words."""
        forms = self.display_forms if word_ids is None else self.display_forms[word_ids]
        return self.spellings.take(forms).to_strings()

    def find_keys(self, keys: Array) -> Int64Array:
        """Return the word id of each key, or -1."""
        return self._index.find(keys).view(np.int32).astype(np.int64)

    def encode_posts(self, posts: Corpus, max_words_per_post: int) -> Documents:
        """Convert ``posts`` to word ids, omitting unknown words."""
        bag = build_bag_of_words(posts, self.stop_words, max_words_per_post)
        return encode_known_words(bag, self._index)

    def select_words(self, word_mask: BoolArray) -> "VocabularyState":
        """Keep the words in ``word_mask`` in order, without their rare spellings."""
        word_ids = np.flatnonzero(word_mask)
        display_counts = self.form_counts.take(self.display_forms).take(self.form_word_ids)
        form_mask = word_mask.take(self.form_word_ids)
        form_mask &= self.form_counts >= display_counts // MAX_FORM_COUNT_RATIO
        forms = np.flatnonzero(form_mask)
        return VocabularyState(
            stop_words=self.stop_words,
            column_names=self.column_names,
            keys=self.keys.take(word_ids),
            generic_mask=self.generic_mask.take(word_ids),
            display_forms=_renumber(self.display_forms.take(word_ids), form_mask),
            spellings=self.spellings.take(forms),
            form_word_ids=_renumber(self.form_word_ids.take(forms), word_mask),
            form_counts=self.form_counts.take(forms),
        )

    @cached_property
    def _index(self) -> HashIndex:
        return HashIndex.from_keys(self.keys)


def encode_known_words(bag: BagOfWords, index: HashIndex) -> Documents:
    """Convert the forms of ``bag`` to their ids in ``index``, omitting unknown words."""
    posts = bag.posts
    word_ids = index.find(bag.forms.records["key"].copy()).take(posts.indices)
    known_entries = np.flatnonzero(word_ids != NOT_FOUND)
    return posts._replace(
        indptr=known_entries.searchsorted(posts.indptr).astype(np.uint32),
        indices=word_ids.take(known_entries),
        counts=posts.counts.take(known_entries),
    )


def _renumber(indices: UInt32Array, mask: BoolArray) -> UInt32Array:
    """Return the positions of ``indices`` among the true elements of ``mask``."""
    positions: UInt32Array = mask.cumsum(dtype=np.uint32).take(indices) - np.uint32(1)
    return positions
