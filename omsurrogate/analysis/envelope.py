"""A section's Clmax, buffet onset and divergence Mach number, and the sweeps that find them.

A model sweeps its whole range in one evaluation. A solver starts a little short of the model's
answer, and stops once it has passed its own.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from omsurrogate.analysis.batch import analyze_all, results_among
from omsurrogate.analysis.boundaries import Reading
from omsurrogate.analysis.peak import peak
from omsurrogate.analysis.point import Condition
from omsurrogate.analysis.polar import Polar, Swept
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.cfd.solver import Solver
from omsurrogate.cfd.trim import first_alpha
from omsurrogate.errors import SolveError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.geometry.measures import max_thickness
from omsurrogate.surrogate.model import Model

MACHS = [hundredths / 100 for hundredths in range(5, 96)]
USUAL_STALL = 13.0  # degrees from the chord, where a solver starts if the model has no estimate
MOST_SOLVES = 10  # in a search for buffet onset or for divergence
_AROUND_BUFFET = (-3.5, -2.5, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2)  # degrees


def cl_max(
    model: Model, airfoil: Airfoil, mach: float, reynolds: float, solver: Solver | None = None
) -> Reading | None:
    """The lift at the first peak of the lift curve.

    Parameters
    ----------
    model
        What predicts the flows. With a solver, it only chooses where to start.
    airfoil, mach, reynolds
        The section, the Mach number, and the Reynolds number on the chord.
    solver
        What solves the flows, of which it usually takes five to ten.

    Returns
    -------
    Reading or None
        Its ``value`` is Clmax. None if the model's domain or the solver's results end before it.
    """
    return stall_sweep(model, solver, airfoil, mach, reynolds).stall()


def buffet_onset(
    model: Model, airfoil: Airfoil, mach: float, reynolds: float, solver: Solver | None = None
) -> Reading | None:
    """An estimate of buffet onset: where the lift curve is 0.1 degree off its straight part.

    The parameters are those of `cl_max`. A solver takes at most ten solves.

    Returns
    -------
    Reading or None
        Its ``value`` is the lift there. None if it is not reached, or if the flow has no shock.
    """
    return buffet_sweep(model, solver, airfoil, mach, reynolds).buffet()


def divergence_mach(
    model: Model, airfoil: Airfoil, cl: float, reynolds: float, solver: Solver | None = None
) -> Reading | None:
    """The Mach number at which dCd/dM first rises through 0.1, at a fixed lift coefficient ``cl``.

    The other parameters are those of `cl_max`. A solver takes at most ten solves.

    Returns
    -------
    Reading or None
        Its ``value`` is the Mach number. None if it is not reached.
    """
    return mach_sweep(model, solver, airfoil, cl, reynolds).divergence()


def model_alphas(model: Model, airfoil: Airfoil, step: float) -> list[float]:
    """From a little below zero lift to a degree past the model's range, ``step`` degrees apart."""
    pitch = airfoil.section.pitch
    first = math.floor(first_alpha(airfoil, 0.3, -0.3) + pitch)
    last = max(model.alphas[1], first) + 1
    return [float(angle) - pitch for angle in np.arange(first, last + step, step)]


def lift_curve(model: Model, airfoil: Airfoil, mach: float, reynolds: float) -> Polar:
    """The model's, in quarters of a degree."""
    conditions = [Condition(mach, reynolds, alpha=a) for a in model_alphas(model, airfoil, 0.25)]
    return Polar.of(model, None, airfoil, "alpha", conditions)


def stall_sweep(
    model: Model, solver: Solver | None, airfoil: Airfoil, mach: float, reynolds: float
) -> Polar:
    """The model's lift curve, or a solver's greatest lift and the whole degree to each side."""
    predicted = lift_curve(model, airfoil, mach, reynolds)
    if solver is None:
        return predicted
    ledger, pitch, estimate = Ledger(solver), airfoil.section.pitch, predicted.stall()
    start = Condition(mach, reynolds, alpha=estimate.alpha if estimate else USUAL_STALL - pitch)
    try:
        top = peak(model, ledger, airfoil, start, lambda point: point.cl, start.alpha or 0).flow
    except SolveError as error:
        return replace(predicted, conditions=[start], points=[error])
    angle = round(top.alpha + pitch, 6)
    alphas = math.ceil(angle) - 1 - pitch, top.alpha, math.floor(angle) + 1 - pitch
    return Polar.of(model, ledger, airfoil, "alpha", [replace(start, alpha=a) for a in alphas])


def buffet_sweep(
    model: Model, solver: Solver | None, airfoil: Airfoil, mach: float, reynolds: float
) -> Polar:
    """The model's lift curve, or a solver's as far as its break."""
    predicted = lift_curve(model, airfoil, mach, reynolds)
    if solver is None:
        return predicted
    if estimate := predicted.buffet():
        alphas = [round(estimate.alpha, 1) + offset for offset in _AROUND_BUFFET]
    else:
        alphas = [round(first_alpha(airfoil, mach, 0.1)) + n for n in range(MOST_SOLVES)]
    conditions = [Condition(mach, reynolds, alpha=float(alpha)) for alpha in alphas]
    return _solved_until(Polar.buffet, model, solver, airfoil, "alpha", conditions)


def mach_sweep(
    model: Model, solver: Solver | None, airfoil: Airfoil, cl: float, reynolds: float
) -> Polar:
    """The model's drag rise at every hundredth of Mach, or a solver's as far as divergence."""
    conditions = [Condition(mach, reynolds, cl) for mach in MACHS]
    predicted = Polar.of(model, None, airfoil, "mach", conditions)
    if solver is None:
        return predicted
    if estimate := predicted.divergence():
        first, stride = estimate.value - 0.03, 1
    else:  # well short of what Korn's equation gives a conventional section
        first, stride = max(0.78 - max_thickness(airfoil.section) - abs(cl) / 10, 0.3), 2
    ahead = [condition for condition in conditions if condition.mach >= first]
    ahead = ahead[::stride][:MOST_SOLVES]
    return _solved_until(Polar.divergence, model, solver, airfoil, "mach", ahead)


def _solved_until(
    find: Callable[[Polar], Reading | None],
    model: Model,
    solver: Solver,
    airfoil: Airfoil,
    swept: Swept,
    conditions: Sequence[Condition],
) -> Polar:
    """Solve two points at a time, until they pass the boundary or both fail."""
    polar = Polar.of(model, solver, airfoil, swept, conditions[:2])
    for done in range(2, len(conditions), 2):
        if find(polar) or not results_among(polar.points[-2:]):
            break
        more = analyze_all(model, solver, airfoil, conditions[done : done + 2])
        polar = replace(polar, conditions=conditions[: done + 2], points=polar.points + more)
    return polar
