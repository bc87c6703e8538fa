"""Fast approximations of the logarithm and the exponential, for kernels."""

import numpy as np

from nplsa.jit.decorators import jitable_inline
from nplsa.jit.types import ONE, FloatScalar


@jitable_inline
def coarse_log(value: FloatScalar) -> np.float32:
    """Return ln(value) to within 0.031. A float's bit pattern is nearly linear in it."""
    return np.float32(np.float32(value).view(np.int32)) * np.float32(8.262958e-8) - np.float32(88.0)


@jitable_inline
def fast_exp(value: FloatScalar) -> np.float32:
    """Return exp(value) to within 0.01%, for ``value`` from -80 to 80."""
    biased_log2 = np.float32(value) * np.float32(1.442695) + np.float32(127)
    exponent = np.int32(biased_log2)
    fraction = biased_log2 - np.float32(exponent)
    slope = np.float32(0.695117) + fraction * (
        np.float32(0.227645) + np.float32(0.077067) * fraction
    )
    return np.float32(np.int32(exponent << 23).view(np.float32) * (ONE + fraction * slope))


@jitable_inline
def fast_log(value: FloatScalar) -> np.float32:
    """Return ln(value) to within 0.002, for a positive ``value``."""
    bits = np.float32(value).view(np.int32)
    mantissa = np.int32((bits & 0x7FFFFF) | 0x3F800000).view(np.float32)
    correction = (np.float32(2) - mantissa) * (np.float32(0.4102) - np.float32(0.1135) * mantissa)
    log_two = np.float32(0.693147)
    exponent = np.float32(np.int32((bits >> 23) - 127))
    return exponent * log_two + (mantissa - ONE) * (log_two + correction)
