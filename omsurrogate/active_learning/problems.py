"""Random design problems of the kinds that users pose."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from omsurrogate.analysis.point import Analysis
from omsurrogate.cfd.flow import MACH_LIMITS, Flow
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.optimization.case.constraints import ClMax, Constraints, Thickness
from omsurrogate.optimization.case.flows import analyses
from omsurrogate.optimization.case.objectives import DRAG, objective_named
from omsurrogate.optimization.case.points import OperatingPoint
from omsurrogate.optimization.case.problem import DesignProblem
from omsurrogate.optimization.case.shapes import Bumps, Cage
from omsurrogate.surrogate.model import Model

# The share of the problems that have each feature.
SHARES = {
    "more points": 0.35,
    "free lift": 0.3,  # of those at low speed
    "moment limit": 0.8,
    "separation limit": 0.25,
    "Clmax limit": 0.25,
    "spars": 0.4,
    "kept nose": 0.6,
    "no reversals": 0.15,
}
LOW_SPEED = 0.5  # Mach
POINT_SPREAD = (0.02, 0.8)  # how far the further points lie from the first, in Mach and alpha
CM_LIMIT = (-0.05, 0.02)  # from the start's Cm
TURN = 1.3  # times the lift, where the separation is limited
SPARS = ((0.1, 0.3), (0.55, 0.75))
KEPT_THICKNESS = (30, 95)  # percent
KEPT_AT = (0.003, 0.01, 0.05, 0.12, 0.2, 0.35, 0.5, 0.7, 0.85, 0.95, 0.99)

# The range of the number of variables on each surface, and of the bound on each variable.
_PARAMETERIZATIONS = {
    "bernstein": ((6, 20), (0.01, 0.1)),
    "fine bernstein": ((20, 44), (0.02, 0.1)),
    "cubic": ((6, 20), (0.004, 0.04)),
    "cst": ((6, 14), (0.02, 0.25)),
    "hicks-henne": ((5, 12), (0.002, 0.02)),
}


def random_problem(
    airfoil: Airfoil, flow: Flow, model: Model, random: np.random.Generator
) -> tuple[DesignProblem, list[Analysis]]:
    """A problem about a sampled case, and the model's flow past that section at each of its nodes.

    Raises `OutsideDomainError` if the model does not cover them all.
    """
    has = {feature: random.random() < share for feature, share in SHARES.items()}
    flows = [flow]
    for _ in range(random.integers(1, 3) if has["more points"] else 0):
        mach, alpha = random.uniform(-1, 1, 2) * POINT_SPREAD
        mach = np.clip(flow.mach + mach, *MACH_LIMITS)
        flows.append(replace(flow, mach=float(mach), alpha=flow.alpha + alpha))
    starts = [Analysis.predicted(model, airfoil, one) for one in flows]
    room = random.uniform(*CM_LIMIT)
    is_spread = not flow.is_turbulent and random.random() < 0.5
    points = [
        replace(
            OperatingPoint.at_lift(start.flow, start.cl),
            weight=float(weight),
            cm_min=start.cm + room if has["moment limit"] else None,
            # Half are without the default spread, since those lead a network furthest astray.
            cl_spread=None if is_spread else 0.0,
        )
        for start, weight in zip(starts, random.dirichlet([3] * len(flows)), strict=True)
    ]
    constraints = _constraints(has, random)
    if "separation" in model.outputs and flow.is_turbulent:  # no others have been taught stall
        if has["separation limit"]:
            most, lift = f"{random.uniform(50, 200):.0f}%", TURN * starts[0].cl
            points.append(
                OperatingPoint(flow.mach, flow.reynolds, lift, weight=0.0, separation_max=most)
            )
        if has["Clmax limit"]:
            stall = ClMax(
                random.uniform(0.1, 0.3), flow.reynolds, f"{random.uniform(90, 105):.0f}%"
            )
            constraints = replace(constraints, cl_max=stall)
    frees_lift = has["free lift"] and flow.mach < LOW_SPEED and starts[0].cl > 0
    objective = objective_named(random.choice(["L/D", "endurance"])) if frees_lift else DRAG
    problem = DesignProblem(
        airfoil, tuple(points), constraints, _parameterization(random), objective
    )
    return problem, analyses(problem, airfoil, model, None)


def _parameterization(random: np.random.Generator) -> Cage | Bumps:
    kind = str(random.choice(list(_PARAMETERIZATIONS)))
    counts, bounds = _PARAMETERIZATIONS[kind]
    count = int(random.integers(*counts, endpoint=True))
    max_move = float(np.exp(random.uniform(*np.log(bounds))))
    if kind in ("cst", "hicks-henne"):
        return Bumps("cst" if kind == "cst" else "hicks-henne", count, max_move)
    return Cage(count, max_move=max_move, order=4 if kind == "cubic" else None)


def _constraints(has: dict[str, bool], random: np.random.Generator) -> Constraints:
    spars = [random.uniform(*limits) for limits in SPARS] if has["spars"] else []
    kept = f"{random.uniform(*KEPT_THICKNESS):.0f}%"
    limits = dict.fromkeys(KEPT_AT, kept) | {round(x, 3): "100%" for x in spars}
    return Constraints(
        area=f"{min(random.uniform(90, 115), 100):.0f}%",
        thickness=tuple(Thickness(x, least) for x, least in limits.items()),
        nose_radius="100%" if has["kept nose"] else None,
        no_reversals=has["no reversals"],
    )
