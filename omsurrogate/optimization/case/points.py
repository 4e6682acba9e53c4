"""The operating points of a design problem: as they are stated, and as the flows to solve."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from omsurrogate.analysis.point import Condition
from omsurrogate.errors import InputError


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
    cl_spread: float = 0.0
    target_cp: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, value in vars(self).items():
            if isinstance(value, float) and not math.isfinite(value):
                raise InputError(f"`{name}` is {value}. Give a number.")
        for name in ("weight", "mach_spread", "cl_spread"):
            if getattr(self, name) < 0:
                raise InputError(f"`{name}` must not be negative.")
        if self.cm_min is not None and self.cm_max is not None and self.cm_min > self.cm_max:
            raise InputError("`cm_min` is above `cm_max`, so no design can meet both.")
        if self.cd_max is not None and not 0 < self.cd_max < 1:
            raise InputError(f"`cd_max` is {self.cd_max:g}. Give Cd itself, such as 0.012.")
        if (self.mach_spread or self.cl_spread) and self.cl is None:
            raise InputError("A spread is about a lift. Give `cl` in place of `alpha`.")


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
        The number of a free node whose lift this one keeps, plus ``offset``.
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
        given = "alpha" if self.point.cl is None else "cl"
        return f"{self.point.describe(but=given)}, {lift}" + f" {self.offset:+g}" * bool(
            self.offset
        )


def nodes_of(point: OperatingPoint, frees_lift: bool, number: int) -> Iterator[Node]:
    """The point itself, as the node of this ``number``, and then those of its spreads."""
    sides = [(way * point.mach_spread, 0.0) for way in (-1, 1) if point.mach_spread]
    sides += [(0.0, way * point.cl_spread) for way in (-1, 1) if point.cl_spread]
    middle = replace(point, weight=point.weight / (1 + len(sides)), mach_spread=0.0, cl_spread=0.0)
    is_free = frees_lift and point.weight > 0
    yield Node(middle, is_free)
    for mach, cl in sides:
        beside = replace(
            middle, mach=round(point.mach + mach, 12), cl=round((point.cl or 0) + cl, 12)
        )
        yield Node(beside, follows=number, offset=cl) if is_free else Node(beside)
