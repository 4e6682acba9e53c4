"""The limits on a section's shape and on its stall, as they are stated and as numbers."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import Flow
from omsurrogate.errors import InputError
from omsurrogate.geometry import measures
from omsurrogate.geometry.section import Section

Limit = float | str
"""A value, or a share of the baseline's such as ``"95%"``. Lengths are per unit chord."""

FLOOR = 0.4  # of the baseline's thickness, so that no part thins to a blade
INFLECTION_REACH = 4  # curvature stations, or a tenth of the chord


def resolve(limit: Limit, baseline: float, below: float = 1.0) -> float:
    """A limit as a number. One that is stated as a number must lie from 0 to ``below``."""
    if not isinstance(limit, str):
        if not 0 <= limit < below:
            kind = "a share of the chord" if below == 1 else f"from 0 to {below:g}"
            raise InputError(
                f'The limit {limit:g} is not {kind}. Give, say, {below / 10:g} or "95%".'
            )
        return limit
    percent = re.fullmatch(r"\s*(\d+\.?\d*)\s*%\s*", limit)
    if percent is None:
        raise InputError(f'The limit {limit!r} is neither a number nor a share such as "95%".')
    return baseline * float(percent[1]) / 100


@dataclass(frozen=True)
class Between:
    """A least value, a greatest one, or both."""

    min: Limit | None = None
    max: Limit | None = None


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
class ClMax:
    """The least Clmax at one flow condition."""

    mach: float
    reynolds: float
    min: Limit = "100%"

    def __post_init__(self) -> None:
        Flow(self.mach, 0, self.reynolds)
        self.least(1.0)

    def least(self, baseline: float) -> float:
        return resolve(self.min, baseline, below=5)


@dataclass(frozen=True)
class Constraints:
    """A lone value is the least allowed, except that ``te_thickness`` is exact. ``"none"`` is none.

    Attributes
    ----------
    nose_radius
        A free nose is sharpened for a few counts at cruise, which costs a fifth of the lift at low
        speed. So its radius is kept by default.
    max_thickness, te_angle
        The greatest thickness wherever it lies, and the trailing edge's angle in degrees.
    no_reversals
        Each surface bulges outward from the nose, and turns hollow at most once: within a tenth of
        the chord of where the baseline does.
    """

    area: Limit | None = "100%"
    thickness: tuple[Thickness, ...] = ()
    nose_radius: Limit | None = "100%"
    te_thickness: Limit = "100%"
    max_thickness: Limit | Between | None = None
    te_angle: Limit | Between | None = None
    no_reversals: bool = False
    cl_max: ClMax | None = None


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

    def __post_init__(self) -> None:
        if (self.lower or 0) > (math.inf if self.upper is None else self.upper):
            where = "" if self.x is None else f" at x = {self.x:g}"
            raise InputError(f"The least {self.measure} is above the greatest{where}.")

    @property
    def name(self) -> str:
        return self.measure if self.x is None else f"thickness_at_{self.x:g}"

    def value(self, section: Section) -> float:
        if self.x is None:
            return float(measures.MEASURES[self.measure](section))
        return float(measures.thickness(section, [self.x])[0])


def geometric_bounds(section: Section, limits: Constraints) -> list[Bound]:
    """Those that the user set, and the built-in ones at the stations that have none of those."""
    bounds = []
    for name in ("area", "nose_radius", "max_thickness", "te_angle"):
        stated, now = getattr(limits, name), float(measures.MEASURES[name](section))
        if stated is not None and str(stated).strip().lower() != "none":
            between = stated if isinstance(stated, Between) else Between(stated)
            bounds.append(Bound(name, now, *_ends(between, now, 90 if name == "te_angle" else 1)))
    if len({f"{limit.x:g}" for limit in limits.thickness}) < len(limits.thickness):
        raise InputError("Two thickness limits have the same `x`. Give `min` and `max` in one.")
    for limit in {limit.x: limit for limit in SLENDEREST + limits.thickness}.values():
        now = measures.thickness(section, [limit.x]).item()
        lower, upper = _ends(limit, now, 1)
        if lower is None and upper is not None:
            # A greatest thickness leaves the floor in place, unless it lies below the floor itself.
            lower = FLOOR * (now if upper > FLOOR * now else upper)
        bounds.append(Bound("thickness", now, lower, upper, limit.x))
    return bounds


def without_reversals(section: Section) -> Array:
    """Rows whose products with the flattened `curvature` must not be negative.

    Ahead of the baseline's inflection the curvature is positive, and behind it negative. In
    between it may only fall, so it changes its sign once.
    """
    count, rows = len(measures.CURVATURE_STATIONS), []
    for side, curvature in enumerate(measures.curvature(section)):
        at = np.eye(2 * count)[side * count : (side + 1) * count]
        inflection = int(np.cumsum(np.append(0, curvature)).argmax())
        if inflection == count:
            rows += list(at)
            continue
        first, last = (
            max(inflection - INFLECTION_REACH, 0),
            min(inflection + INFLECTION_REACH, count - 1),
        )
        rows += [*at[:first], *(at[first:last] - at[first + 1 : last + 1]), *-at[last + 1 :]]
        rows += [at[first]] * (first > 0) + [-at[last]] * (last < count - 1)
    return np.array(rows)


def _ends(
    limit: Between | Thickness, now: float, below: float
) -> tuple[float | None, float | None]:
    least = "100%" if limit.min is None and limit.max is None else limit.min
    lower, upper = (None if end is None else resolve(end, now, below) for end in (least, limit.max))
    return lower, upper
