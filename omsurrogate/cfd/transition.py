"""How a flow's transition is stated: as text for people and files, and as numbers for a network."""

from __future__ import annotations

import re
from typing import Any, TypeAlias

import numpy as np

from omsurrogate.arrays import Named, Values, library_of
from omsurrogate.errors import InputError

Transition: TypeAlias = Any
"""``"turbulent"``, ``"free"``, the x/c of trips on both surfaces, or that of each, upper first.
Numbers may also be given as text, such as ``"0.05,0.3"`` or ``"5%"``."""
TURBULENT, FREE = "turbulent", "free"
USUAL_NCRIT, NCRIT_LIMITS = 9.0, (1.0, 20.0)
TRANSITION = {"trip_upper": 0.0, "trip_lower": 0.0, "ncrit": USUAL_NCRIT}
"""Its numbers by name, as a turbulent flow has them. The trips are both 1 for a free one."""
USUAL_TRIP, LAST_USUAL_TRIP = 0.05, 0.1  # as x/c
LAST_PLACE = 0.96  # of an onset, so that the wake is turbulent
METHOD_VERSION = 2
"""Goes up with any change that moves only flows with transition, so that no stored solve of those
is taken for a new one."""
_NAMED = {TURBULENT: 0.0, FREE: 1.0}


def trips_of(given: Transition) -> tuple[float, float]:
    """The x/c by which the upper and the lower surface are turbulent."""
    if isinstance(given, str) and given in _NAMED:
        return _NAMED[given], _NAMED[given]
    parts = re.split(r"\s*[,;]\s*|\s+", given.strip().lower()) if isinstance(given, str) else given
    try:
        trips = [_trip(part) for part in np.array(parts, object).ravel()]
    except (TypeError, ValueError):
        trips = []
    if len(trips) not in (1, 2) or not all(0 <= trip <= 1 for trip in trips):
        raise InputError(
            f"The transition {given!r} is not understood. Give turbulent, free, or the x/c of "
            "trips from 0 to 1: one for both surfaces, or the upper and the lower as in 0.05,0.3."
        )
    return trips[0], trips[-1]


def numbers_of(transition: Transition, ncrit: Any) -> Named:
    """By the names of `TRANSITION`. A turbulent flow has none."""
    trips = trips_of(transition)
    return dict(zip(TRANSITION, (*trips, ncrit), strict=True)) if any(trips) else {}


def as_text(trips: tuple[float, float]) -> str:
    """Equal only for equal trips."""
    if trips[0] != trips[1]:
        return f"{trips[0]!r},{trips[1]!r}"
    return next((name for name, trip in _NAMED.items() if trip == trips[0]), repr(trips[0]))


def transition_clause(transition: Transition, ncrit: float | None) -> str:
    """A few words to append to those on a flow. A turbulent one gets none."""
    upper, lower = trips_of(transition)
    trips = f"tripped at {upper:g}" + f" and {lower:g}" * (upper != lower)
    kind = FREE if upper == lower == 1 else trips
    return f", {kind} with ncrit {ncrit or USUAL_NCRIT:g}" if upper or lower else ""


def check_ncrit(ncrit: float) -> None:
    if not NCRIT_LIMITS[0] <= ncrit <= NCRIT_LIMITS[1]:
        raise InputError(f"ncrit {ncrit:g} is out of range. Give 1 to 20; 9 is usual.")


def place_of(x: Values) -> Values:
    """The angle of the cosine spacing over pi: 0 at the nose, and 1 at the trailing edge."""
    return library_of(x).arccos(1 - 2 * x) / np.pi


def x_of(place: Values) -> Values:
    return (1 - library_of(place).cos(np.pi * place)) / 2


def is_laminar(inputs: Named) -> Values:
    """For each flow, whether any of it may be. Inputs that lack `TRANSITION` are turbulent."""
    if "ncrit" not in inputs:
        return np.False_
    return inputs["trip_upper"] + inputs["trip_lower"] > 0


def _trip(part: Any) -> float:
    if isinstance(part, bool):
        raise TypeError
    if isinstance(part, str) and part.endswith("%"):
        return float(part[:-1]) / 100
    return float(_NAMED.get(part, part)) + 0.0
