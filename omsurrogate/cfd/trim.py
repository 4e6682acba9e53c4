"""Find the angle of attack that gives a lift."""

from __future__ import annotations

import math
from dataclasses import replace

from omsurrogate.cfd.flow import Flow, Solution, Solver
from omsurrogate.errors import InputError, SolveError
from omsurrogate.geometry.airfoil import Airfoil

LIFT_TOLERANCE = 1e-4
MAX_SOLVES = 12
MAX_STEP = 3.0  # degrees


def trim(
    solver: Solver, airfoil: Airfoil, guess: Flow, cl: float, slope: float | None = None
) -> Solution:
    """Solve at the lift ``cl``, by secant steps in alpha from ``guess``, each one warm-started.

    ``slope`` is an estimate of Cl per degree. The result's cost is that of all the solves.
    """
    if not math.isfinite(cl):
        raise InputError(f"The target Cl is {cl}. Give a number.")
    slope = slope or 0.12 / math.sqrt(1 - guess.mach**2)
    tried = [solver.solve(airfoil, guess)]
    while abs(cl - tried[-1].cl) > LIFT_TOLERANCE:
        last = tried[-1]
        if len(tried) == MAX_SOLVES or slope <= 0:
            closest = min(tried, key=lambda solution: abs(solution.cl - cl))
            raise SolveError(
                "lift",
                f"Cl {cl:g} was not reached. The closest was {closest.cl:.4f}, at alpha "
                f"{closest.flow.alpha:.2f}. The target may be past stall; try a lower one.",
                cpu_seconds=sum(solution.cpu_seconds for solution in tried),
            )
        step = max(-MAX_STEP, min(MAX_STEP, (cl - last.cl) / slope))
        tried.append(solver.solve(airfoil, replace(guess, alpha=last.flow.alpha + step), last))
        if abs(step) > 0.02:  # over a shorter one, the secant is mostly convergence error
            slope = (tried[-1].cl - last.cl) / step
    return replace(
        tried[-1],
        cpu_seconds=sum(solution.cpu_seconds for solution in tried),
        iterations=sum(solution.iterations for solution in tried),
    )
