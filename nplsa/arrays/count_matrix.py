"""The sparse matrix of word counts by topic, n(w, k), in coordinate format."""

from typing import NamedTuple

import numpy as np

from nplsa.jit.types import Float32Array, UInt32Array


class CountMatrix(NamedTuple):
    word_ids: UInt32Array
    topic_indices: UInt32Array
    counts: Float32Array

    @classmethod
    def allocate(cls, size: int) -> "CountMatrix":
        """Return a matrix of ``size`` uninitialized entries."""
        return cls(np.empty(size, np.uint32), np.empty(size, np.uint32), np.empty(size, np.float32))

    @property
    def size(self) -> int:
        return len(self.word_ids)

    def truncate(self, size: int) -> "CountMatrix":
        return CountMatrix(self.word_ids[:size], self.topic_indices[:size], self.counts[:size])
