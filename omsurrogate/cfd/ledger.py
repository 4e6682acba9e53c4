"""A solver with a memory: it counts its solves and repeats none."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from omsurrogate.cfd.flow import Coefficient, Flow, Gradient, Physics, Solution, Solver
from omsurrogate.errors import SolveError
from omsurrogate.geometry.airfoil import Airfoil

REMEMBERED = 200  # solutions, each with its flow field
_Result = TypeVar("_Result", Solution, Gradient)


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Ledger:
    """Wraps a `Solver`, and is one. The counts and ``cpu_seconds`` include failed solves.

    With ``warm``, each solve begins from the nearest earlier one. That is quicker, but close to a
    shock-free design the flow can have two solutions, and the start then decides between them.
    """

    def __init__(self, solver: Solver, warm: bool = False) -> None:
        self._warm = warm
        self.flow_solves = 0
        self.adjoint_solves = 0
        self.cpu_seconds = 0.0
        self._solver = solver
        self._solutions: deque[Solution] = deque(maxlen=REMEMBERED)
        self._gradients: WeakKeyDictionary[Solution, dict[Coefficient, Gradient]]
        self._gradients = WeakKeyDictionary()
        self._lock = threading.Lock()

    @property
    def physics(self) -> Physics:
        return self._solver.physics

    @property
    def recipe(self) -> str:
        return self._solver.recipe

    def solve(self, airfoil: Airfoil, flow: Flow, start: Solution | None = None) -> Solution:
        with self._lock:
            distance = partial(_distance, airfoil, flow)
            nearest = min(self._solutions, key=distance, default=None)
            if nearest is not None and distance(nearest) == 0:
                return nearest
            self.flow_solves += 1
        if self._warm and start is None and nearest is not None and distance(nearest) < 1:
            start = nearest
        solution = self._paying_for(lambda: self._solver.solve(airfoil, flow, start))
        with self._lock:
            self._solutions.append(solution)
        return solution

    def gradient(self, solution: Solution, of: Coefficient) -> Gradient:
        with self._lock:
            known = self._gradients.setdefault(solution, {})
            if of in known:
                return known[of]
            self.adjoint_solves += 1
        known[of] = self._paying_for(lambda: self._solver.gradient(solution, of))
        return known[of]

    def solutions(self, cases: Sequence[tuple[Airfoil, Flow]]) -> list[Solution]:
        """Several flows, side by side on the machine's cores."""
        return _in_parallel([partial(self.solve, *case) for case in cases])

    def gradients(self, wanted: Sequence[tuple[Solution, Coefficient]]) -> list[Gradient]:
        """Several adjoints, side by side on the machine's cores."""
        return _in_parallel([partial(self.gradient, *pair) for pair in wanted])

    def known_gradients(self, solution: Solution) -> dict[Coefficient, Gradient]:
        """The adjoints of ``solution`` that have converged so far."""
        return dict(self._gradients.get(solution, {}))

    def _paying_for(self, solve: Callable[[], _Result]) -> _Result:
        cost = 0.0
        try:
            result = solve()
            cost = result.cpu_seconds
            return result
        except SolveError as error:
            cost = error.cpu_seconds
            raise
        finally:
            with self._lock:
                self.cpu_seconds += cost


def _in_parallel(solves: list[Callable[[], _Result]]) -> list[_Result]:
    """All are run to their end before the first failure, if any, is raised."""
    if len(solves) < 2:
        return [solve() for solve in solves]
    with ThreadPoolExecutor(available_cores()) as pool:
        futures = [pool.submit(solve) for solve in solves]
    return [future.result() for future in futures]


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
