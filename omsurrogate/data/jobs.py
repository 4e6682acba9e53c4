"""What a worker is sent: one case or one polar, with all that is needed to solve it."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

from omsurrogate.cfd.flow import Flow
from omsurrogate.cfd.solver import Solver
from omsurrogate.data.cases import Case, Split, run_case
from omsurrogate.data.polars import NUMBERS_PER_POLAR, Polar
from omsurrogate.geometry.airfoil import Airfoil


@dataclass(frozen=True)
class Job:
    """Number ``index`` of a campaign. The built-in solver gives up a flow at ``step_limit``."""

    solver: Solver
    airfoil: Airfoil
    flow: Flow
    campaign: str
    index: int
    split: Split
    step_limit: int | None = None

    def single(self) -> list[Case]:
        """The case of ``flow``, alone."""
        return [self._solve(self.flow)]

    def polar(self, polar: Polar, direction: int) -> list[Case]:
        """The cases of a polar from ``flow``, toward positive stall (1) or negative stall (-1).

        If the machine ended a solve, only that failure is kept, and the next run begins again.
        """
        cases = polar.march(self._solve, self.flow, direction, self.airfoil.section.pitch)
        kept = [case for case in cases if not case.settled][:1] or cases
        first = self.index * NUMBERS_PER_POLAR
        return [replace(case, index=index) for index, case in enumerate(kept, start=first)]

    def _solve(self, flow: Flow) -> Case:
        with self._limited():
            return run_case(self.solver, self.airfoil, flow, self.campaign, self.index, self.split)

    def _limited(self) -> AbstractContextManager[None]:
        if self.step_limit is None:
            return nullcontext()
        from omsurrogate.cfd.builtin.levels import step_limit  # only now, since it loads numba

        return step_limit(self.step_limit)
