"""Random drag problems of the kinds that users pose."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import MACH_LIMITS, Flow
from omsurrogate.data.sampling import Space, draw
from omsurrogate.geometry.ffd import FFD, bernstein
from omsurrogate.geometry.section import STATIONS
from omsurrogate.surrogate.model import Model

MULTIPOINT_SHARE = 0.3
POINT_SPREAD = (0.02, 0.8)  # how far the further points lie from the first, in Mach and alpha
CM_LIMIT_SHARE, CM_LIMIT = 0.8, (-0.05, 0.02)  # the limit is set from the start's Cm
SPAR_SHARE, SPARS = 0.4, ((0.1, 0.3), (0.55, 0.75))
KEPT_THICKNESS = (0.3, 0.95)
KEPT_AT = (0.003, 0.01, 0.05, 0.12, 0.2, 0.35, 0.5, 0.7, 0.85, 0.95, 0.99)

# The range of the number of variables on each surface, and of the bound on each variable.
_PARAMETERIZATIONS = {
    "bernstein": ((6, 20), (0.01, 0.1)),
    "b-spline": ((6, 16), (0.004, 0.04)),
    "cst": ((6, 14), (0.02, 0.25)),
    "hicks-henne": ((5, 12), (0.002, 0.02)),
}


@dataclass(frozen=True, eq=False)
class Problem:
    """Least weighted drag of the shape ``start + x @ basis``, as ordinates, with x within ``box``.

    Each flow keeps its ``cl`` by its own alpha, and has a Cm of at least its ``cm_min``.
    ``ordinates @ measures`` stays at least ``least``.
    """

    name: str
    start: Array
    basis: Array
    box: float
    flows: list[Flow]
    weights: Array
    cl: Array
    cm_min: Array
    measures: Array
    least: Array

    def rows(self, x: Array, alphas: Array) -> Array:
        """The network's inputs for each flow."""
        shape = self.start + x @ self.basis
        pairs = zip(self.flows, alphas, strict=True)
        return np.array([np.append(shape, [f.mach, alpha, f.reynolds]) for f, alpha in pairs])


def draw_problem(space: Space, seed: int, number: int, model: Model) -> Problem:
    """It starts from a sampled case. The model gives that case's lift and moment."""
    random = np.random.default_rng([seed, number, 3])
    airfoil, flow = draw(space, "rans", seed, number)
    sides = airfoil.section.ordinates
    flows = [replace(flow, alpha=flow.alpha + airfoil.section.pitch)]
    for _ in range(random.integers(1, 3) if random.random() < MULTIPOINT_SHARE else 0):
        mach, alpha = random.uniform(-1, 1, 2) * POINT_SPREAD
        mach = np.clip(flow.mach + mach, MACH_LIMITS[0], space.mach[1])
        flows.append(replace(flow, mach=float(mach), alpha=flows[0].alpha + alpha))
    conditions = np.array([[f.mach, f.alpha, f.reynolds] for f in flows])
    cl, _, cm = model.assess(sides.reshape(1, -1), conditions).outputs[:, :3].T

    kind = str(random.choice(list(_PARAMETERIZATIONS)))
    counts, bounds = _PARAMETERIZATIONS[kind]
    basis = _basis(kind, int(random.integers(*counts, endpoint=True)), sides)
    measures, kept = _measures(random)
    return Problem(
        name=airfoil.name,
        start=sides.ravel(),
        basis=basis.reshape(len(basis), -1),
        box=float(np.exp(random.uniform(*np.log(bounds)))),
        flows=flows,
        weights=random.dirichlet([3] * len(flows)),
        cl=cl,
        cm_min=cm + (random.uniform(*CM_LIMIT) if random.random() < CM_LIMIT_SHARE else -1),
        measures=measures,
        least=kept * (sides.ravel() @ measures),
    )


def _basis(kind: str, count: int, sides: Array) -> Array:
    """How each variable moves the two surfaces. The nose and the trailing edge stay in place."""
    x = STATIONS
    if kind in ("bernstein", "b-spline"):
        points = np.column_stack([np.append(np.tile(x, 2), 0), np.append(sides, 0)])
        moves = FFD.around(points, count, 2, order=4 if kind == "b-spline" else None).basis.T
        nose, rest = moves[:, -1:, None], moves[:, :-1].reshape(len(moves), 2, -1)
        return np.asarray(rest - nose * (1 - x) - rest[..., -1:] * x)
    if kind == "cst":
        bumps = np.sqrt(x) * (1 - x) * bernstein(x, count).T
    else:
        peaks = (1 - np.cos(np.linspace(0.1, 0.87, count) * np.pi))[:, None] / 2
        bumps = np.sin(np.pi * x ** (np.log(0.5) / np.log(peaks))) ** 3
    return np.asarray(np.kron(np.eye(2), bumps), dtype=float).reshape(2 * count, 2, -1)


def _measures(random: np.random.Generator) -> tuple[Array, Array]:
    """Area and thicknesses as columns of weights, and the share of each that must be kept."""
    spars = [random.uniform(*limits) for limits in SPARS] if random.random() < SPAR_SHARE else []
    picks = np.eye(len(STATIONS))[:, STATIONS.searchsorted([*KEPT_AT, *spars])]
    columns = np.column_stack([np.gradient(STATIONS), picks])
    area = min(random.uniform(0.9, 1.15), 1)
    kept = [area, *[random.uniform(*KEPT_THICKNESS)] * len(KEPT_AT), *[1] * len(spars)]
    return np.vstack([columns, -columns]), np.array(kept)
