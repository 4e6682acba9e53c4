"""Many operating points of one section: solved side by side, or predicted in one evaluation."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from omsurrogate.analysis.point import Analysis, Condition, analyze_at
from omsurrogate.arrays import take
from omsurrogate.cfd.flow import transition_inputs
from omsurrogate.cfd.parallel import in_parallel
from omsurrogate.cfd.solver import Solver
from omsurrogate.errors import SolveError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.surrogate.model import Model
from omsurrogate.surrogate.response import Response


class Refused(NamedTuple):
    """A flow outside the model's domain. Its lift is no result, and only confirms a peak."""

    alpha: float
    cl: float


Point = Analysis | Refused | SolveError


def analyze_all(
    model: Model,
    solver: Solver | None,
    airfoil: Airfoil,
    conditions: Sequence[Condition],
    on_point: Callable[[], None] = lambda: None,
) -> list[Point]:
    """What `analyze_at` gives for each condition alone, or why it gives nothing.

    Parameters
    ----------
    solver
        What gives the flows. With None it is the model.
    conditions
        All of them have an ``alpha``, or all have a ``cl``.
    on_point
        Called as each solve ends.
    """
    if solver is None:
        return _predicted(model, airfoil, conditions)

    def solved(condition: Condition) -> Point:
        try:
            return analyze_at(model, solver, airfoil, condition)
        except SolveError as error:
            return error
        finally:
            on_point()

    return in_parallel([partial(solved, condition) for condition in conditions])


def results_among(points: Sequence[Point]) -> list[Analysis]:
    """The points that were solved or predicted."""
    return [point for point in points if isinstance(point, Analysis)]


def _predicted(model: Model, airfoil: Airfoil, conditions: Sequence[Condition]) -> list[Point]:
    given = "alpha" if conditions[0].cl is None else "cl"
    rows = [(c.mach, c.reynolds_number, getattr(c, given)) for c in conditions]
    flows = dict(zip(("mach", "reynolds", given), np.array(rows, float).T.copy(), strict=True))
    flows |= transition_inputs([condition.flow(0.0) for condition in conditions])
    found = Response(model, [airfoil.section], flows)
    with np.errstate(all="ignore"):  # a value that is not a number counts as outside
        inside = (model.domain.margins(found.quantities) >= 0).all(axis=1)
    alphas, lifts = ((flows | found.values)[name].tolist() for name in ("alpha", "cl"))
    return [
        Analysis.of_prediction(model, airfoil, condition.flow(alphas[n]), take(found.values, n))
        if inside[n]
        else Refused(alphas[n], lifts[n])
        for n, condition in enumerate(conditions)
    ]
