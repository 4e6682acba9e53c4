"""One section, Mach number and Reynolds number, solved on meshes from coarse to fine."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property

import torch

from omsurrogate.cfd.builtin.equations import Equations, Iterate
from omsurrogate.cfd.builtin.newton import FINAL, ROUGH, Goal, converge
from omsurrogate.cfd.builtin.run import Run
from omsurrogate.cfd.builtin.starts import carried_over, first_guess
from omsurrogate.cfd.builtin.transition import TransitionalEquations
from omsurrogate.cfd.flow import Flow
from omsurrogate.cfd.mesh import REFINEMENT, build_mesh
from omsurrogate.cfd.recipe import Level, Physics
from omsurrogate.errors import Failure
from omsurrogate.geometry.section import Section

START_LEVELS = (1 / 4, 2 / 5, 2 / 3, 1, 3 / 2, 9 / 4)  # as shares of the standard mesh's cells
FIRST_TIME_STEP = 2.0  # from the free stream
NEAR_TIME_STEP = 500.0  # from another flow
LIFT_ERROR = 0.02  # of the standard mesh; a coarser one is not asked for a lift more closely
LIFT_STEPS = 25  # to hold a lift on one mesh; a flow that needs more is near stall
POLISHED = FINAL._replace(norm=3e-10, most_steps=8)
COARSER = 2 / 3  # the mesh that the error is estimated from, as a share of the cells each way
_step_limit: ContextVar[int | None] = ContextVar("step_limit", default=None)


@contextmanager
def step_limit(steps: int | None) -> Iterator[None]:
    """Have each solve in this block give up after so many Newton steps on its final mesh.

    It then raises `SolveError` as not converged. Unlike a time limit, this does not depend
    on the machine. A solve that needs no more steps gives the same flow as without it.
    """
    token = _step_limit.set(steps)
    try:
        yield
    finally:
        _step_limit.reset(token)


@dataclass(frozen=True, eq=False)
class Steady(Iterate):
    """A converged flow on the final mesh."""

    cl: float
    separation: float


@dataclass(eq=False)
class Levels:
    """Builds each mesh when it is first needed. A method gives None if it does not converge.

    The alpha of ``flow`` is not used.
    """

    section: Section
    physics: Physics
    level: Level
    flow: Flow
    run: Run
    _built: dict[Level | float, Equations] = field(default_factory=dict)
    _steps_left: int | None = field(default_factory=_step_limit.get)

    @property
    def mach(self) -> float:
        return self.flow.mach

    @cached_property
    def final(self) -> Equations:
        return self._equations(self.level)

    def cold(
        self, alpha: float, cl: float | None = None, most_separation: float = math.inf
    ) -> Steady | None:
        """From the free stream. With a ``cl``, ``alpha`` is only a first guess.

        It gives up as soon as a mesh finer than the first has more than ``most_separation``.
        """
        final = self.final
        coarser = [share for share in START_LEVELS if share < 0.9 * REFINEMENT[self.level]]
        before, time_step = self._equations(coarser[0]), FIRST_TIME_STEP
        at = first_guess(before, alpha)
        for share in coarser:
            equations, goal = self._equations(share), ROUGH._replace(slack=LIFT_ERROR / share**2)
            start = carried_over(at, before, equations)
            at = converge(equations, start, time_step, goal, cl, self.run)[0]
            if equations is not before and equations.separation(at) > most_separation:
                return None
            before, time_step = equations, NEAR_TIME_STEP
        goal = FINAL if cl is None else FINAL._replace(most_steps=LIFT_STEPS)
        return self.warm(carried_over(at, before, final), cl, goal)

    def warm(
        self, start: Iterate, cl: float | None = None, goal: Goal | None = None
    ) -> Steady | None:
        """From a state on the final mesh."""
        final, goal, before = self.final, goal or FINAL, self.run.steps
        if self._steps_left is not None:
            goal = goal._replace(most_steps=min(goal.most_steps, self._steps_left))
        at, converged = converge(final, start, NEAR_TIME_STEP, goal, cl, self.run)
        if self._steps_left is not None:
            self._steps_left -= self.run.steps - before
        if not converged:
            if self._steps_left == 0:
                raise self.run.failure(Failure.NOT_CONVERGED, "The solve reached its step limit.")
            return None
        return Steady(at.state, at.alpha, final.loads(at).cl.item(), final.separation(at))

    def polished(self, at: Iterate) -> Iterate:
        """A converged flow after a few more steps, which its slopes need more than its forces."""
        found, converged = converge(self.final, at, 1e6, POLISHED, None, self.run)
        return found if converged else at

    def drag_error(self, at: Iterate) -> float | None:
        """The final mesh's drag less the limit's, by second-order extrapolation at equal lift."""
        coarse, loads = self._equations(COARSER * REFINEMENT[self.level]), self.final.loads(at)
        start = carried_over(at, self.final, coarse)
        goal = FINAL._replace(most_steps=LIFT_STEPS, most_separation=math.inf)
        found, converged = converge(coarse, start, NEAR_TIME_STEP, goal, loads.cl.item(), self.run)
        if not converged:
            return None
        return float(coarse.loads(found).cd - loads.cd) / (COARSER**-2 - 1)

    def _equations(self, level: Level | float) -> Equations:
        if level not in self._built:
            with torch.no_grad():
                flow = self.flow
                mesh = build_mesh(
                    self.section, level, flow.reynolds if self.physics == "rans" else None
                )
                if flow.is_turbulent or level == START_LEVELS[0]:
                    self._built[level] = Equations(mesh, self.physics, flow.mach, flow.reynolds)
                else:
                    self._built[level] = TransitionalEquations(mesh, flow)
        return self._built[level]
