"""What a design gains or loses away from the flow that it was made for."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

import numpy as np

from omsurrogate.analysis import envelope
from omsurrogate.analysis.batch import Point, analyze_all, results_among
from omsurrogate.analysis.boundaries import Reading
from omsurrogate.analysis.bucket import Bucket, noisier, tripped
from omsurrogate.analysis.grid import Grid
from omsurrogate.analysis.point import Analysis, Condition
from omsurrogate.analysis.polar import Polar
from omsurrogate.cfd.flow import Flow
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.cfd.solver import Solver
from omsurrogate.cfd.transition import TURBULENT
from omsurrogate.cfd.variables import COUNT
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.surrogate.model import Model

LOW_SPEED = 0.2  # the Mach number of Clmax, unless the design is slower
TRANSONIC = 0.4  # a slower design's buffet onset and divergence are not worth their solves
MAP_MACHS = 12
NOTICEABLE = {"cl_max": 0.02, "buffet_cl": 0.02, "divergence_mach": 0.005, "cd": 2 * COUNT}
"""The least loss in each quantity that is called clear, however certain it is."""


@dataclass(frozen=True)
class Change:
    """One quantity of the baseline and of the optimum. A value that was not reached is None.

    Attributes
    ----------
    name
        A key of `NOTICEABLE`.
    mach, cl, reynolds, transition, ncrit
        What was held. One that the quantity does not hold is None.
    uncertainty
        Of the difference: the root of the sum of the squares of the two predictions'.
    verified
        Whether the values are a solver's.
    """

    name: str
    mach: float | None
    cl: float | None
    reynolds: float
    verified: bool
    baseline: float | None
    optimum: float | None
    uncertainty: float
    transition: str = TURBULENT
    ncrit: float | None = None

    @property
    def is_worse(self) -> bool:
        """Whether the loss is noticeable, and beyond the uncertainty."""
        if self.baseline is None or self.optimum is None:
            return False
        loss = (self.optimum - self.baseline) * (1 if self.name == "cd" else -1)
        return loss > max(self.uncertainty, NOTICEABLE[self.name])


class Curves(NamedTuple):
    """One section's flows: at the design's Mach number, at its lift, and at low speed."""

    polar: Sequence[Point]
    drag_rise: Sequence[Point]
    stall: Sequence[Point]


class Survey(NamedTuple):
    """Of one section: the model's curves and map, any solved flows, and each of the quantities.

    The curves and the map are of turbulent flow. A design that is clean has a ``bucket`` as well,
    and the flows ``beside`` it belong to that.
    """

    predicted: Curves
    solved: Curves
    map: Grid
    found: list[Reading | None]
    beside: list[Point]
    bucket: Bucket | None


@dataclass(frozen=True, eq=False)
class OffDesign:
    """The baseline and the optimum around the ``design`` condition, and at ``low_speed``.

    ``model`` names what predicted the curves. ``recipe``, ``flow_solves`` and ``failures`` tell of
    the solves that were run for this comparison; without any, ``recipe`` is None.
    """

    design: Condition
    low_speed: Condition
    baseline: Survey
    optimum: Survey
    changes: list[Change]
    model: str
    recipe: str | None
    flow_solves: int
    failures: list[str]

    @classmethod
    def of(
        cls,
        model: Model,
        solver: Solver | None,
        baseline: Airfoil,
        optimum: Analysis,
        low_speed: Flow | None = None,
        stalls: tuple[Analysis, Analysis] | None = None,
    ) -> OffDesign:
        """Compare two sections. One that is outside the model's domain only leaves gaps.

        Parameters
        ----------
        solver
            What gives the quantities. With None it is the model, which always draws the curves.
        optimum
            The optimized section's flow at the design point. Both are compared around its lift.
        low_speed
            The Mach and Reynolds numbers of Clmax. By default, `LOW_SPEED` and the design's.
        stalls
            The two sections' flows at that Clmax, if a solver has found them already.
        """
        flow, ledger = optimum.flow, None if solver is None else Ledger(solver)
        design = Condition.at_lift(flow, round(optimum.cl, 3))
        slow = low_speed or Flow(min(flow.mach, LOW_SPEED), 0, flow.reynolds)
        at_stall = Condition(slow.mach, slow.reynolds, alpha=0)
        before, after = (
            _survey(model, ledger, airfoil, design, at_stall, known)
            for airfoil, known in zip(
                (baseline, optimum.airfoil), stalls or (None, None), strict=True
            )
        )
        solved, fast = ledger is not None, ledger is not None and design.mach >= TRANSONIC
        turbulent = replace(design, transition=TURBULENT, ncrit=None)
        held: list[tuple[str, float | None, float | None, Condition, bool]] = [
            ("cl_max", slow.mach, None, at_stall, solved or stalls is not None),
            ("buffet_cl", design.mach, None, turbulent, fast),
            ("divergence_mach", None, design.cl, turbulent, fast),
            *(("cd", at.mach, at.cl, at, solved) for at in _beside(design)),
        ]
        changes = []
        pairs = zip(before.found, after.found, strict=True)
        for (name, mach, cl, at, verified), pair in zip(held, pairs, strict=True):
            values = *_compared(*pair), at.flow(0.0).transition, at.ncrit
            changes.append(Change(name, mach, cl, at.reynolds_number, verified, *values))
        cost = (str(ledger.recipe), ledger.flow_solves, ledger.failures) if ledger else None
        return cls(design, at_stall, before, after, changes, model.name, *(cost or (None, 0, [])))

    def summary(self) -> dict[str, object]:
        figures = [asdict(change) | {"worse": change.is_worse} for change in self.changes]
        names = ("model", "recipe", "flow_solves", "failures")
        return {name: getattr(self, name) for name in names} | {"figures": figures}


def _beside(design: Condition) -> list[Condition]:
    """Two points at 30% less and more lift, and two at a lower and a higher Mach number.

    A design that is clean has two more: in noisier air, and tripped.
    """
    mach, cl = design.mach, design.cl or 0
    step = max(0.3 * abs(cl), 0.1)
    machs = (max(mach - 0.06, envelope.MACHS[0]), min(mach + 0.02, envelope.MACHS[-1]))
    points = [replace(design, cl=round(cl + way * step, 3)) for way in (-1, 1)]
    points += [replace(design, mach=round(other, 6)) for other in machs]
    return [*points, noisier(design), tripped(design)] if design.flow(0.0).is_clean else points


def _survey(
    model: Model,
    solver: Solver | None,
    airfoil: Airfoil,
    design: Condition,
    low_speed: Condition,
    at_stall: Analysis | None,
) -> Survey:
    mach, reynolds, cl = design.mach, design.reynolds_number, design.cl or 0

    def sweeps(fast: Solver | None, slow: Solver | None) -> tuple[Polar, Polar, Polar]:
        return (
            envelope.buffet_sweep(model, fast, airfoil, mach, reynolds),
            envelope.mach_sweep(model, fast, airfoil, cl, reynolds),
            envelope.stall_sweep(model, slow, airfoil, low_speed.mach, low_speed.reynolds_number),
        )

    polar, rise, slow = predicted = sweeps(None, None)
    if solver is not None:
        polar, rise, slow = sweeps(
            solver if mach >= TRANSONIC else None, None if at_stall else solver
        )
    beside = analyze_all(model, solver, airfoil, _beside(design))
    known = [at_stall] if at_stall else []
    bucket = Bucket.of(model, airfoil, design) if design.flow(0.0).is_clean else None
    alike = beside if design.flow(0.0).is_turbulent else []
    shown = polar.points + alike[:2], rise.points + alike[2:], slow.points + known
    solved = Curves(*([p for p in results_among(points) if p.verified] for points in shown))
    stall = _output_at(at_stall, "cl") if at_stall else slow.stall()
    found = [stall, polar.buffet(), rise.divergence(), *(_output_at(p, "cd") for p in beside)]
    machs = np.linspace(max(mach - 0.14, 0.1), min(max(mach + 0.08, 0.65), 0.95), MAP_MACHS)
    alphas, held = envelope.model_alphas(model, airfoil, 0.5), Condition(mach, reynolds, alpha=0)
    grid = Grid.of(model, None, airfoil, held, machs.tolist(), alphas)
    return Survey(
        Curves(*(curve.points for curve in predicted)), solved, grid, found, beside, bucket
    )


def _output_at(point: Point, name: str) -> Reading | None:
    if not isinstance(point, Analysis):
        return None
    uncertainty = point.uncertainty.get(name, 0)
    return Reading(getattr(point, name), point.flow.alpha, uncertainty, point.verified)


def _compared(*pair: Reading | None) -> tuple[float | None, float | None, float]:
    before, after = (None if one is None else one.value for one in pair)
    return before, after, math.hypot(*(one.uncertainty for one in pair if one))
