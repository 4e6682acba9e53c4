"""The modes in which a new base sees shapes. Each function gives the weights that define them."""

from __future__ import annotations

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.geometry import encoding
from omsurrogate.geometry.ffd import FFD
from omsurrogate.geometry.section import STATIONS

WHITENING = 0.25  # 0 keeps the modes' own spreads, and 1 makes them equal
FIRST_MODE_SPREAD = 0.7


def principal_modes(ordinates: Array, count: int) -> dict[str, Array]:
    """The main components of the surface's slope, in rising order."""
    variances, vectors = np.linalg.eigh(np.cov((ordinates @ encoding.SLOPES).T))
    spread = np.sqrt(variances[-count:].clip(min=1e-4))
    return {
        "mean_shape": ordinates.mean(axis=0),
        "modes": vectors[:, -count:],
        "mode_scale": FIRST_MODE_SPREAD / spread[-1] * (spread[-1] / spread) ** WHITENING,
    }


def cage_modes(ordinates: Array, cage: tuple[int, int]) -> dict[str, Array]:
    """The rises of a Bernstein cage that take the mean shape nearest to the one given."""
    mean = ordinates.mean(axis=0)
    with_nose = np.column_stack([np.append(np.tile(STATIONS, 2), 0), np.append(mean, 0)])
    slopes = FFD.around(with_nose, *cage).basis[:-1].T @ encoding.SLOPES
    to_rises = np.linalg.pinv(slopes)
    spread = (ordinates @ encoding.SLOPES @ to_rises).std(axis=0)
    return {
        "mean_shape": mean,
        "modes": to_rises,
        "mode_slopes": slopes,
        "mode_scale": FIRST_MODE_SPREAD / spread.clip(min=1e-5),
    }
