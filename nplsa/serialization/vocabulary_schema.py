"""The stored fields of the vocabulary, and their migration from format 1."""

import numpy as np

from nplsa.jit.types import Int64Array
from nplsa.text.stop_words import STOP_WORDS
from nplsa.text.tokenizer import convert_token_lists
from nplsa.text.vocabulary import Vocabulary
from nplsa.text.vocabulary_state import VocabularyState

STORED_FIELDS = {
    "vocabulary.stop_words": "model.vocabulary.stop_words",
    "vocabulary.column_names": "model.vocabulary.column_names",
    "vocabulary.keys": "model.vocabulary.keys",
    "vocabulary.generic_mask": "model.vocabulary.generic_mask",
    "vocabulary.display_forms": "model.vocabulary.display_forms",
    "vocabulary.spellings.data": "model.vocabulary.spellings.data",
    "vocabulary.spellings.offsets": "model.vocabulary.spellings.offsets",
    "vocabulary.form_word_ids": "model.vocabulary.form_word_ids",
    "vocabulary.form_counts": "model.vocabulary.form_counts",
}
"""Maps each array name in the checkpoint to its attribute path in ``State``."""

TRANSIENT_FIELDS: tuple[str, ...] = ()
"""Attribute paths that are not stored, and that take their default when loaded."""


def migrate_words(words: list[str], stop_word_count: int) -> tuple[VocabularyState, Int64Array]:
    """Convert format-1 ``words``, whose first ``stop_word_count`` are stop words."""
    custom_stop_words = sorted(set(words[:stop_word_count]).difference(STOP_WORDS))
    vocabulary = Vocabulary(VocabularyState.empty(custom_stop_words))
    tokens = convert_token_lists([words[stop_word_count:]])
    records, spellings = tokens.forms.take(tokens.form_indices)
    word_ids = np.full(len(words), -1)
    word_ids[stop_word_count:] = vocabulary.add_forms(
        keys=tokens.hashes,
        generic_mask=records["is_generic"],
        spellings=spellings,
        counts=np.zeros(len(records), np.uint32),  # case-folded, so any written form replaces them
    )
    return vocabulary.state, word_ids
