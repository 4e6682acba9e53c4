"""Optimize the corrected model inside a trust region, with any OpenMDAO driver."""

from __future__ import annotations

import warnings
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import openmdao.api as om
from openmdao.core.driver import Driver

from omsurrogate.arrays import Array
from omsurrogate.optimization.design import Design
from omsurrogate.optimization.local_model import LocalModel
from omsurrogate.optimization.tuning import MERIT
from omsurrogate.optimization.verifier import Point


class Region(NamedTuple):
    """Where a step may end: within ``radius`` of the centre, and on its side of each wall.

    A wall is a row w, which stands for the designs x with w @ [x, -1] <= 0.
    """

    radius: float
    walls: tuple[Array, ...] = ()


def best_step(
    optimizer: Driver,
    design: Design,
    local: LocalModel,
    centre: Point,
    region: Region,
    near: Array | None,
    iterations: int | None,
) -> Array:
    """The best design in the ``region``, or the feasible one nearest to ``near``.

    Where the constraints cannot be met there, the step removes as much of the centre's
    excess as it can. The optimizer is stopped after ``iterations``, if that is given.
    """
    component = _Step(design, local, centre, region, near, iterations)
    with warnings.catch_warnings():
        # Optimizers that write files share one folder for all steps, inside the problem's own.
        warnings.filterwarnings("ignore", message=".*problem name 'search'")
        folder = design.model.get_outputs_dir()
        problem = om.Problem(driver=optimizer, name="search", reports=False, work_dir=folder)
        problem.model.add_subsystem("step", component, promotes=["*"])
        # The trust region's slope is zero at its centre, which drivers take for a modelling error.
        warnings.simplefilter("ignore", om.DerivativesWarning)
        with suppress(_Enough):
            problem.setup().run_driver()
    step = component.to_x @ problem.get_val("step")
    step *= region.radius / max(local.length(step), region.radius)
    return np.asarray((centre.x + step).clip(design.x_lower, design.x_upper))


class _Enough(Exception):
    """The optimizer has had its iterations."""


class _Step(om.ExplicitComponent):
    """The user's problem in well-scaled variables, in which the trust region has radius 1.

    ``shortfall`` is the share of the centre's excess that is left. A zero step with a shortfall of
    1 meets every constraint, so the optimizer always has a feasible start.
    """

    def __init__(
        self,
        design: Design,
        local: LocalModel,
        centre: Point,
        region: Region,
        near: Array | None,
        iterations: int | None,
    ) -> None:
        super().__init__()
        self._iterations_left = np.inf if iterations is None else iterations
        self.to_x = local.to_x * region.radius
        self._design, self._centre = design, centre
        self._near = (
            None if near is None else np.linalg.lstsq(self.to_x, near - centre.x, rcond=None)[0]
        )
        self._scales = local.scales * region.radius
        self._excess = local.excess(centre.responses) / self._scales[1:]
        self._penalty = MERIT.shortfall_penalty * float(np.linalg.norm(self._excess))
        reach = local.trusted @ local.to_x
        self._reach = reach.T @ reach
        # The variables' bounds and the walls become linear constraints on the step.
        walls = np.reshape(region.walls, (-1, len(centre.x) + 1))
        normals = np.vstack([np.eye(len(centre.x)), walls[:, :-1]])
        lowest = np.append(design.x_lower, np.full(len(walls), -np.inf))
        ends = np.array([lowest, np.append(design.x_upper, walls[:, -1])])
        rooms = (ends - normals @ centre.x).clip([[-np.inf], [0]], [[0], [np.inf]])
        widths = np.linalg.norm(normals @ self.to_x, axis=1)
        bounded = (widths > 0) & np.isfinite(ends).any(axis=0)
        self._travel = (normals @ self.to_x)[bounded] / widths[bounded, None]
        travel = rooms[:, bounded] / widths[bounded]
        limits = (np.array([local.lower, local.upper]) - centre.responses[1:]) / self._scales[1:]
        lower, upper = np.hstack([limits, travel, [[-np.inf], [1]]])
        # Each limit becomes "= 0" or "<= 0", as optimizers differ on two-sided and infinite bounds.
        rows, fixed = np.eye(len(lower)), lower >= upper
        below, above = ~fixed & np.isfinite(upper), ~fixed & np.isfinite(lower)
        self._rows = np.vstack([rows[fixed], rows[below], -rows[above]])
        self._bounds = np.hstack([lower[fixed], upper[below], -lower[above]])
        self._equalities = int(fixed.sum())

    def setup(self) -> None:
        self.add_input("step", np.zeros(self.to_x.shape[1]))
        self.add_input("shortfall", 1.0)
        self.add_output("objective")
        self.add_output("limits", shape=len(self._bounds))
        self.declare_partials("*", "*")
        self.add_design_var("step")
        self.add_design_var("shortfall", lower=0, upper=1)
        self.add_objective("objective")
        equalities, inequalities = np.split(np.arange(len(self._bounds)), [self._equalities])
        self.add_constraint("limits", indices=inequalities, upper=0)
        if self._equalities:
            self.add_constraint("limits", indices=equalities, equals=0, alias="equalities")

    def compute(self, inputs: Any, outputs: Any) -> None:
        step, shortfall = inputs["step"], inputs["shortfall"]
        responses = self._design.evaluate(self._centre.x + self.to_x @ step)
        change = (responses - self._centre.responses) / self._scales
        goal = change[0] if self._near is None else np.sum((step - self._near) ** 2) / 2
        outputs["objective"] = goal + self._penalty * shortfall
        limited = np.hstack(
            [change[1:] - shortfall * self._excess, self._travel @ step, step @ self._reach @ step]
        )
        outputs["limits"] = self._rows @ limited - self._bounds

    def compute_partials(self, inputs: Any, partials: Any) -> None:
        # Optimizers take slopes once an iteration, at the design that it ends on.
        self._iterations_left -= 1
        if self._iterations_left < 0:
            raise _Enough
        step = inputs["step"]
        slopes = self._design.jacobian() @ self.to_x / self._scales[:, None]
        partials["objective", "step"] = slopes[0] if self._near is None else step - self._near
        partials["objective", "shortfall"] = self._penalty
        limited = np.vstack([slopes[1:], self._travel, 2 * self._reach @ step])
        partials["limits", "step"] = self._rows @ limited
        partials["limits", "shortfall"] = -self._rows[:, : len(self._excess)] @ self._excess
