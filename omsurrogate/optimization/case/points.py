"""The operating points of a design problem: as they are stated, and as the flows to solve."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from omsurrogate.analysis.point import Condition
from omsurrogate.cfd.transition import transition_clause
from omsurrogate.errors import InputError
from omsurrogate.optimization.case.objectives import Objective

LAMINAR_SPREAD = 0.08  # of Cl
_NO_LIMITS: dict[str, Any] = dict.fromkeys(
    ("cm_min", "cm_max", "cd_max", "cp_min", "separation_max")
)


@dataclass(frozen=True)
class OperatingPoint(Condition):
    """With a ``cl``, its own alpha holds that lift.

    Attributes
    ----------
    weight
        Its share of the objective. With 0 it only constrains.
    cm_min, cm_max, cd_max, cp_min, separation_max
        Limits on its outputs. That on Cp holds at each of `CP_X`.
    mach_spread, cl_spread
        Each adds a point this far to either side, with the same limits. They share its weight.
        See `nodes_of` for the default of a laminar point.
    target_cp
        The file of the Cp that an inverse design aims at.
    """

    weight: float = 1.0
    cm_min: float | None = None
    cm_max: float | None = None
    cd_max: float | None = None
    cp_min: float | None = None
    separation_max: float | str | None = None
    mach_spread: float = 0.0
    cl_spread: float | None = None
    target_cp: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, value in vars(self).items():
            if isinstance(value, float) and not math.isfinite(value):
                raise InputError(f"`{name}` is {value}. Give a number.")
        for name in ("weight", "mach_spread", "cl_spread"):
            if (getattr(self, name) or 0) < 0:
                raise InputError(f"`{name}` must not be negative.")
        if self.cm_min is not None and self.cm_max is not None and self.cm_min > self.cm_max:
            raise InputError("`cm_min` is above `cm_max`, so no design can meet both.")
        if self.cd_max is not None and not 0 < self.cd_max < 1:
            raise InputError(f"`cd_max` is {self.cd_max:g}. Give Cd itself, such as 0.012.")
        if (self.mach_spread or self.cl_spread) and self.cl is None:
            raise InputError("A spread is about a lift. Give `cl` in place of `alpha`.")

    def describe(self, but: str = "", nor: str = "") -> str:
        return super().describe(but, nor) + transition_clause(self.transition, self.ncrit)


@dataclass(frozen=True)
class Node:
    """One flow of a problem.

    Attributes
    ----------
    point
        Its conditions and limits, with its own part of the weight.
    is_free
        Whether its lift is the optimizer's to choose. The point's lift or alpha is then a start.
    follows
        The number of a node whose lift this one keeps, plus ``offset``.
    for_cl_max
        Whether it is there to reach the Clmax that the constraints ask for.
    """

    point: OperatingPoint
    is_free: bool = False
    follows: int | None = None
    offset: float = 0.0
    for_cl_max: bool = False

    def describe(self) -> str:
        if not self.is_free and self.follows is None:
            return self.point.describe()
        lift = "at stall" if self.for_cl_max else "lift free"
        if self.follows is not None:
            lift = f"lift of point {self.follows + 1}" + f" {self.offset:+g}" * bool(self.offset)
        return f"{self.point.describe(but='alpha', nor='cl')}, {lift}"


def nodes_of(point: OperatingPoint, objective: Objective, number: int) -> Iterator[Node]:
    """The point itself, as the node of this ``number``, and then those of its spreads.

    Left to itself, an optimizer puts a laminar point on the very edge of a narrow drag bucket. So
    where its drag counts, such a point has a ``cl_spread`` by default. Its limits do not spread.
    """
    spread = point.cl_spread or 0.0
    middle = beside = replace(point, mach_spread=0.0, cl_spread=0.0)
    sides = [(middle, way * point.mach_spread, 0.0) for way in (-1, 1) if point.mach_spread]
    drag_counts = point.weight > 0 and "cd" in objective.outputs
    if point.cl_spread is None and drag_counts and point.flow(0.0).is_clean:
        spread, beside = LAMINAR_SPREAD, replace(middle, **_NO_LIMITS)
    sides += [(beside, 0.0, way * spread) for way in (-1, 1) if spread]
    weight, is_free = point.weight / (1 + len(sides)), objective.frees_lift and point.weight > 0
    yield Node(replace(middle, weight=weight), is_free)
    for side, mach, cl in sides:
        at = round(point.mach + mach, 12), round((point.cl or 0) + cl, 12)
        moved = replace(side, mach=at[0], cl=at[1], alpha=None, weight=weight)
        yield Node(moved, follows=number, offset=cl) if is_free or point.cl is None else Node(moved)
