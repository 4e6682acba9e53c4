"""Measures of a section, per unit chord, and their derivatives. Thickness is across the chord."""

from __future__ import annotations

from collections.abc import Callable, Iterable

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
_TAIL = 0.02  # of the chord, over which the trailing edge's angle is measured
_TAIL_STATIONS, _TAIL_WEIGHTS = np.array([1 - _TAIL, 1]), np.array([1, -1]) / (2 * _TAIL)
_GRID = np.linspace(0, 1, 41)[1:]
_SECOND_DIFFERENCES = np.diff(np.eye(len(_GRID)), 2, axis=0) / _GRID[0] ** 2

CURVATURE_STATIONS = _GRID[1:-1]
"""Every 2.5% of the chord, from 5% to 97.5%."""


def thickness(section: Section, stations: ArrayLike) -> Array:
    """The thickness at each x/c in (0, 1]."""
    upper, lower = section.sample(stations).imag
    return np.asarray(upper - lower)


def area(section: Section) -> float:
    """Per chord squared."""
    return float(thickness(section, _AREA_STATIONS) @ _AREA_WEIGHTS)


def nose_radius(section: Section) -> float:
    """The radius per chord, from the first 0.4% of it, so that no single point decides it."""
    return float(thickness(section, _NOSE_STATIONS) @ _NOSE_WEIGHTS) ** 2


def thickest_station(section: Section) -> float:
    """The x/c of the greatest thickness, from a parabola through the nearest samples."""
    values = thickness(section, _CLOSE_STATIONS)
    middle = int(values.argmax().clip(1, len(values) - 2))
    x, near = _CLOSE_STATIONS[middle - 1 : middle + 2], values[middle - 1 : middle + 2]
    slopes = np.diff(near) / np.diff(x)
    return float(np.interp(0, -slopes, (x[1:] + x[:-1]) / 2)) if slopes[1] < 0 else float(x[2])


def max_thickness(section: Section) -> float:
    """The greatest thickness, wherever it lies."""
    return thickness(section, [thickest_station(section)]).item()


def te_angle(section: Section) -> float:
    """The angle between the surfaces over the last 2% of the chord, in degrees."""
    return float(2 * np.degrees(np.arctan(thickness(section, _TAIL_STATIONS) @ _TAIL_WEIGHTS)))


def curvature(section: Section) -> Array:
    """The size of y'' on each surface at `CURVATURE_STATIONS`, positive where it bulges outward."""
    return np.asarray(section.sample(_GRID).imag @ _SECOND_DIFFERENCES.T * [[-1], [1]])


MEASURES: dict[str, Callable[[Section], float | Array]] = {
    "area": area,
    "nose_radius": nose_radius,
    "te_gap": lambda section: section.te_gap,
    "max_thickness": max_thickness,
    "te_angle": te_angle,
    "curvature": curvature,
}
"""Those that need no stations."""


def derivatives(section: Section, stations: Array, names: Iterable[str]) -> dict[str, Array]:
    """Of ``thickness`` and of `MEASURES` by the section's points, each as (values, points, xy)."""
    return {name: section.pull_back(*_by_samples(section, stations, name)) for name in names}


def summary(section: Section) -> dict[str, float]:
    """What `omsurrogate info` shows. ``chord`` is in the points' units, and angles in degrees."""
    return {
        "thickness": max_thickness(section),
        "thickness_at": thickest_station(section),
        "area": area(section),
        "te_gap": section.te_gap,
        "te_angle": te_angle(section),
        "nose_radius": nose_radius(section),
        "chord": section.chord,
        "pitch": section.pitch,
    }


def _by_samples(section: Section, stations: Array, name: str) -> tuple[Array, np.ndarray]:
    """The stations that a measure samples, and its derivatives by those samples."""
    if name == "curvature":
        by_side = np.kron(np.diag([-1, 1]), _SECOND_DIFFERENCES)
        return _GRID, 1j * by_side.reshape(len(by_side), 2, -1)
    if name == "thickness":
        weights: Array = np.eye(len(stations))
    elif name == "area":
        stations, weights = _AREA_STATIONS, _AREA_WEIGHTS
    elif name == "nose_radius":
        stations, weights = _NOSE_STATIONS, 2 * np.sqrt(nose_radius(section)) * _NOSE_WEIGHTS
    elif name == "te_angle":
        slope = np.degrees(2 * np.cos(np.radians(te_angle(section) / 2)) ** 2)
        stations, weights = _TAIL_STATIONS, slope * _TAIL_WEIGHTS
    else:  # the place of a maximum has no effect on it, to first order
        place = thickest_station(section) if name == "max_thickness" else 1.0
        stations, weights = np.array([place]), np.ones(1)
    return stations, np.atleast_2d(weights)[:, None] * [[1j], [-1j]]
