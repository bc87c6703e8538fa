"""The migration of a format-1 vocabulary."""

import numpy as np

from nplsa.serialization.vocabulary_schema import migrate_words
from nplsa.text.vocabulary import Vocabulary

STOP_WORDS = ["acme", "the"]
WORDS = "bags strasse bag l'usine izmir'de kirmizi 태풍을 $tsla 🔥 ᄏᄏ น้\u0e4dา".split()


def test_migrated_words_match_new_posts():
    state, word_ids = migrate_words(STOP_WORDS + WORDS, len(STOP_WORDS))
    post = "The Acme bagged Straße usine İZMİR kırmızı 태풍은 $TSLA 🔥 ㅋㅋ น้ำ"
    assert word_ids.tolist() == [-1, -1, 0, 1, 0, *range(2, 10)]
    assert state.encode_posts([post], 100).indices.tolist() == list(range(10))
    assert state.stop_words == ["acme"]
    assert state.get_words(np.flatnonzero(state.generic_mask)) == ["🔥"]


def test_written_form_replaces_the_case_folded_one():
    vocabulary = Vocabulary(migrate_words(["strasse"], 0)[0])
    vocabulary.encode_posts(["Straße"], 100, grow=True)
    assert vocabulary.get_words() == ["straße"]


def test_checkpoint_without_words_migrates():
    state, word_ids = migrate_words(STOP_WORDS, len(STOP_WORDS))
    assert word_ids.tolist() == [-1, -1]
    assert state.size == 0
