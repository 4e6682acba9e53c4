"""Converge a flow on one mesh.

The pseudo time step grows while steps succeed, so that the method ends as Newton's. A step that
raises the residual is halved, and one that raises it much is not taken. Where the residual stops
falling because a shock hops between two cells, the time step is capped lower and lower.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from omsurrogate.cfd.builtin.equations import Equations, Evaluated, Iterate
from omsurrogate.cfd.builtin.run import Run
from omsurrogate.cfd.builtin.step import Stepper, Trial
from omsurrogate.cfd.builtin.strip import settle_worst_strip
from omsurrogate.cfd.flow import LARGELY_SEPARATED


class Goal(NamedTuple):
    """When a flow has converged, and when to give up.

    Attributes
    ----------
    norm, cl, cd
        The limits on the residual over the Mach number, and on the last step's change of lift and
        of drag. A target lift must be met within a tenth of ``cl``.
    least_slope, most_separation
        Past either the flow is near stall, and alpha is not moved toward a lift. The slope is of Cl
        per degree.
    slack
        Nor is it moved while Cl is within this of the target.
    """

    norm: float
    cl: float
    cd: float
    least_slope: float
    most_separation: float
    most_steps: int
    slack: float = 0.0


FINAL = Goal(
    norm=3e-7, cl=1e-4, cd=5e-6, least_slope=0.01, most_separation=LARGELY_SEPARATED, most_steps=120
)
ROUGH = Goal(norm=1e-2, cl=1e-2, cd=5e-4, least_slope=0.06, most_separation=0.1, most_steps=20)
"""For a flow on a coarser mesh, which only starts another."""

NEWTON_LIKE = 100.0  # the least time step with which a step goes nearly all the way
HALVE_ABOVE, REJECT_ABOVE = 1.5, 3.0  # times the residual before the step
MOST_REACH, PATIENCE = 30.0, 6
HARMLESS = 1e-3  # a step that ends with less residual is never rejected
LIFT_WEIGHT = 0.1  # what the error in a target lift counts for, beside the residual
STALE_ITERATIONS, STALE_CHANGE = 11, 3.0  # past either, the preconditioner is made again


@dataclass
class _Pacing:
    """The time step. It is at most ``reach`` over the residual, but that alone leaves it 20."""

    time_step: float
    reach: float = MOST_REACH
    lowest: float = np.inf  # of the residuals since ``reach`` last changed
    idle: list[float] = field(default_factory=list)  # the change of lift in each step since then

    def reject(self) -> None:
        self.time_step = min(self.time_step / 5, 1e3)

    def watch(self, norm: float, lift_change: float) -> None:
        """After steps with no new low, cut ``reach``; or raise it if the lift drifts one way."""
        self.idle.append(lift_change)
        if norm < 0.7 * self.lowest:
            self.lowest, self.idle = norm, []
        elif len(self.idle) == PATIENCE:
            drifts = abs(sum(self.idle)) > 0.7 * sum(map(abs, self.idle))
            self.reach = min(self.reach * (3.0 if drifts else 0.2), MOST_REACH)
            self.lowest, self.idle = norm, []

    def accept(self, before: float, after: float, held: float, is_hard: bool) -> None:
        """From the residuals, the share of the nodes held back, and whether GMRES struggled."""
        if held > 0.01 or is_hard:
            factor = 0.5
        elif not held or after < before / 2:
            factor = 3.0
        else:
            factor = 1.3 if after < before else 1.0
        self.time_step = min(factor * self.time_step, max(self.reach / (after + 1e-9), 20.0))

    def has_left(self, factored_at: float) -> bool:
        """Whether a preconditioner for that time step no longer suits."""
        ratio = self.time_step / factored_at
        return ratio < 1 / 30 or (ratio > 30 and factored_at < NEWTON_LIKE)


def converge(
    equations: Equations, start: Iterate, time_step: float, goal: Goal, cl: float | None, run: Run
) -> tuple[Iterate, bool]:
    """The last iterate, and whether it meets the ``goal``. With a ``cl``, alpha is an unknown."""
    stepper, pacing = Stepper(equations), _Pacing(time_step)
    at = settle_worst_strip(equations, equations.evaluate(start))
    forces, stale, factored_at = _forces(equations, at), True, time_step
    for _ in range(goal.most_steps):
        time_step = pacing.time_step
        if is_fresh := stale or pacing.has_left(factored_at):
            stepper.refresh(at, time_step)
            factored_at = time_step
        target = None
        if cl is not None and time_step >= NEWTON_LIKE and abs(cl - forces[0]) >= goal.slack:
            aim = float(forces[0].clip(cl - goal.slack / 2, cl + goal.slack / 2))
            target = aim if equations.separation(at) < goal.most_separation else None
        found = stepper.step(at, time_step, target, goal.least_slope)
        before = at.norm + (0.0 if target is None else LIFT_WEIGHT * abs(target - forces[0]))
        trial = _line_search(equations, stepper, at, found.x, before)
        point, reached = trial.point, _forces(equations, trial.point)
        run.count_step(equations.layout, time_step, is_fresh, found.iterations, point, reached)

        if point.norm > max(REJECT_ABOVE * before, HARMLESS) or found.left > 0.9:
            if is_fresh:
                pacing.reject()
            stale = True
            continue
        stale = found.iterations > STALE_ITERATIONS or trial.change > STALE_CHANGE
        held = trial.held / equations.layout.size
        moved, has_turned = reached - forces, point.alpha != at.alpha
        pacing.watch(point.norm, moved[0])
        pacing.accept(at.norm, point.norm, held, is_hard=is_fresh and found.left > 0.5)
        at, forces = point, reached
        settled = at.norm < goal.norm * equations.mach and all(abs(moved) < [goal.cl, goal.cd])
        if time_step >= NEWTON_LIKE and settled:
            on_target = cl is None or abs(cl - forces[0]) < goal.cl / 10 + goal.slack
            if on_target or not has_turned:
                return at, on_target
    return at, False


def _line_search(
    equations: Equations, stepper: Stepper, at: Evaluated, x: np.ndarray, before: float
) -> Trial:
    """The whole step, or half of it."""

    def take(share: float) -> Trial:
        trial = stepper.take(at, share * x)
        return trial._replace(point=settle_worst_strip(equations, trial.point))

    whole = take(1.0)
    if whole.point.norm < HALVE_ABOVE * before:
        return whole
    return min(whole, take(0.5), key=lambda trial: trial.point.norm)


def _forces(equations: Equations, at: Iterate) -> np.ndarray:
    return np.array(equations.loads(at)[:2])
