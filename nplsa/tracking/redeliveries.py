"""Detection of posts that a source delivers more than once."""

import numpy as np

from nplsa.arrays.hash_table import NOT_FOUND, HashIndex
from nplsa.jit.types import Array, BoolArray

REDELIVERY_HORIZON = 100_000
"""A post is remembered until at least this many other posts with ids have arrived."""
NO_FINGERPRINT = 0


class RedeliveryWindow:
    """The fingerprints (hashes of id and text) of the latest ``horizon`` to ``2 * horizon`` posts.

    They are kept in two generations; when the current one is full, the previous one is dropped.
    ``RedeliveryWindow(window.to_array())`` behaves exactly like ``window``.
    """

    def __init__(
        self, fingerprints: Array | None = None, horizon: int = REDELIVERY_HORIZON
    ) -> None:
        self._horizon = horizon
        self._previous = HashIndex(0)
        self._current = HashIndex(horizon)
        self._fingerprints = np.empty(2 * horizon, np.uint64)
        if fingerprints is not None:
            self.add(fingerprints)

    def add(self, fingerprints: Array) -> BoolArray:
        """Remember ``fingerprints`` (uint64) and return the mask of those already seen."""
        identified = fingerprints != NO_FINGERPRINT
        rows = np.flatnonzero(identified & (self._previous.find(fingerprints) == NOT_FOUND))
        redelivered: BoolArray = identified
        while len(rows):
            rows, remaining_rows = np.split(rows, [self._horizon - self._current.size])
            start = self._previous.size + self._current.size
            new_rows = rows[self._current.add(fingerprints[rows])[1]]
            self._fingerprints[start : start + len(new_rows)] = fingerprints[new_rows]
            redelivered[new_rows] = False
            if self._current.size == self._horizon:
                self._rotate_generations()
            rows = remaining_rows[self._previous.find(fingerprints[remaining_rows]) == NOT_FOUND]
        return redelivered

    def to_array(self) -> Array:
        """Return a copy of the remembered fingerprints, oldest first."""
        return self._fingerprints[: self._previous.size + self._current.size].copy()

    def _rotate_generations(self) -> None:
        if self._previous.size:
            self._fingerprints[: self._horizon] = self._fingerprints[self._horizon :]
        self._previous = self._current
        self._current = HashIndex(self._horizon)
