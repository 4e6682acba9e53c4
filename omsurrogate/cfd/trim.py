"""Find the angle of attack that gives a lift."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import cast

import numpy as np

from omsurrogate.arrays import Array, Partials, Values
from omsurrogate.cfd.flow import Flow, Solution
from omsurrogate.cfd.solver import Solver, check_transition
from omsurrogate.errors import Failure, InputError, SolveError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.geometry.encoding import ZERO_LIFT_ANGLE

LIFT_TOLERANCE = 1e-4
MAX_SOLVES = 12
MAX_STEP = 3.0  # degrees
MAX_GUESS = 15.0  # degrees from the chord


def trim(
    solver: Solver, airfoil: Airfoil, guess: Flow, cl: float, slope: float | None = None
) -> Solution:
    """Solve for the flow that has a given lift.

    The built-in solver finds alpha along with the flow. For others this takes secant steps, each
    one warm-started, until Cl is within 0.0001.

    Parameters
    ----------
    solver, airfoil
        What solves the flow, and the section.
    guess
        The Mach and Reynolds numbers, and the alpha to start from.
    cl
        The lift coefficient to reach.
    slope
        An estimate of Cl per degree, for the first secant step.

    Returns
    -------
    Solution
        Its ``flow`` has the alpha that was found, and its cost is that of all the solves.

    Raises
    ------
    SolveError
        If a solve fails, or if the lift is past stall. It then names the greatest lift found.
    """
    if not math.isfinite(cl):
        raise InputError(f"The target Cl is {cl}. Give a number.")
    check_transition(solver, guess)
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


def solve_given(
    solver: Solver,
    airfoil: Airfoil,
    conditions: Mapping[str, float],
    alpha: float | None = None,
    start: Solution | None = None,
) -> Solution:
    """Solve at the ``conditions``, which have an ``alpha`` or a ``cl``.

    The argument ``alpha`` is a first guess for a given lift, and ``start`` is for a given alpha.
    """
    if "cl" not in conditions:
        return solver.solve(airfoil, Flow.of(conditions), start)
    others = dict(conditions)
    cl = others.pop("cl")
    alpha = first_alpha(airfoil, others["mach"], cl) if alpha is None else alpha
    return trim(solver, airfoil, Flow.of(others | {"alpha": alpha}), cl)


def first_alpha(airfoil: Airfoil, mach: float, cl: float) -> float:
    """`estimated_alpha` from the x axis of the points, and short of any stall."""
    estimate = estimated_alpha(airfoil.section.ordinates.ravel(), mach, cl)
    return float(np.clip(estimate, -MAX_GUESS, MAX_GUESS) - airfoil.section.pitch)


def lift_slope(mach: Values) -> Values:
    """Of a usual section in attached flow, per degree."""
    return 0.12 / np.sqrt(1 - mach**2)


def estimated_alpha(ordinates: Array, mach: Values, cl: Values) -> Values:
    """A first guess of the alpha for a lift, in degrees from the chord, by thin-airfoil theory."""
    return ordinates @ ZERO_LIFT_ANGLE + cl / lift_slope(mach)


def at_given_lift(partials: Partials, of: Iterable[str]) -> Partials:
    """From derivatives at a fixed ``alpha``, Cl's among them, to some at a fixed ``cl``.

    With r = (df/dalpha) / (dCl/dalpha), an output f has df/dCl = r, and its derivative by any other
    input x becomes df/dx - r dCl/dx.
    """
    lift, found = partials["cl"], {}
    for name in of:
        ratio = partials[name]["alpha"] / lift["alpha"]
        others = {
            wrt: by - ratio * lift[wrt] for wrt, by in partials[name].items() if wrt != "alpha"
        }
        found[name] = others | {"cl": ratio}
    return found


def past_stall(cl: float, closest: float, alpha: float) -> str:
    """Words for a lift that is out of reach. The ``closest`` one was found at ``alpha``."""
    limit, extreme = ("Clmax", "greatest") if cl > closest else ("negative stall", "least")
    return (
        f"Cl {cl:g} is past {limit}. The {extreme} lift found was {closest:.4f}, at alpha "
        f"{alpha:.2f}. Ask for a lift short of that."
    )
