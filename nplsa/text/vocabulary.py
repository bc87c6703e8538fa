"""The growing vocabulary: posts to word ids, and word ids to display spellings."""

import numpy as np

from nplsa.arrays.documents import Documents
from nplsa.arrays.growable import GrowableArray
from nplsa.arrays.hash_table import HashIndex
from nplsa.arrays.string_array import GrowableStringArray, StringArray
from nplsa.jit.decorators import kernel
from nplsa.jit.types import Array, BoolArray, Int64Array, UInt32Array
from nplsa.text.bag_of_words import Corpus, TokenizedBatch, build_bag_of_words
from nplsa.text.vocabulary_state import VocabularyState, encode_known_words

__all__ = ["Corpus", "Vocabulary", "count_posts", "take_posts"]

MAX_FORMS_PER_WORD = 8
"""Further spellings are not counted until pruning drops the rare ones."""
MAX_FORM_COUNT = 2**32 - 1
NO_FORM = 2**32 - 1


class Vocabulary:
    """Assigns ids to words in order of first use, and counts their spellings.

    The result depends only on the sequence of posts, and not on its division into batches.
    """

    def __init__(self, state: VocabularyState | None = None) -> None:
        self._load_state(state or VocabularyState.empty())

    @property
    def state(self) -> VocabularyState:
        """An immutable copy. It shares the append-only arrays, and copies the other two."""
        return VocabularyState(
            stop_words=self.stop_words,
            column_names=self._column_names,
            keys=self.keys,
            generic_mask=self.generic_mask,
            display_forms=self._display_forms.values.copy(),
            spellings=self._spellings.values,
            form_word_ids=self._form_word_ids.values,
            form_counts=self._form_counts.values.copy(),
        )

    @property
    def size(self) -> int:
        return self._index.size

    @property
    def keys(self) -> Array:
        """The hash of each word's stem."""
        return self._index.keys

    @property
    def generic_mask(self) -> BoolArray:
        """Which words are everyday words or emoji."""
        return self._generic_mask.values

    def get_words(self, word_ids: Array | None = None) -> list[str]:
        """Return the display spellings of ``word_ids``, or of all words."""
        forms = self._display_forms.values
        forms = forms if word_ids is None else forms[word_ids]
        return self._spellings.values.take(forms).to_strings()

    def encode_posts(self, posts: Corpus, max_words_per_post: int, *, grow: bool) -> Documents:
        """Convert ``posts`` to word ids. Unknown words are added if ``grow``, or else omitted."""
        bag = build_bag_of_words(posts, self.stop_words, max_words_per_post)
        if not grow:
            return encode_known_words(bag, self._index)
        form_count = len(bag.forms.records)
        post_counts = np.zeros(form_count, np.uint32)
        used_forms = np.empty(form_count + 1, np.uint32)
        used_forms = used_forms[: _count_uses(bag.posts.indices, post_counts, used_forms)]
        records, spellings = bag.forms.take(used_forms)
        if self._column_names and isinstance(posts, Documents):
            columns = map(int, spellings.to_strings())
            spellings = StringArray.from_strings(self._column_names[column] for column in columns)
        word_ids = np.empty(form_count, np.uint32)
        word_ids[used_forms] = self.add_forms(
            keys=records["key"].copy(),
            generic_mask=records["is_generic"],
            spellings=spellings,
            counts=post_counts.take(used_forms) * records["is_reliable"],
        )
        return bag.posts._replace(indices=word_ids.take(bag.posts.indices))

    def add_words(self, other: VocabularyState) -> UInt32Array:
        """Return the id of each word of ``other``, adding new ones. Its spelling counts once."""
        return self.add_forms(
            keys=other.keys,
            generic_mask=other.generic_mask,
            spellings=other.spellings.take(other.display_forms),
            counts=np.ones(other.size, np.uint32),
        )

    def add_forms(
        self, *, keys: Array, generic_mask: BoolArray, spellings: StringArray, counts: UInt32Array
    ) -> UInt32Array:
        """Add ``counts`` to the given spellings of the words ``keys``, and return the word ids."""
        word_ids, first_indices = self._index.add(keys)
        self._generic_mask.extend(generic_mask.take(first_indices))
        no_forms = np.full(len(first_indices), NO_FORM, np.uint32)
        self._display_forms.extend(no_forms)
        self._last_forms.extend(no_forms)

        # All forms are appended as spare capacity; the kernel moves the new ones to its front.
        old_form_count = len(self._form_counts.values)
        form_columns = (self._form_word_ids, self._form_counts, self._previous_forms)
        for column in form_columns:
            column.extend(word_ids)
        self._spellings.extend(spellings)
        form_count = _count_forms(
            word_ids=word_ids,
            counts=counts,
            input_data=spellings.data,
            input_offsets=spellings.offsets,
            form_count=old_form_count,
            data=self._spellings.values.data,
            offsets=self._spellings.values.offsets,
            form_word_ids=self._form_word_ids.values,
            form_counts=self._form_counts.values,
            previous_forms=self._previous_forms.values,
            last_forms=self._last_forms.values,
            display_forms=self._display_forms.values,
        )
        for column in form_columns:
            column.truncate(form_count)
        self._spellings.truncate(form_count)
        return word_ids

    def select_words(self, word_mask: BoolArray) -> None:
        """Keep only the words in ``word_mask``. Their new ids are ``cumsum(word_mask) - 1``."""
        self._load_state(self.state.select_words(word_mask))

    def _load_state(self, state: VocabularyState) -> None:
        self.stop_words = state.stop_words
        self._column_names = state.column_names
        self._index = HashIndex(state.size * 5 // 4)
        self._index.add(state.keys)
        self._generic_mask = GrowableArray(state.generic_mask)
        self._display_forms = GrowableArray(state.display_forms)
        self._spellings = GrowableStringArray(state.spellings)
        self._form_word_ids = GrowableArray(state.form_word_ids)
        self._form_counts = GrowableArray(state.form_counts)
        # The forms of each word are a linked list, from the last one added to the first.
        self._last_forms = GrowableArray(np.full(state.size, NO_FORM, np.uint32))
        self._previous_forms = GrowableArray(np.empty_like(state.form_word_ids))
        _link_forms(
            self._form_word_ids.values, self._last_forms.values, self._previous_forms.values
        )


def count_posts(posts: Corpus) -> int:
    return posts.size if isinstance(posts, Documents) else len(posts)


def take_posts(posts: Corpus, rows: Int64Array | slice) -> Corpus:
    if isinstance(posts, Documents | TokenizedBatch):
        if isinstance(rows, slice):
            rows = np.arange(*rows.indices(count_posts(posts)))
        return posts.take(rows)
    if isinstance(rows, slice):
        return posts[rows]
    return [posts[row] for row in rows.tolist()]


@kernel
def _count_uses(indices: UInt32Array, counts: UInt32Array, order: UInt32Array) -> int:
    """Fill ``counts`` (forms,), list the used forms in ``order``, and return their count."""
    size = 0
    for form in indices:
        order[size] = form
        size += counts[form] == 0
        counts[form] += 1
    return size


@kernel
def _link_forms(
    form_word_ids: UInt32Array, last_forms: UInt32Array, previous_forms: UInt32Array
) -> None:
    """Fill ``last_forms`` (words,) and ``previous_forms`` (forms,)."""
    for form in range(len(form_word_ids)):
        previous_forms[form] = last_forms[form_word_ids[form]]
        last_forms[form_word_ids[form]] = form


@kernel
def _count_forms(
    word_ids: UInt32Array,
    counts: UInt32Array,
    input_data: Array,
    input_offsets: UInt32Array,
    form_count: int,
    data: Array,
    offsets: UInt32Array,
    form_word_ids: UInt32Array,
    form_counts: UInt32Array,
    previous_forms: UInt32Array,
    last_forms: UInt32Array,
    display_forms: UInt32Array,
) -> int:
    """Add ``counts`` (n,) to the input spellings of ``word_ids`` (n,). Return the new form count.

    ``last_forms`` and ``display_forms`` have shape (words,). The other arrays hold ``form_count``
    forms and have capacity for n more.
    """
    for index in range(len(word_ids)):
        word = word_ids[index]
        start = np.uint64(input_offsets[index])
        length = input_offsets[index + 1] - start
        form = np.int64(last_forms[word])
        list_length = 0
        while form != NO_FORM:
            form_start = np.uint64(offsets[form])
            if offsets[form + 1] - form_start == length:
                difference = 0
                for byte in range(length):
                    difference |= data[form_start + byte] ^ input_data[start + byte]
                if difference == 0:
                    break
            form = np.int64(previous_forms[form])
            list_length += 1
        if form == NO_FORM:
            if list_length == MAX_FORMS_PER_WORD:
                continue
            form = np.int64(form_count)
            form_count += 1
            for byte in range(length):
                data[offsets[form] + byte] = input_data[start + byte]
            offsets[form + 1] = offsets[form] + length
            form_word_ids[form] = word
            form_counts[form] = 0
            previous_forms[form] = last_forms[word]
            last_forms[word] = form
        count = min(np.int64(form_counts[form]) + counts[index], MAX_FORM_COUNT)
        form_counts[form] = count
        best = display_forms[word]
        if best == NO_FORM or count + (form < best) > form_counts[best]:
            display_forms[word] = form
    return form_count
