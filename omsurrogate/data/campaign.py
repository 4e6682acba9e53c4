"""Campaigns: numbered cases of one solver, resumable at any moment."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from omsurrogate.cfd.flow import Flow
from omsurrogate.cfd.recipe import Recipe
from omsurrogate.cfd.solver import Solver, check_transition
from omsurrogate.cfd.transition import FREE
from omsurrogate.data.cage import CageSpace
from omsurrogate.data.cases import Case, Split
from omsurrogate.data.jobs import Job
from omsurrogate.data.polars import NUMBERS_PER_POLAR, Polar
from omsurrogate.data.sampling import Space, draw
from omsurrogate.data.store import CaseWriter, read_cases
from omsurrogate.data.transitions import Transitions
from omsurrogate.data.wide import WideSpace
from omsurrogate.data.workers import Workers
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.storage import sole_use

REDRAWN = 20  # stored cases that are drawn again, to see that the settings are still the same


@dataclass(frozen=True)
class Aim:
    """Has a model choose a campaign's cases, ``per_round`` of them between trainings.

    They come in groups of ``group``, each at the optimum of one random problem, or beside one of
    the worst cases of the validation campaign ``around``.
    """

    aim: Literal["optima", "worst"]
    per_round: int
    group: int = 1
    around: str | None = None

    def __post_init__(self) -> None:
        if min(self.per_round, self.group) < 1:
            raise InputError("`per_round` and `group` must be at least 1.")
        if (self.aim == "worst") != (self.around is not None):
            raise InputError('`aim = "worst"` and `around`, a campaign\'s name, go together.')


@dataclass(frozen=True)
class Campaign:
    """``count`` cases, sampled from ``space`` unless they are aimed. Raise ``count`` for more.

    With a ``polar`` it counts polars, each of which starts from a sampled case. The built-in solver
    abandons a flow after ``step_limit`` Newton steps on its final mesh. Without ``transitions``
    every flow is turbulent.
    """

    name: str
    solver: Solver
    space: Space | CageSpace | WideSpace
    count: int
    seed: int
    split: Split = "train"
    aim: Aim | None = None
    polar: Polar | None = None
    step_limit: int | None = None
    transitions: Transitions | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w.-]*", self.name):
            raise InputError(
                f"The campaign name {self.name!r} names a folder: use letters, digits, - and _."
            )
        if isinstance(self.space, CageSpace) and self.aim and self.aim.aim == "optima":
            raise InputError(f'{self.name} has a `cage`, so its `aim` can only be "worst".')
        if self.polar and (self.aim or not isinstance(self.space, WideSpace)):
            raise InputError(
                f"{self.name} has `polars`, so it needs `library = true` and no `aim`."
            )
        if self.polar and self.solver.physics == "euler":
            raise InputError(f'{self.name} has `polars`, which seek stall. Give physics = "rans".')
        if self.transitions:
            check_transition(self.solver, Flow(0.5, 0, 1e7, FREE))

    def draw(self, index: int) -> tuple[Airfoil, Flow]:
        """The shape and the flow of that case, or those from which that polar starts."""
        if isinstance(self.space, Space):
            airfoil, flow = draw(self.space, self.solver.physics, self.seed, index)
        else:
            airfoil, flow = self.space.draw(self.seed, index)
        if self.transitions:
            flow = self.transitions.given_to(flow, self.seed, index)
        return airfoil, flow

    def job(self, index: int, airfoil: Airfoil, flow: Flow) -> Callable[[], list[Case]]:
        """A call that solves that case or polar, in any process."""
        job = Job(self.solver, airfoil, flow, self.name, index, self.split, self.step_limit)
        if self.polar and isinstance(self.space, WideSpace):
            return partial(job.polar, self.polar, self.space.toward_stall(self.seed, index))
        return job.single

    def missing(self, folder: Path) -> list[int]:
        """The cases or polars still to solve. Raises if those stored are of other settings."""
        own = folder / self.name
        stored = read_cases(own) if own.exists() else []
        spacing = NUMBERS_PER_POLAR if self.polar else 1
        solved = {c.index // spacing: c for c in stored if c.settled and c.index % spacing == 0}
        labels = {(case.campaign, case.recipe.discretization, case.split) for case in stored}
        if labels - {(self.name, Recipe(self.solver.recipe).discretization, self.split)} or not (
            self.aim or all(self._would_draw(n, solved[n]) for n in list(solved)[:REDRAWN])
        ):
            raise InputError(
                f"{own} holds cases from other settings. Only `count` may change: "
                "put the settings back, or give the campaign a new name."
            )
        return sorted(set(range(self.count)) - set(solved))

    def _would_draw(self, index: int, case: Case) -> bool:
        airfoil, flow = self.draw(index)
        if self.polar:
            flow = self.polar.first_flow(flow, airfoil.section.pitch)
        drawn = np.append(airfoil.coords[:, 1], [flow.mach, flow.alpha, flow.reynolds])
        stored = np.append(case.y, [case.mach, case.alpha, case.reynolds])
        is_near = drawn.shape == stored.shape and np.allclose(drawn, stored, atol=1e-7)
        return is_near and flow.has_transition_of(case.flow)


Choice = Callable[[Campaign, int], tuple[Airfoil, Flow]]


class Collector:
    """Has cases solved, and stores them. Only this process writes, so workers need no files."""

    def __init__(self, writers: dict[str, CaseWriter], workers: Workers) -> None:
        self._writers, self._workers = writers, workers

    def solve(self, wanted: Iterable[tuple[Campaign, int]], choose: Choice) -> Iterator[Case]:
        """Solve the cases of these numbers, and yield each once it is stored.

        A polar is stored whole, and its first case is yielded.
        """
        jobs = (campaign.job(index, *choose(campaign, index)) for campaign, index in wanted)
        for cases in self._workers.run(jobs):
            self._writers[cases[0].campaign].add(*cases)
            yield cases[0]


@contextmanager
def collecting(
    campaigns: Sequence[Campaign], folder: Path, workers: Workers
) -> Iterator[Collector]:
    """Take the campaigns' folders for this run alone, and pack their cases when it ends."""
    with ExitStack() as stack:
        writers = {campaign.name: CaseWriter(folder / campaign.name) for campaign in campaigns}
        for name, writer in writers.items():
            stack.enter_context(sole_use(folder / name))
            stack.callback(writer.pack)
        yield Collector(writers, workers)
