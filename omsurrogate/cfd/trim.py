"""Find the angle of attack that gives a lift."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import cast

from omsurrogate.cfd.flow import Flow, Solution
from omsurrogate.cfd.solver import Solver
from omsurrogate.errors import Failure, InputError, SolveError
from omsurrogate.geometry.airfoil import Airfoil

LIFT_TOLERANCE = 1e-4
MAX_SOLVES = 12
MAX_STEP = 3.0  # degrees


def trim(
    solver: Solver, airfoil: Airfoil, guess: Flow, cl: float, slope: float | None = None
) -> Solution:
    """Solve at the lift ``cl``, starting from the alpha of ``guess``.

    The built-in solver finds alpha along with the flow. For others this takes secant steps, each
    one warm-started; ``slope`` is an estimate of Cl per degree, and the result's cost is that of
    all the solves. A lift past stall raises `SolveError`, with the greatest one found.
    """
    if not math.isfinite(cl):
        raise InputError(f"The target Cl is {cl}. Give a number.")
    if solve_at_lift := getattr(solver, "solve_at_lift", None):
        return cast(Solution, solve_at_lift(airfoil, guess, cl))
    slope = slope or lift_slope(guess.mach)
    tried = [solver.solve(airfoil, guess)]
    while abs(cl - tried[-1].cl) > LIFT_TOLERANCE:
        last = tried[-1]
        if len(tried) == MAX_SOLVES or slope <= 0:
            closest = min(tried, key=lambda solution: abs(solution.cl - cl))
            detail = past_stall(cl, closest.cl, closest.flow.alpha)
            if slope > 0:
                detail = f"Cl {cl:g} was not reached. The closest was {closest.cl:.4f}."
            cost = sum(solution.cpu_seconds for solution in tried)
            raise SolveError(Failure.LIFT_OUT_OF_REACH, detail, cpu_seconds=cost)
        step = max(-MAX_STEP, min(MAX_STEP, (cl - last.cl) / slope))
        tried.append(solver.solve(airfoil, replace(guess, alpha=last.flow.alpha + step), last))
        if abs(step) > 0.02:  # over a shorter one, the secant is mostly convergence error
            slope = (tried[-1].cl - last.cl) / step
    return replace(
        tried[-1],
        cpu_seconds=sum(solution.cpu_seconds for solution in tried),
        iterations=sum(solution.iterations for solution in tried),
    )


def lift_slope(mach: float) -> float:
    """Of a usual section in attached flow, per degree."""
    return 0.12 / math.sqrt(1 - mach**2)


def past_stall(cl: float, closest: float, alpha: float) -> str:
    """Words for a lift that is out of reach. The ``closest`` one was found at ``alpha``."""
    limit, extreme = ("Clmax", "greatest") if cl > closest else ("negative stall", "least")
    return (
        f"Cl {cl:g} is past {limit}. The {extreme} lift found was {closest:.4f}, at alpha "
        f"{alpha:.2f}. Ask for a lift short of that."
    )
