"""64-bit string hashes.

Checkpoints store these hashes, so they must be the same in every process and release. Strings
with equal hashes are treated as equal. The hash is not cryptographic: among a million strings, an
accidental collision has a probability of about 3e-8.
"""

from collections.abc import Sequence

import numpy as np

from nplsa.jit.decorators import kernel
from nplsa.jit.types import Array, UInt32Array

HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
NO_AUTHOR = 0

FNV_OFFSET = np.uint64(0xCBF29CE484222325)
FNV_PRIME = np.uint64(0x100000001B3)


def hash_authors(names: Sequence[str | None]) -> Array:
    """Return the hash of each name, or ``NO_AUTHOR`` where it is None or empty."""
    if not any(names):
        return np.zeros(len(names), np.uint64)
    return hash_strings([name or "" for name in names])


def hash_strings(strings: Sequence[str]) -> Array:
    """Return the hash of each string. The empty string hashes to 0."""
    offsets = np.zeros(len(strings) + 1, np.uint32)
    np.fromiter(map(len, strings), np.uint32, len(strings)).cumsum(out=offsets[1:])
    return hash_spans(to_code_points("".join(strings)), offsets[:-1], offsets[1:])


def hash_spans(code_points: UInt32Array, starts: UInt32Array, ends: UInt32Array) -> Array:
    """Return the hash of each string ``code_points[starts[i]:ends[i]]``."""
    hashes = np.empty(len(starts), np.uint64)
    _compute_fnv_hashes(code_points, starts, ends, hashes)
    return hashes


def to_code_points(string: str) -> UInt32Array:
    return np.array([string]).view(np.uint32)[: len(string)]


@kernel
def _compute_fnv_hashes(
    code_points: UInt32Array, starts: UInt32Array, ends: UInt32Array, hashes: Array
) -> None:
    """Fill ``hashes`` (n,) with FNV-1a over code points, times ``HASH_MULTIPLIER``."""
    for span in range(len(hashes)):
        value = FNV_OFFSET
        for index in range(starts[span], ends[span]):
            value = (value ^ np.uint64(code_points[index])) * FNV_PRIME
        hashes[span] = value * HASH_MULTIPLIER * np.uint64(ends[span] > starts[span])
