"""The limits on a section's shape, as they are stated and as numbers."""

from __future__ import annotations

import re
from dataclasses import dataclass

from omsurrogate.errors import InputError
from omsurrogate.geometry import measures
from omsurrogate.geometry.section import Section

Limit = float | str
"""Per unit chord, or a share of the baseline's value such as ``"95%"``."""


def resolve(limit: Limit, baseline: float) -> float:
    if not isinstance(limit, str):
        if not 0 <= limit < 1:
            raise InputError(
                f'The limit {limit:g} is not a share of the chord. Give, say, 0.1 or "95%".'
            )
        return limit
    percent = re.fullmatch(r"\s*(\d+\.?\d*)\s*%\s*", limit)
    if percent is None:
        raise InputError(f'The limit {limit!r} is neither a number nor a share such as "95%".')
    return baseline * float(percent[1]) / 100


@dataclass(frozen=True)
class Thickness:
    """At one x/c. With neither limit given, the baseline's thickness is the least."""

    x: float
    min: Limit | None = None
    max: Limit | None = None

    def __post_init__(self) -> None:
        if not 0 < self.x < 1:
            raise InputError(f"A thickness at x = {self.x:g} is off the chord. Give x/c, 0 to 1.")


@dataclass(frozen=True)
class Constraints:
    """``area`` and ``nose_radius`` are the least allowed; ``te_thickness`` is exact.

    A free nose is sharpened for a few counts at cruise, which costs a fifth of the lift at low
    speed. So its radius is kept unless ``nose_radius`` says otherwise; ``"none"`` frees it.
    """

    area: Limit = "100%"
    thickness: tuple[Thickness, ...] = ()
    nose_radius: Limit | None = "100%"
    te_thickness: Limit = "100%"


# So that no part thins to a blade.
FLOOR = 0.4  # of the baseline's thickness
SLENDEREST = tuple(
    Thickness(x, f"{FLOOR:.0%}") for x in (0.01, 0.05, 0.2, 0.5, 0.7, 0.85, 0.95, 0.99)
)


@dataclass(frozen=True)
class Bound:
    """A limit on one of the measures, with the baseline's value. ``x`` is that of a thickness."""

    measure: str
    baseline: float
    lower: float | None
    upper: float | None = None
    x: float | None = None

    @property
    def name(self) -> str:
        return self.measure if self.x is None else f"thickness_at_{self.x:g}"

    def value(self, section: Section) -> float:
        if self.x is None:
            return measures.summary(section)[self.measure]
        return float(measures.thickness(section, [self.x])[0])


def geometric_bounds(section: Section, limits: Constraints) -> list[Bound]:
    """Those that the user set, and the built-in ones at the stations that have none of those."""
    area, radius = measures.area(section), measures.nose_radius(section)
    bounds = [Bound("area", area, resolve(limits.area, area))]
    if limits.nose_radius is not None and str(limits.nose_radius).strip().lower() != "none":
        bounds.append(Bound("nose_radius", radius, resolve(limits.nose_radius, radius)))
    if len({f"{limit.x:g}" for limit in limits.thickness}) < len(limits.thickness):
        raise InputError("Two thickness limits have the same `x`. Give `min` and `max` in one.")
    for limit in {limit.x: limit for limit in SLENDEREST + limits.thickness}.values():
        now = measures.thickness(section, [limit.x]).item()
        least = "100%" if limit.min is None and limit.max is None else limit.min
        lower, upper = (None if end is None else resolve(end, now) for end in (least, limit.max))
        if lower is None and upper is not None:
            # A greatest thickness leaves the floor in place, unless it lies below the floor itself.
            lower = FLOOR * (now if upper > FLOOR * now else upper)
        if lower is not None and upper is not None and lower > upper:
            raise InputError(f"At x = {limit.x:g}, the least thickness is above the greatest.")
        bounds.append(Bound("thickness", now, lower, upper, limit.x))
    return bounds
