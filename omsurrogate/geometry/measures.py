"""Measures of a section, per unit chord, and their derivatives. Thickness is across the chord."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from omsurrogate.arrays import Array
from omsurrogate.geometry.section import Section
from omsurrogate.geometry.stations import cosine_stations

# Near the nose, thickness is a smooth function of the root of x, with slope root(8 radius).
_ROOTS, _WEIGHTS = np.polynomial.legendre.leggauss(48)
_ROOTS = (_ROOTS + 1) / 2
_AREA_STATIONS, _AREA_WEIGHTS = _ROOTS**2, _WEIGHTS * _ROOTS
_NOSE_ROOTS = np.array([0.02, 0.04, 0.06])
_NOSE_STATIONS, _NOSE_WEIGHTS = _NOSE_ROOTS**2, np.array([3, -3, 1]) / _NOSE_ROOTS / np.sqrt(8)
_CLOSE_STATIONS = cosine_stations(300)


def thickness(section: Section, stations: ArrayLike) -> Array:
    """The thickness at each x/c in (0, 1]."""
    upper, lower = section.sample(stations).imag
    return np.asarray(upper - lower)


def area(section: Section) -> float:
    """The area of the section, per chord squared."""
    return float(thickness(section, _AREA_STATIONS) @ _AREA_WEIGHTS)


def nose_radius(section: Section) -> float:
    """The radius per chord, from the first 0.4% of it, so that no single point decides it."""
    return float(thickness(section, _NOSE_STATIONS) @ _NOSE_WEIGHTS) ** 2


def max_thickness(section: Section) -> tuple[float, float]:
    """The greatest thickness, and the x/c where it is."""
    values = thickness(section, _CLOSE_STATIONS)
    return float(values.max()), float(_CLOSE_STATIONS[values.argmax()])


def derivatives(section: Section, stations: Array) -> dict[str, Array]:
    """The derivatives of the measures by the section's points, each as (values, points, xy)."""
    sums = {
        "area": (_AREA_STATIONS, _AREA_WEIGHTS[None]),
        "thickness": (stations, np.eye(len(stations))),
        "nose_radius": (_NOSE_STATIONS, 2 * np.sqrt(nose_radius(section)) * _NOSE_WEIGHTS[None]),
        "te_gap": (np.ones(1), np.ones((1, 1))),
    }
    return {
        name: section.pull_back(where, weights[:, None] * [[1j], [-1j]])
        for name, (where, weights) in sums.items()
    }


def summary(section: Section) -> dict[str, float]:
    """What `omsurrogate info` shows. ``chord`` is in the points' units, ``pitch`` in degrees."""
    greatest, position = max_thickness(section)
    return {
        "thickness": greatest,
        "thickness_at": position,
        "area": area(section),
        "te_gap": section.te_gap,
        "nose_radius": nose_radius(section),
        "chord": section.chord,
        "pitch": section.pitch,
    }
