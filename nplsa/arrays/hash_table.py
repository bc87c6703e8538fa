"""A hash index of 64-bit keys, such as ids and hashes."""

import numpy as np

from nplsa.arrays.hashing import HASH_MULTIPLIER
from nplsa.jit.decorators import kernel
from nplsa.jit.types import Array, BoolArray, Int64Array, UInt32Array

NOT_FOUND = np.uint32(2**32 - 1)


class HashIndex:
    """Assigns ids from 0 to keys, in order of first occurrence. ``find`` is thread-safe."""

    def __init__(self, capacity: int) -> None:
        self.size = 0
        self._table = np.zeros(1 << (2 * capacity).bit_length(), np.uint32)
        self._keys = np.empty(len(self._table) // 2 + 1, np.uint64)

    @classmethod
    def from_keys(cls, keys: Array) -> "HashIndex":
        index = cls(len(keys))
        index.add(keys)
        return index

    @property
    def keys(self) -> Array:
        """The keys by id. Later additions do not modify the returned array."""
        return self._keys[1 : self.size + 1]

    def add(self, keys: Array) -> tuple[UInt32Array, UInt32Array]:
        """Return the id of each key, and the index of the first occurrence of each new key."""
        if self.size + len(keys) >= len(self._keys):
            larger = HashIndex(self.size + len(keys))
            larger.add(self.keys)
            self._table = larger._table
            self._keys = larger._keys
        ids = np.empty(len(keys), np.uint32)
        first_indices = np.empty(len(keys), np.uint32)
        new_count = _probe_keys(
            keys.view(np.uint64), self._table, self._keys, self.size, ids, first_indices
        )
        self.size += new_count
        return ids, first_indices[:new_count]

    def find(self, keys: Array) -> UInt32Array:
        """Return the id of each key, or ``NOT_FOUND``."""
        ids = np.empty(len(keys), np.uint32)
        no_insertions = np.empty(0, np.uint32)
        _probe_keys(keys.view(np.uint64), self._table, self._keys, self.size, ids, no_insertions)
        return ids


def factorize(keys: Array) -> tuple[UInt32Array, UInt32Array]:
    """Return ids in order of first occurrence, and the index of each id's first occurrence."""
    return HashIndex(len(keys)).add(keys)


def find_indices(known_keys: Array, keys: Array) -> Int64Array:
    """Return the first index of each of ``keys`` in ``known_keys``, or -1."""
    index = HashIndex(len(known_keys))
    _, first_indices = index.add(known_keys)
    indices = np.append(first_indices.astype(np.int64), -1)
    return indices.take(index.find(keys.ravel()).view(np.int32)).reshape(keys.shape)


def isin(keys: Array, known_keys: Array) -> BoolArray:
    """Compute ``np.isin`` without sorting."""
    return find_indices(known_keys, keys) >= 0


@kernel
def _probe_keys(
    keys: Array,
    table: UInt32Array,
    stored_keys: Array,
    size: int,
    ids: UInt32Array,
    first_indices: UInt32Array,
) -> int:
    """Look up ``keys`` (n,) by linear probing, fill ``ids`` (n,), and return the insertion count.

    ``table`` holds indices into ``stored_keys``, or 0 for an empty slot. Missing keys are
    inserted unless ``first_indices`` is empty.
    """
    slot_mask = np.uint64(len(table) - 1)
    new_count = np.uint64(0)
    for index in range(len(keys)):
        key = keys[index]
        slot = (key ^ key >> np.uint64(32)) * HASH_MULTIPLIER >> np.uint64(36) & slot_mask
        # One branch tests both conditions: the slot is occupied, and its key differs.
        while min(stored_keys[table[slot]] ^ key, np.uint64(table[slot])):
            slot = (slot + np.uint64(1)) & slot_mask
        entry = table[slot]
        if len(first_indices):
            is_new = np.uint64(entry == 0)
            first_indices[new_count] = index
            new_count += is_new
            entry = np.uint32(entry + is_new * (np.uint64(size) + new_count))
            table[slot] = entry
            stored_keys[entry] = key
        ids[index] = entry - 1
    return int(new_count)
