"""Flexible GMRES, in the precision of its right side.

SciPy's spends a further solve with the preconditioner at each end, which here is a third of all.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Found(NamedTuple):
    """``left`` is the norm of the residual, as a share of the right side's."""

    x: np.ndarray
    iterations: int
    left: float


def gmres(
    multiply: Callable[[np.ndarray], np.ndarray],
    precondition: Callable[[np.ndarray], np.ndarray],
    right: np.ndarray,
    tolerance: float,
    most: int,
) -> Found:
    """Solve until ``tolerance`` is left, or for ``most`` iterations.

    The preconditioner's results may be of another shape than ``right``.
    """
    size = np.linalg.norm(right)
    basis, hessenberg = np.empty((most + 1, right.size), right.dtype), np.zeros((most + 1, most))
    basis[0] = right.ravel() / size
    directions, null = [], np.ones(1)
    for n in range(most):
        directions.append(precondition(basis[n].reshape(right.shape)))
        w = multiply(directions[-1]).ravel()
        hessenberg[: n + 1, n] = overlaps = basis[: n + 1] @ w
        w -= overlaps @ basis[: n + 1]
        hessenberg[n + 1, n] = length = np.linalg.norm(w)
        basis[n + 1] = w / length
        # The least residual lies along the vector that is normal to the columns so far.
        null = np.append(null, -(null @ hessenberg[: n + 1, n]) / length)
        left = float(1 / np.linalg.norm(null))
        if not left > tolerance:
            break
    if not np.isfinite(left):
        return Found(np.zeros_like(directions[0]), n + 1, 1.0)
    target = np.eye(n + 2)[0] * size
    mix = np.linalg.lstsq(hessenberg[: n + 2, : n + 1], target, rcond=None)[0].astype(right.dtype)
    return Found(np.tensordot(mix, directions, 1), n + 1, left)
