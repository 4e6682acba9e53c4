"""A design problem as an engineer states it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from omsurrogate.analysis.point import Analysis
from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import Flow
from omsurrogate.cfd.variables import CP_X
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.optimization.case.constraints import Bound, Constraints, geometric_bounds, resolve
from omsurrogate.optimization.case.objectives import CL_MAX, DRAG, TARGET_CP, Objective
from omsurrogate.optimization.case.points import Node, OperatingPoint, nodes_of
from omsurrogate.optimization.case.shapes import Bumps, Cage
from omsurrogate.optimization.case.target import read_target_cp

MAX_POINTS = 20
MAX_NODES = 5 * MAX_POINTS + 1
MAX_TE_THICKNESS = 0.05
STALL_GUESS = 12.0  # degrees, where a search for Clmax starts if the model has no estimate


@dataclass(frozen=True)
class DesignProblem:
    """Find the shape, and each point's alpha, with the best weighted mean of the ``objective``."""

    airfoil: Airfoil
    points: tuple[OperatingPoint, ...]
    constraints: Constraints = field(default_factory=Constraints)
    cage: Cage | Bumps = field(default_factory=Cage)
    objective: Objective = DRAG

    def __post_init__(self) -> None:
        if not 0 < len(self.points) <= MAX_POINTS or not any(p.weight for p in self.points):
            raise InputError(f"Give 1 to {MAX_POINTS} operating points, one with a weight above 0.")
        for point in self.points:
            if (point.target_cp is not None) != (self.objective is TARGET_CP and point.weight > 0):
                raise InputError(
                    '`objective = "cp"` goes with a `target_cp` at each point that has a weight.'
                )
            if self.objective is CL_MAX and point.weight and (point.mach_spread or point.cl_spread):
                raise InputError(
                    "A point at Clmax takes no spread. Add a point for each condition."
                )
            if point.separation_max is not None:
                resolve(point.separation_max, 1.0, below=2)
        _ = self.bounds, self.start, self.nodes, self.targets  # so that a mistake shows at once

    @cached_property
    def nodes(self) -> list[Node]:
        """The flows that each design is solved in: the points, their spreads, and one for Clmax."""
        nodes: list[Node] = []
        for point in self.points:
            nodes += list(nodes_of(point, self.objective, len(nodes)))
        if stall := self.constraints.cl_max:
            point = OperatingPoint(stall.mach, stall.reynolds, alpha=STALL_GUESS, weight=0.0)
            nodes.append(Node(point, is_free=True, for_cl_max=True))
        return nodes

    @property
    def flows(self) -> list[Flow]:
        """Of the `nodes`, at zero alpha."""
        return [node.point.flow(0.0) for node in self.nodes]

    @property
    def turning(self) -> list[int]:
        """The numbers of the nodes whose alphas are design variables."""
        return [n for n, node in enumerate(self.nodes) if node.is_free or node.point.cl is not None]

    @cached_property
    def bounds(self) -> list[Bound]:
        return geometric_bounds(self.airfoil.section, self.constraints)

    @property
    def weights(self) -> Array:
        """Of the `nodes`. They add up to 1."""
        weights = np.array([node.point.weight for node in self.nodes])
        return np.asarray(weights / weights.sum())

    @cached_property
    def targets(self) -> Array:
        """Each node's target Cp, which is zero for one that has none."""
        files = [node.point.target_cp for node in self.nodes]
        return np.array([read_target_cp(Path(file)) if file else 0 * CP_X for file in files])

    def figure(self, points: Sequence[Analysis]) -> float:
        """The objective, from the flow at each node."""
        values = {name: np.array([getattr(p, name) for p in points]) for name in ("cl", "cd", "cp")}
        known = {"mach": np.array([p.flow.mach for p in points]), "target": self.targets}
        return float(self.weights @ self.objective.figure(values | known))

    @cached_property
    def start(self) -> Airfoil:
        """The airfoil with the trailing edge asked for. The change grows in proportion to x/c."""
        section = self.airfoil.section
        wanted = resolve(self.constraints.te_thickness, section.te_gap)
        if wanted == section.te_gap:
            return self.airfoil
        if wanted > MAX_TE_THICKNESS:
            raise InputError(f"`te_thickness` is per unit chord, and at most {MAX_TE_THICKNESS}.")
        x, is_upper = section.stations_of_points()
        opening = np.where(is_upper, x, -x) * section.chord * (wanted - section.te_gap) / 2
        return Airfoil(self.airfoil.coords + np.outer(opening, section.axes[1]), self.airfoil.name)
