"""The alpha at which a figure such as Cl or L/D is greatest, from a model or a solver alike."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from omsurrogate.analysis.point import Analysis, Condition, analyze_at
from omsurrogate.cfd.solver import Solver
from omsurrogate.errors import OutsideDomainError, SolveError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.surrogate.model import Model

HIGHEST = 40  # degrees from the chord, either way
FAILURES_ON_THE_WAY = 6  # whole degrees that are tried, toward level, for a first result


def peak(
    model: Model,
    solver: Solver | None,
    airfoil: Airfoil,
    condition: Condition,
    figure: Callable[[Analysis], float],
    start: float,
    or_edge: bool = False,
) -> Analysis:
    """Climb in whole degrees to the nearest peak of ``figure``, and then close in on it once.

    A flow that cannot be solved, or is outside the model's domain, counts as lower than any. The
    result is always a flow that was evaluated, so its figure is at most the true peak's.

    Parameters
    ----------
    solver
        What gives the flows. With None it is the model.
    condition
        The Mach and Reynolds numbers. Its lift or alpha is ignored.
    start
        An alpha near the peak, in degrees from the x axis of the points.
    or_edge
        Whether the edge of the model's domain will do, if the figure is still rising there.
        Otherwise that raises `OutsideDomainError`.
    """
    pitch, found, errors = airfoil.section.pitch, dict[float, Analysis | None](), []

    def height(angle: float) -> float:
        """The built-in solver remembers its flows at whole degrees from the chord."""
        if angle not in found:
            at = replace(condition, cl=None, alpha=angle - pitch)
            try:
                found[angle] = analyze_at(model, solver, airfoil, at)
            except (SolveError, OutsideDomainError) as error:
                found[angle] = None
                errors.append(error)
        point = found[angle]
        return -math.inf if point is None else figure(point)

    angle = float(round(start + pitch))
    while height(angle) == -math.inf:
        if len(errors) == FAILURES_ON_THE_WAY or angle == 0:
            raise errors[0]
        angle -= math.copysign(1, angle)
    for way in (1, -1):
        while abs(angle) < HIGHEST and height(angle + way) > height(angle):
            angle += way
    before, top, after = (height(angle + step) for step in (-1, 0, 1))
    if np.isfinite(before + after) and (bend := before - 2 * top + after) < 0:
        height(angle + round((before - after) / (2 * bend), 2))
    elif after == -math.inf:
        still_rising = not -math.inf < height(angle + 0.5) < top
        if still_rising and isinstance(errors[-1], OutsideDomainError) and not or_edge:
            raise errors[-1]
    return max((point for point in found.values() if point), key=figure)
