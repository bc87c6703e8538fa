"""The array and scalar types that kernels take."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Float32Array = NDArray[np.float32]
Float64Array = NDArray[np.float64]
UInt32Array = NDArray[np.uint32]
Int64Array = NDArray[np.int64]
BoolArray = NDArray[np.bool_]
Array = NDArray[Any]
FloatScalar = float | np.float32
IndexScalar = int | np.uint32
ZERO = np.float32(0)
ONE = np.float32(1)
