"""Search for topics whose top words mean the same as a search term."""

from collections.abc import Sequence

import numpy as np

from nplsa.jit.types import BoolArray
from nplsa.text.embeddings import Encoder

SEARCHED_WORD_COUNT = 5
MIN_COSINE = 0.45
MAX_SUBWORD_COUNT = 2
"""The model does not know a term with more subwords: its vector reflects only its spelling."""


class SemanticIndex:
    def __init__(self, encoder: Encoder, topic_words: Sequence[Sequence[str]]) -> None:
        """``topic_words`` has the words of each topic, most probable first."""
        word_rows: dict[str, int] = {"": 0}  # pads the topics that have fewer words
        self._word_rows = np.zeros((len(topic_words), SEARCHED_WORD_COUNT), np.int64)
        for topic, words in enumerate(topic_words):
            for rank, word in enumerate(words[:SEARCHED_WORD_COUNT]):
                self._word_rows[topic, rank] = word_rows.setdefault(word, len(word_rows))
        self._encoder = encoder
        self._vectors = encoder.encode_texts(list(word_rows))

    def match_term(self, term: str) -> BoolArray:
        """Return which topics have a top word that is similar to ``term``, shape (topic_count,)."""
        if self._encoder.count_subwords(term) > MAX_SUBWORD_COUNT:
            return np.zeros(len(self._word_rows), bool)
        cosines = self._vectors @ self._encoder.encode_texts([term])[0]
        return np.asarray((cosines >= MIN_COSINE)[self._word_rows].any(axis=1))
