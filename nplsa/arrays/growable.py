"""An append-only array."""

import numpy as np

from nplsa.jit.types import Array


class GrowableArray:
    """A one-dimensional array with amortized constant-time appends.

    Appending never overwrites an element, so earlier views of ``values`` stay valid.
    """

    def __init__(self, initial_values: Array) -> None:
        self._buffer = initial_values.copy()
        self.values = self._buffer[:]

    def extend(self, new_values: Array) -> None:
        old_size = len(self.values)
        new_size = old_size + len(new_values)
        if new_size > len(self._buffer):
            self._buffer = np.empty(new_size * 3 // 2, self._buffer.dtype)
            _copy_bytes(self.values, self._buffer[:old_size])
        _copy_bytes(new_values, self._buffer[old_size:new_size])
        self.values = self._buffer[:new_size]

    def truncate(self, size: int) -> None:
        """Discard the elements from ``size`` on. Views that include them become invalid."""
        self.values = self._buffer[:size]


def _copy_bytes(source: Array, target: Array) -> None:
    """Copy in one block. Plain assignment copies structured arrays field by field."""
    target.view(np.uint8)[:] = np.ascontiguousarray(source, target.dtype).view(np.uint8)
