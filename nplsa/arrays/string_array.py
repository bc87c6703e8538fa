"""Strings stored as one UTF-8 buffer and offsets."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nplsa.arrays.documents import gather_rows, select_row_offsets
from nplsa.arrays.growable import GrowableArray
from nplsa.jit.types import Array, UInt32Array


class StringArray(NamedTuple):
    """String ``i`` is ``data[offsets[i]:offsets[i + 1]]``. ``data`` is limited to 4 GiB."""

    data: Array
    offsets: UInt32Array

    @classmethod
    def from_strings(cls, strings: Iterable[str]) -> "StringArray":
        encoded = [string.encode("utf-8", "surrogatepass") for string in strings]
        offsets = np.zeros(len(encoded) + 1, np.uint32)
        np.fromiter(map(len, encoded), np.uint32, len(encoded)).cumsum(out=offsets[1:])
        return cls(np.frombuffer(bytearray().join(encoded), np.uint8), offsets)

    @classmethod
    def from_terminated(cls, joined: str) -> "StringArray":
        """Convert concatenated strings, each of which a NUL character terminates."""
        data = np.frombuffer(joined.encode(), np.uint8)
        ends = np.flatnonzero(data == 0)
        offsets = np.zeros(len(ends) + 1, np.uint32)
        offsets[1:] = ends - np.arange(len(ends))
        return cls(data[data != 0], offsets)

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    def take(self, rows: Array) -> "StringArray":
        rows = rows.astype(np.int64, copy=False)
        offsets = select_row_offsets(self.offsets, rows)
        return StringArray(gather_rows(self.offsets, rows, self.data, offsets[-1]), offsets)

    def get_string(self, row: int) -> str:
        data = self.data[self.offsets[row] : self.offsets[row + 1]]
        return data.tobytes().decode("utf-8", "surrogatepass")

    def to_strings(self) -> list[str]:
        data = self.data.tobytes()
        bounds = pairwise(self.offsets.tolist())
        return [data[start:end].decode("utf-8", "surrogatepass") for start, end in bounds]


class GrowableStringArray:
    """An append-only ``StringArray``. Earlier ``values`` stay valid."""

    def __init__(self, initial_values: StringArray) -> None:
        self._data = GrowableArray(initial_values.data)
        self._offsets = GrowableArray(initial_values.offsets)

    @property
    def values(self) -> StringArray:
        return StringArray(self._data.values, self._offsets.values)

    def extend(self, strings: StringArray) -> None:
        self._offsets.extend(strings.offsets[1:] + self._offsets.values[-1])
        self._data.extend(strings.data)

    def truncate(self, size: int) -> None:
        self._offsets.truncate(size + 1)
        self._data.truncate(self._offsets.values[size])


EMPTY_STRING_ARRAY = StringArray.from_strings([])
