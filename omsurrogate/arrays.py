"""The array types of the public interfaces."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
ComplexArray = NDArray[np.complex128]


def as_complex(points: Array) -> ComplexArray:
    """x + iy of (n, 2) points. It may share their memory."""
    return np.ascontiguousarray(points, dtype=float).view(complex)[:, 0]
