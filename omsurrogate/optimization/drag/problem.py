"""A drag problem as an engineer states it. The fields are also the keys of a case file."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from omsurrogate.analysis.point import Condition
from omsurrogate.arrays import Array
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.optimization.drag.constraints import Bound, Constraints, geometric_bounds, resolve
from omsurrogate.optimization.drag.shapes import Bumps, Cage

MAX_POINTS = 20
MAX_TE_THICKNESS = 0.05


@dataclass(frozen=True)
class OperatingPoint(Condition):
    """With a ``cl``, its own alpha holds that lift."""

    weight: float = 1.0
    cm_min: float | None = None
    cm_max: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not math.isfinite(self.weight + (self.cm_min or 0) + (self.cm_max or 0)):
            raise InputError("`weight` and the limits on Cm must be numbers.")
        if self.weight < 0:
            raise InputError("`weight` must not be negative.")
        if self.cm_min is not None and self.cm_max is not None and self.cm_min > self.cm_max:
            raise InputError("`cm_min` is above `cm_max`, so no design can meet both.")


@dataclass(frozen=True)
class DragProblem:
    """Minimize the weighted mean of the points' drag, over the shape and each point's alpha."""

    airfoil: Airfoil
    points: tuple[OperatingPoint, ...]
    constraints: Constraints = field(default_factory=Constraints)
    cage: Cage | Bumps = field(default_factory=Cage)

    def __post_init__(self) -> None:
        if not 0 < len(self.points) <= MAX_POINTS or not any(p.weight for p in self.points):
            raise InputError(f"Give 1 to {MAX_POINTS} operating points, one with a weight above 0.")
        _ = self.bounds, self.start  # so that a mistake in them shows before any solve

    @cached_property
    def bounds(self) -> list[Bound]:
        return geometric_bounds(self.airfoil.section, self.constraints)

    @property
    def weights(self) -> Array:
        weights = np.array([point.weight for point in self.points])
        return np.asarray(weights / weights.sum())

    @cached_property
    def start(self) -> Airfoil:
        """The airfoil with the trailing edge asked for. The change grows in proportion to x/c."""
        section, coords = self.airfoil.section, self.airfoil.coords
        wanted = resolve(self.constraints.te_thickness, section.te_gap)
        if wanted == section.te_gap:
            return self.airfoil
        if wanted > MAX_TE_THICKNESS:
            raise InputError(f"`te_thickness` is per unit chord, and at most {MAX_TE_THICKNESS}.")
        turn = math.radians(section.pitch)
        along, across = np.array(
            [[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]]
        )
        from_nose = (coords - (coords[0] + coords[-1]) / 2) @ along + section.chord
        side = np.sign(from_nose.argmin() - np.arange(len(coords)))
        opening = side * from_nose * (wanted - section.te_gap) / 2
        return Airfoil(coords + np.outer(opening, across), self.airfoil.name)
