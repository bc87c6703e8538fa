"""The documented error bounds of the approximations."""

import numpy as np
import pytest

from nplsa.jit.fast_math import coarse_log, fast_exp, fast_log


@pytest.mark.parametrize(("approximate_log", "tolerance"), [(fast_log, 0.002), (coarse_log, 0.031)])
def test_logarithm_error(approximate_log, tolerance):
    values = np.geomspace(1e-20, 1e20, 2001)
    assert list(map(approximate_log, values)) == pytest.approx(np.log(values), abs=tolerance)


def test_exponential_error():
    values = np.linspace(-80, 80, 2001)
    assert list(map(fast_exp, values)) == pytest.approx(np.exp(values), rel=1e-4, abs=0)
