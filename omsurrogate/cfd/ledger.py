"""A solver with a memory: it counts its solves and repeats none."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np

from omsurrogate.cfd.archive import Archive, Question, is_adjoint
from omsurrogate.cfd.flow import (
    WALL_OUTPUTS,
    Coefficient,
    Flow,
    Gradient,
    Output,
    Physics,
    Solution,
    Solver,
    Weights,
    weights_of,
)
from omsurrogate.cfd.parallel import in_parallel
from omsurrogate.errors import InputError, SolveError, in_words
from omsurrogate.geometry.airfoil import Airfoil

REMEMBERED = 200  # solutions in memory, each with its flow field
_Result = TypeVar("_Result", Solution, Gradient)


class Ledger:
    """Wraps a `Solver`, and is one. The counts and ``cpu_seconds`` include failed solves.

    With ``warm``, each solve is offered the nearest earlier one as a start. That is quicker, but
    close to a shock-free design the flow can have two solutions. With SU2, the start then decides
    between them.

    With a ``folder``, each solve is stored there as it ends. One that is found there is not run
    again. It counts as it did when it was run, and as ``reused`` too.

    A ledger may wrap another, to count one run's solves apart. Those that the inner one
    already holds are then ``reused``.

    Attributes
    ----------
    failures
        A line for each solve that failed.
    """

    def __init__(
        self, solver: Solver, warm: bool = False, folder: str | os.PathLike[str] | None = None
    ) -> None:
        self.flow_solves = self.adjoint_solves = self._found_stored = 0
        self.folder = Path(folder) if folder else None
        self.cpu_seconds = 0.0
        self.failures: list[str] = []
        self.has_adjoint = _has_adjoint(solver)
        self._solver, self._warm = solver, warm
        self._archive = Archive(self.folder, solver.recipe, solver.physics) if self.folder else None
        self._run_before = solver.solves_run if isinstance(solver, Ledger) else 0
        self._solutions: deque[Solution] = deque(maxlen=REMEMBERED)
        self._gradients: WeakKeyDictionary[Solution, dict[Question, Gradient]] = WeakKeyDictionary()
        self._lock = threading.Lock()

    @property
    def physics(self) -> Physics:
        return self._solver.physics

    @property
    def recipe(self) -> str:
        return self._solver.recipe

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
        with self._lock:
            distance = partial(_distance, airfoil, flow)
            nearest = min(self._solutions, key=distance, default=None)
            if nearest is not None and distance(nearest) == 0:
                return nearest
            self.flow_solves += 1
        if self._warm and start is None and nearest is not None and distance(nearest) < 1:
            start = nearest
        solution = self._pay(airfoil, flow, None, lambda: self._solver.solve(airfoil, flow, start))
        with self._lock:
            self._solutions.append(solution)
        return solution

    @property
    def solve_at_lift(self) -> Callable[[Airfoil, Flow, float], Solution] | None:
        """None unless the solver has such a method."""
        own: Any = getattr(self._solver, "solve_at_lift", None)

        def solve(airfoil: Airfoil, guess: Flow, cl: float) -> Solution:
            with self._lock:
                self.flow_solves += 1
            solution = self._pay(airfoil, guess, float(cl), partial(own, airfoil, guess, cl))
            with self._lock:
                self._solutions.append(solution)
            return solution

        return solve if own else None

    def gradient(self, solution: Solution, of: Output | Weights) -> Gradient:
        if not self.has_adjoint:
            raise InputError(f"The solver of {self.recipe} has no adjoint, so it gives no slopes.")
        weights = of if isinstance(of, str) and of in WALL_OUTPUTS else weights_of(of)
        with self._lock:
            known = self._gradients.setdefault(solution, {})
            if weights in known:
                return known[weights]
            self.adjoint_solves += 1
        solve = partial(self._solver.gradient, solution, cast(Coefficient, of))
        known[weights] = self._pay(solution.airfoil, solution.flow, weights, solve)
        return known[weights]

    def solutions(
        self, cases: Sequence[tuple[Airfoil, Flow]], starts: Sequence[Solution | None]
    ) -> list[Solution]:
        """Several flows, side by side on the machine's cores."""
        pairs = zip(cases, starts, strict=True)
        return in_parallel([partial(self.solve, *case, start) for case, start in pairs])

    def gradients(self, wanted: Sequence[tuple[Solution, Coefficient | Weights]]) -> list[Gradient]:
        """Several adjoints, side by side on the machine's cores."""
        return in_parallel([partial(self.gradient, *pair) for pair in wanted])

    def known_gradients(self, solution: Solution) -> dict[Weights, Gradient]:
        """The adjoints of sums of Cl, Cd and Cm that have converged so far for ``solution``."""
        known = self._gradients.get(solution, {})
        return {of: gradient for of, gradient in known.items() if isinstance(of, tuple)}

    def _pay(
        self, airfoil: Airfoil, flow: Flow, of: Question, solve: Callable[[], _Result]
    ) -> _Result:
        end = stored = self._archive.find(airfoil, flow, of) if self._archive else None
        if end is None:
            try:
                end = solve()
            except SolveError as error:
                end = error
            if self._archive:
                self._archive.add(airfoil, flow, of, end)
        with self._lock:
            self.cpu_seconds += end.cpu_seconds
            self._found_stored += stored is not None
        if isinstance(end, SolveError):
            given = f"Cl {of:g}" if isinstance(of, float) else f"alpha {flow.alpha:.3f}"
            case = f"{'Adjoint' if is_adjoint(of) else 'Flow'} at Mach {flow.mach:g}, {given}"
            self.failures.append(f"{case}, {in_words(end.reason)}: {end.detail}")
            raise end
        return cast(_Result, end)


def _has_adjoint(solver: Solver) -> bool:
    """A subclass of `Solver` that leaves out ``gradient`` inherits the protocol's empty one."""
    inherited = getattr(type(solver), "gradient", None) is Solver.gradient
    return getattr(solver, "has_adjoint", hasattr(solver, "gradient") and not inherited)


def _distance(airfoil: Airfoil, flow: Flow, solution: Solution) -> float:
    """Zero for the same case. Past 1, the free stream is about as good a start."""
    if airfoil.coords.shape != solution.airfoil.coords.shape:
        return np.inf
    moved = np.abs(airfoil.coords - solution.airfoil.coords).max() / np.ptp(airfoil.coords[:, 0])
    other = solution.flow
    return float(
        moved / 0.05
        + abs(flow.mach - other.mach) / 0.1
        + abs(flow.alpha - other.alpha) / 5
        + abs(np.log(flow.reynolds / other.reynolds))
    )
