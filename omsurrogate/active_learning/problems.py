"""Random drag problems of the kinds that users pose."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from omsurrogate.analysis.point import Analysis
from omsurrogate.cfd.flow import MACH_LIMITS
from omsurrogate.data.sampling import Space, draw
from omsurrogate.optimization.case.constraints import Constraints, Thickness
from omsurrogate.optimization.case.points import OperatingPoint
from omsurrogate.optimization.case.problem import DesignProblem
from omsurrogate.optimization.case.shapes import Bumps, Cage
from omsurrogate.surrogate.model import Model

MULTIPOINT_SHARE = 0.3
POINT_SPREAD = (0.02, 0.8)  # how far the further points lie from the first, in Mach and alpha
CM_LIMIT_SHARE, CM_LIMIT = 0.8, (-0.05, 0.02)  # the limit is set from the start's Cm
SPAR_SHARE, SPARS = 0.4, ((0.1, 0.3), (0.55, 0.75))
KEPT_NOSE_SHARE = 0.6
KEPT_THICKNESS = (30, 95)  # percent
KEPT_AT = (0.003, 0.01, 0.05, 0.12, 0.2, 0.35, 0.5, 0.7, 0.85, 0.95, 0.99)

# The range of the number of variables on each surface, and of the bound on each variable.
_PARAMETERIZATIONS = {
    "bernstein": ((6, 20), (0.01, 0.1)),
    "cubic": ((6, 16), (0.004, 0.04)),
    "cst": ((6, 14), (0.02, 0.25)),
    "hicks-henne": ((5, 12), (0.002, 0.02)),
}


def draw_problem(
    space: Space, seed: int, number: int, model: Model
) -> tuple[DesignProblem, list[Analysis]]:
    """A problem that starts from a sampled case, and the model's flow at each point of that start.

    Each point keeps the lift that the model gives it there.
    """
    random = np.random.default_rng([seed, number, 3])
    airfoil, flow = draw(space, "rans", seed, number)
    flows = [flow]
    for _ in range(random.integers(1, 3) if random.random() < MULTIPOINT_SHARE else 0):
        mach, alpha = random.uniform(-1, 1, 2) * POINT_SPREAD
        mach = np.clip(flow.mach + mach, MACH_LIMITS[0], space.mach[1])
        flows.append(replace(flow, mach=float(mach), alpha=flow.alpha + alpha))
    cage, constraints = _parameterization(random), _constraints(random)
    weights = random.dirichlet([3] * len(flows))
    room = random.uniform(*CM_LIMIT) if random.random() < CM_LIMIT_SHARE else None

    baseline = [Analysis.predicted(model, airfoil, flow, anywhere=True) for flow in flows]
    points = tuple(
        OperatingPoint(
            start.flow.mach,
            start.flow.reynolds,
            cl=start.cl,
            weight=weight,
            cm_min=None if room is None else start.cm + room,
        )
        for start, weight in zip(baseline, weights.tolist(), strict=True)
    )
    return DesignProblem(airfoil, points, constraints, cage), baseline


def _parameterization(random: np.random.Generator) -> Cage | Bumps:
    kind = str(random.choice(list(_PARAMETERIZATIONS)))
    counts, bounds = _PARAMETERIZATIONS[kind]
    count = int(random.integers(*counts, endpoint=True))
    max_move = float(np.exp(random.uniform(*np.log(bounds))))
    if kind in ("bernstein", "cubic"):
        return Cage(count, max_move=max_move, order=4 if kind == "cubic" else None)
    return Bumps("cst" if kind == "cst" else "hicks-henne", count, max_move)


def _constraints(random: np.random.Generator) -> Constraints:
    spars = [random.uniform(*limits) for limits in SPARS] if random.random() < SPAR_SHARE else []
    kept = f"{random.uniform(*KEPT_THICKNESS):.0f}%"
    limits = dict.fromkeys(KEPT_AT, kept) | {round(x, 3): "100%" for x in spars}
    return Constraints(
        area=f"{min(random.uniform(90, 115), 100):.0f}%",
        thickness=tuple(Thickness(x, least) for x, least in limits.items()),
        nose_radius="100%" if random.random() < KEPT_NOSE_SHARE else None,
    )
