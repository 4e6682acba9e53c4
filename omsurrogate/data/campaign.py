"""Campaigns: numbered samples of a space, solved on all cores and resumable at any moment."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from omsurrogate.cfd.flow import Solver
from omsurrogate.data.cases import Case, Split, run_case
from omsurrogate.data.sampling import Space, draw
from omsurrogate.data.store import CaseWriter, read_cases
from omsurrogate.data.workers import run_unordered
from omsurrogate.errors import InputError
from omsurrogate.storage import sole_use


@dataclass(frozen=True)
class Campaign:
    """``count`` cases of one space and one solver. Raise ``count`` to add to it."""

    name: str
    solver: Solver
    space: Space
    count: int
    seed: int
    split: Split = "train"

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w.-]*", self.name):
            raise InputError(
                f"The campaign name {self.name!r} names a folder: use letters, digits, - and _."
            )

    def run(self, index: int) -> Case:
        airfoil, flow = draw(self.space, self.solver.physics, self.seed, index)
        return run_case(self.solver, airfoil, flow, self.name, index, self.split)

    def missing(self, folder: Path) -> list[int]:
        """The cases still to be solved. Raises if those in ``folder`` are of other settings."""
        own = folder / self.name
        stored = read_cases(own) if own.exists() else []
        if not all(self._would_draw(case) for case in stored[:20]):
            raise InputError(
                f"{own} holds cases from other settings. Only `count` may change: "
                "put the settings back, or give the campaign a new name."
            )
        return sorted(set(range(self.count)) - {case.index for case in stored if case.settled})

    def _would_draw(self, case: Case) -> bool:
        airfoil, flow = draw(self.space, self.solver.physics, self.seed, case.index)
        drawn = np.append(airfoil.coords[:, 1], [flow.mach, flow.alpha, flow.reynolds])
        stored = np.append(case.y, [case.mach, case.alpha, case.reynolds])
        labels = (case.campaign, case.recipe, case.split)
        return labels == (self.name, self.solver.recipe, self.split) and (
            drawn.shape == stored.shape and np.allclose(drawn, stored, atol=1e-7)
        )


def generate(campaigns: Sequence[Campaign], folder: Path, workers: int) -> Iterator[Case]:
    """Solve what is missing from ``folder``, and yield each case once it is stored.

    The campaigns advance together, so an interrupted run leaves each about equally complete.
    """
    with ExitStack() as stack:
        writers = {c.name: stack.enter_context(_sole_writer(folder / c.name)) for c in campaigns}
        jobs = [(campaign, index) for campaign in campaigns for index in campaign.missing(folder)]
        jobs.sort(key=lambda job: job[1] / job[0].count)
        for case in stack.enter_context(closing(run_unordered(Campaign.run, jobs, workers))):
            writers[case.campaign].add(case)
            yield case


@contextmanager
def _sole_writer(folder: Path) -> Iterator[CaseWriter]:
    writer = CaseWriter(folder)
    with sole_use(folder):
        try:
            yield writer
        finally:
            writer.pack()
