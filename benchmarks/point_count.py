"""Drag of one section given as 60, 250 and 800 points, on the standard mesh. 2 CPU minutes.

python benchmarks/point_count.py
"""

from __future__ import annotations

import numpy as np
from common import in_parallel, record

from omsurrogate import SU2, Airfoil, Flow
from omsurrogate.cfd.variables import COUNT

POINTS = (60, 250, 800)
CASES = {"rae2822": Flow(0.73, 2.79, 6.5e6), "naca2412": Flow(0.7, 1.0, 6e6)}


def with_points(airfoil: Airfoil, count: int) -> Airfoil:
    """An even count of cosine-spaced points, so that none of them is the leading edge."""
    stations = (1 - np.cos(np.linspace(-np.pi, np.pi, count)[count // 2 :])) / 2
    upper, lower = airfoil.section.sample(stations)
    loop = np.concatenate([upper[::-1], lower])
    return Airfoil(np.column_stack([loop.real, loop.imag]))


def drags(name: str) -> dict[str, float]:
    shapes = {str(count): with_points(Airfoil.load(name), count) for count in POINTS}
    counts = {key: SU2().solve(shape, CASES[name]).cd / COUNT for key, shape in shapes.items()}
    return counts | {"spread_counts": float(np.ptp(list(counts.values())))}


if __name__ == "__main__":
    record("point_count", dict(zip(CASES, in_parallel(drags, CASES), strict=True)))
