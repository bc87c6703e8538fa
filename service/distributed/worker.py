"""A Ray worker: tokenize and embed the texts of a batch. It holds no part of the model."""

import pickle
import time
from collections.abc import Sequence
from typing import NamedTuple

from nplsa.hyperparameters import DEFAULT_PARAMS
from nplsa.text.bag_of_words import TokenizedBatch
from nplsa.text.embeddings import EmbeddingState


class TaskResult(NamedTuple):
    texts: TokenizedBatch
    cpu_seconds: float


class Worker:
    def __init__(self, stop_words: Sequence[str], embedding: EmbeddingState) -> None:
        self._stop_words = stop_words
        self._embedding = embedding

    def run_task(self, texts: list[str]) -> bytes:
        """Return a pickled ``TaskResult``, because Ray's own transport makes arrays read-only."""
        cpu_start = time.process_time()
        batch = TokenizedBatch(texts, self._stop_words, DEFAULT_PARAMS.max_words_per_post)
        if self._embedding.dimension_count:
            batch.vectors = self._embedding.get_encoder().encode_texts(texts)
        result = TaskResult(batch, time.process_time() - cpu_start)
        return pickle.dumps(result, pickle.HIGHEST_PROTOCOL)
