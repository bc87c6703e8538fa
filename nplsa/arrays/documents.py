"""The sparse document-term matrix."""

from typing import NamedTuple

import numpy as np

from nplsa.jit.decorators import kernel
from nplsa.jit.types import Array, Float32Array, Int64Array, UInt32Array


class Documents(NamedTuple):
    """A CSR matrix: post ``d`` has the distinct word ids ``indices[indptr[d]:indptr[d + 1]]``."""

    indptr: UInt32Array
    indices: UInt32Array
    counts: Float32Array
    sample_weights: Float32Array
    """The training weight of each post, from 0 to 1."""

    @classmethod
    def from_csr(cls, indptr: Array, indices: Array, counts: Array) -> "Documents":
        return cls(
            indptr=indptr.astype(np.uint32, copy=False),
            indices=indices.astype(np.uint32, copy=False),
            counts=counts.astype(np.float32, copy=False),
            sample_weights=np.ones(len(indptr) - 1, np.float32),
        )

    @classmethod
    def empty(cls) -> "Documents":
        return cls.from_csr(np.zeros(1), np.zeros(0), np.zeros(0))

    @property
    def size(self) -> int:
        return len(self.sample_weights)

    @property
    def lengths(self) -> UInt32Array:
        return self.indptr[1:] - self.indptr[:-1]

    def take(self, rows: Int64Array) -> "Documents":
        indptr = select_row_offsets(self.indptr, rows)
        return Documents(
            indptr=indptr,
            indices=gather_rows(self.indptr, rows, self.indices, indptr[-1]),
            counts=gather_rows(self.indptr, rows, self.counts, indptr[-1]),
            sample_weights=self.sample_weights.take(rows),
        )

    def concatenate(self, *others: "Documents") -> "Documents":
        if not others:
            return self
        parts = [self]
        entry_count = len(self.indices)
        for part in others:
            parts.append(part._replace(indptr=part.indptr[1:] + entry_count))
            entry_count += len(part.indices)
        return Documents._make(np.concatenate(column) for column in zip(*parts, strict=True))


def select_row_offsets(indptr: UInt32Array, rows: Int64Array) -> UInt32Array:
    """Return the ``indptr`` of the CSR matrix that consists of ``rows``."""
    offsets = np.zeros(len(rows) + 1, np.uint32)
    np.cumsum(indptr[1:].take(rows) - indptr[:-1].take(rows), out=offsets[1:])
    return offsets


def gather_rows(indptr: UInt32Array, rows: Int64Array, values: Array, size: int) -> Array:
    """Concatenate ``values[indptr[row]:indptr[row + 1]]`` for ``rows``, ``size`` in total."""
    output = np.empty(size, values.dtype)
    unsigned = f"u{values.itemsize}"  # one compiled kernel serves all dtypes of a size
    _copy_rows(indptr, rows, values.view(unsigned), output.view(unsigned))
    return output


@kernel
def _copy_rows(indptr: UInt32Array, rows: Int64Array, values: Array, output: Array) -> None:
    """Copy the entries of ``rows`` (n,) from ``values`` (entries,) to ``output`` (size,)."""
    target = np.uint64(0)
    for row in rows:
        for source in range(indptr[row], indptr[row + 1]):
            output[target] = values[source]
            target += np.uint64(1)
