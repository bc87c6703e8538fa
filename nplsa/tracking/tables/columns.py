"""Operations on tables: named tuples of arrays that have the same length."""

from collections.abc import Sequence
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np

from nplsa.jit.decorators import kernel
from nplsa.jit.types import Array, BoolArray, Int64Array

Table = TypeVar("Table", bound=tuple[Any, ...])
ObjectArray: TypeAlias = np.ndarray[Any, np.dtype[np.object_]]

FILTER_SIZE = 1 << 16


class TableBuffer(Generic[Table]):
    """A table with amortized O(1) appends. Appending does not change an earlier ``table``."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._storage = table

    def __len__(self) -> int:
        return len(self.table[0])

    def append(self, rows: Table) -> None:
        start = len(self)
        end = start + len(rows[0])
        if end == start:
            return
        if end > len(self._storage[0]):
            self._storage = allocate_rows(self.table, end + end // 2)
            for column, values in zip(self._storage, self.table, strict=True):
                column[:start] = values
        for column, values in zip(self._storage, rows, strict=True):
            column[start:end] = values
        self.table = take_rows(self._storage, slice(end))

    def replace_column(self, name: str, values: Array) -> None:
        """Replace the column ``name`` without changing an earlier ``table``."""
        column = np.empty_like(getattr(self._storage, name))
        column[: len(values)] = values
        self._storage = self._storage._replace(**{name: column})  # type: ignore[attr-defined]
        self.table = take_rows(self._storage, slice(len(values)))


def allocate_rows(table: Table, row_count: int) -> Table:
    """Return ``row_count`` rows of zeros with the columns and dtypes of ``table``."""
    return type(table)(
        *[np.zeros((row_count, *column.shape[1:]), column.dtype) for column in table]
    )


def take_rows(table: Table, rows: Int64Array | BoolArray | slice) -> Table:
    return type(table)(*[column[rows] for column in table])


def copy_table(table: Table) -> Table:
    return type(table)(*[column.copy() for column in table])


def concatenate_tables(tables: Sequence[Table]) -> Table:
    return type(tables[0])(*map(np.concatenate, zip(*tables, strict=True)))


def to_object_array(values: Sequence[Any]) -> ObjectArray:
    return np.fromiter(values, object, len(values))


def find_rows(column: Int64Array, keys: Int64Array) -> tuple[Int64Array, Int64Array]:
    """Return the rows of ``column`` that hold one of ``keys``, and each one's index in ``keys``.

    This is a single scan of ``column``, and is fastest when there are few keys.
    """
    if not len(keys):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    key_filter = np.zeros(FILTER_SIZE, np.bool_)
    key_filter[keys & (FILTER_SIZE - 1)] = True
    rows = np.empty(len(column), np.int64)
    rows = rows[: _scan_column(column, key_filter, rows)]
    order = np.argsort(keys)
    values = column[rows]
    indices = order[np.searchsorted(keys[order], values).clip(max=len(keys) - 1)]
    is_match = keys[indices] == values
    return rows[is_match], indices[is_match]


def rank_within_groups(groups: Int64Array, priorities: Array) -> Int64Array:
    """Return each row's rank in its group, from 0, by ascending distinct ``priorities``."""
    order = np.argsort(priorities)
    order = order[np.argsort(groups[order] * len(groups) + np.arange(len(groups)))]
    positions = np.arange(len(order))
    is_first = np.diff(groups[order], prepend=-1) != 0
    ranks = np.empty(len(order), np.int64)
    ranks[order] = positions - np.maximum.accumulate(positions * is_first)
    return ranks


@kernel
def _scan_column(column: Int64Array, key_filter: BoolArray, rows: Int64Array) -> int:
    """Write to ``rows`` the rows whose low bits are set in ``key_filter``; return their number."""
    count = 0
    for row in range(len(column)):
        if key_filter[column[row] & (FILTER_SIZE - 1)]:
            rows[count] = row
            count += 1
    return count
