"""Measures of a section, per unit chord and differentiable. Thickness is across the chord."""

from __future__ import annotations

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from omsurrogate.geometry.section import Section
from omsurrogate.geometry.stations import cosine_stations

# Gauss points in the root of x, in which thickness is smooth at the nose.
_ROOTS, _WEIGHTS = np.polynomial.legendre.leggauss(48)
_ROOTS = (_ROOTS + 1) / 2
_CLOSE_STATIONS = cosine_stations(300)


def thickness(section: Section, stations: ArrayLike) -> Tensor:
    """The thickness at each x/c in (0, 1]."""
    upper, lower = section.sample(stations)
    return (upper - lower).imag


def area(section: Section) -> Tensor:
    return thickness(section, _ROOTS**2) @ torch.tensor(_WEIGHTS * _ROOTS)


def max_thickness(section: Section) -> tuple[float, float]:
    """The greatest thickness, and the x/c where it is."""
    values = thickness(section, _CLOSE_STATIONS)
    return float(values.max()), float(_CLOSE_STATIONS[int(values.argmax())])


def summary(section: Section) -> dict[str, float]:
    """What `omsurrogate info` shows. ``chord`` is in the points' units, ``pitch`` in degrees."""
    greatest, position = max_thickness(section)
    return {
        "thickness": greatest,
        "thickness_at": position,
        "area": float(area(section)),
        "te_gap": float(section.te_gap),
        "nose_radius": float(section.nose_radius),
        "chord": float(section.chord),
        "pitch": float(section.pitch),
    }
