"""A solver with a memory: it counts its solves and repeats none."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np

from omsurrogate.cfd.archive import Archive, Request
from omsurrogate.cfd.flow import Flow, Gradient, Solution
from omsurrogate.cfd.recipe import Recipe
from omsurrogate.cfd.solver import (
    Solver,
    Sum,
    Weights,
    check_transition,
    differentiable,
    outputs_of,
    weights_of,
)
from omsurrogate.errors import InputError, SolveError
from omsurrogate.geometry.airfoil import Airfoil

REMEMBERED = 200  # solutions in memory, each with its flow field
_Result = TypeVar("_Result", Solution, Gradient)


class Ledger:
    """Wraps a `Solver`, and is one. It counts the solves, and runs none of them twice.

    A ledger may wrap another, to count one run's solves apart. Those that the inner one already
    holds are then `reused`.

    Parameters
    ----------
    solver
        What solves the flows and the adjoints.
    warm
        Whether each solve is offered the nearest earlier one as a start. That is quicker, but close
        to a shock-free design the flow can have two solutions. With SU2, the start then decides.
    folder
        Where each solve is stored as it ends. One that is found there is not run again. It counts
        as it did when it was run, and as `reused` too.

    Attributes
    ----------
    flow_solves, adjoint_solves, cpu_seconds
        The cost so far, failed solves included.
    failures
        A line of text for each solve that failed.
    """

    def __init__(
        self, solver: Solver, warm: bool = False, folder: str | os.PathLike[str] | None = None
    ) -> None:
        for name in ("physics", "recipe", "solve"):
            if getattr(solver, name, None) is None:
                raise InputError(f"{solver!r} is not a solver: it has no `{name}`.")
        self.physics, self.recipe = solver.physics, Recipe(solver.recipe)
        self.outputs, self.differentiable = outputs_of(solver), differentiable(solver)
        self.has_transition = getattr(solver, "has_transition", False)
        self.has_cheap_adjoints: bool = getattr(solver, "has_cheap_adjoints", False)
        self.folder = Path(folder) if folder else None
        self.flow_solves = self.adjoint_solves = self._found_stored = 0
        self.cpu_seconds = 0.0
        self.failures: list[str] = []
        self._solver, self._warm = solver, warm
        self._archive = Archive(self.folder, self.recipe, self.physics) if self.folder else None
        self._run_before = solver.solves_run if isinstance(solver, Ledger) else 0
        self._flows: deque[tuple[Request, Solution]] = deque(maxlen=REMEMBERED)
        self._adjoints: WeakKeyDictionary[Solution, list[tuple[Weights, Gradient]]]
        self._adjoints = WeakKeyDictionary()
        self._lock = threading.Lock()

    @property
    def solves_run(self) -> int:
        """The flow and adjoint solves that the solver itself had to run."""
        if isinstance(self._solver, Ledger):
            return self._solver.solves_run - self._run_before
        return self.flow_solves + self.adjoint_solves - self._found_stored

    @property
    def reused(self) -> int:
        """The flow and adjoint solves that were counted, but did not have to be run."""
        return self.flow_solves + self.adjoint_solves - self.solves_run

    def solve(self, airfoil: Airfoil, flow: Flow, start: Solution | None = None) -> Solution:
        """As `Solver.solve`. A flow that was solved for a lift stands for its own alpha too."""
        check_transition(self, flow)
        distance = partial(_distance, airfoil, flow)
        nearest = min((solution for _, solution in self._remembered()), key=distance, default=None)
        if nearest is not None and distance(nearest) == 0:
            return nearest
        if self._warm and start is None and nearest is not None and distance(nearest) < 1:
            start = nearest
        return self._run(Request(airfoil, flow), lambda: self._solver.solve(airfoil, flow, start))

    @property
    def solve_at_lift(self) -> Callable[[Airfoil, Flow, float], Solution] | None:
        """The solver's method of this name, with the ledger's memory; None if it has none."""
        return self._solve_at_lift if getattr(self._solver, "solve_at_lift", None) else None

    def gradient(self, solution: Solution, of: Sum) -> Gradient:
        """As `Solver.gradient`. ``of`` may also be one output's name."""
        weights = weights_of(of, self.differentiable)
        for known, gradient in self.known_gradients(solution):
            if known == weights:
                return gradient
        request = Request(solution.airfoil, solution.flow, adjoint_of=weights)
        gradient = self._run(request, lambda: self._solver.gradient(solution, weights))
        with self._lock:
            self._adjoints.setdefault(solution, []).append((weights, gradient))
        return gradient

    def known_gradients(self, solution: Solution) -> list[tuple[Weights, Gradient]]:
        """The adjoints that have converged so far for ``solution``, in no order of time."""
        with self._lock:
            return sorted(self._adjoints.get(solution, []), key=lambda pair: list(pair[0].items()))

    def _solve_at_lift(self, airfoil: Airfoil, guess: Flow, cl: float) -> Solution:
        check_transition(self, guess)
        request = Request(airfoil, guess, cl=float(cl))
        for earlier, solution in self._remembered():
            if earlier.cl == cl and earlier.key == request.key:
                return solution
        solver: Any = self._solver
        return cast(Solution, self._run(request, partial(solver.solve_at_lift, airfoil, guess, cl)))

    def _remembered(self) -> list[tuple[Request, Solution]]:
        with self._lock:
            return list(self._flows)

    def _run(self, request: Request, solve: Callable[[], _Result]) -> _Result:
        """Take the result from the folder, or else solve and store it. Count it either way."""
        end = stored = self._archive.find(request) if self._archive else None
        if end is None:
            try:
                end = solve()
            except SolveError as error:
                end = error
            if self._archive:
                self._archive.add(request, end)
        with self._lock:
            self.adjoint_solves += request.is_adjoint
            self.flow_solves += not request.is_adjoint
            self.cpu_seconds += end.cpu_seconds
            self._found_stored += stored is not None
            if isinstance(end, SolveError):
                self.failures.append(f"{request}, {end.reason.words}: {end.detail}")
                raise end
            if isinstance(end, Solution):
                self._flows.append((request, end))
        return cast(_Result, end)


def _distance(airfoil: Airfoil, flow: Flow, solution: Solution) -> float:
    """Zero for the same case. Past 1, the free stream is about as good a start."""
    if airfoil.coords.shape != solution.airfoil.coords.shape:
        return np.inf
    if not flow.has_transition_of(solution.flow):
        return np.inf
    moved = np.abs(airfoil.coords - solution.airfoil.coords).max() / np.ptp(airfoil.coords[:, 0])
    other = solution.flow
    return float(
        moved / 0.05
        + abs(flow.mach - other.mach) / 0.1
        + abs(flow.alpha - other.alpha) / 5
        + abs(np.log(flow.reynolds / other.reynolds))
    )
