"""HyperLogLog sketches (Flajolet et al., 2007) of 32-bit hashes, one sketch in each row."""

import numpy as np

from nplsa.jit.decorators import jitable_inline
from nplsa.jit.types import Array, Int64Array

REGISTER_COUNT = 256
RANK_BITS = 24
BIAS_CORRECTION = 0.7213 / (1 + 1.079 / REGISTER_COUNT)
LINEAR_COUNTING_LIMIT = 2.5 * REGISTER_COUNT

_INVERSE_POWERS = np.exp2(-np.arange(256, dtype=np.float32))


@jitable_inline
def add_hash(registers: Array, row: int, value: int) -> None:
    """Add the 32-bit hash ``value`` to the sketch ``registers[row]``."""
    rank = 1
    while rank <= RANK_BITS and not value >> (RANK_BITS - rank) & 1:
        rank += 1
    register = value >> RANK_BITS
    registers[row, register] = max(registers[row, register], rank)


def estimate_cardinalities(registers: Array) -> Int64Array:
    """Estimate the distinct hashes in each row of ``registers``; the standard error is 6.5%."""
    zero_counts = np.count_nonzero(registers == 0, axis=1)
    raw = BIAS_CORRECTION * REGISTER_COUNT**2 / _INVERSE_POWERS[registers].sum(axis=1)
    linear = REGISTER_COUNT * np.log(REGISTER_COUNT / np.maximum(zero_counts, 1))
    estimates = np.where((raw < LINEAR_COUNTING_LIMIT) & (zero_counts > 0), linear, raw)
    return np.asarray(estimates.round(), np.int64)
