"""NACA 4- and 5-digit sections, with the blunt trailing edge of their definition."""

from __future__ import annotations

import re

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.errors import InputError
from omsurrogate.geometry.stations import cosine_stations

# The second digit of a 5-digit name -> the end of the cubic, and its factor at a design Cl of 0.3.
_FIVE_DIGIT_LINES = {
    1: (0.0580, 361.4),
    2: (0.1260, 51.64),
    3: (0.2025, 15.957),
    4: (0.2900, 6.643),
    5: (0.3910, 3.230),
}


def naca_points(name: str, per_surface: int = 100) -> Array | None:
    """The points of ``naca2412`` or ``naca23012``; None if ``name`` is not of that form."""
    match = re.fullmatch(r"naca-?(\d{2,3})(\d\d)", name)
    if match is None:
        return None
    x = np.concatenate([[0], cosine_stations(per_surface)])
    camber, slope = _camber_line([int(digit) for digit in match[1]], x)
    if match[2] == "00":
        raise InputError(f"{name} has no thickness. The last two digits give it, in percent.")
    offset = 1j * half_thickness(x, int(match[2]) / 100) * np.exp(1j * np.arctan(slope))
    line = x + 1j * camber
    loop = np.concatenate([(line + offset)[::-1], (line - offset)[1:]])
    return np.column_stack([loop.real, loop.imag])


def half_thickness(x: Array, thickness: float) -> Array:
    """The thickness law of both families."""
    polynomial = np.polyval([-0.1015, 0.2843, -0.3516, -0.1260, 0], x)
    return 5 * thickness * (0.2969 * np.sqrt(x) + polynomial)


def _camber_line(digits: list[int], x: Array) -> tuple[Array, Array]:
    """The height and the slope of the camber line."""
    if digits[0] == 0:
        return 0 * x, 0 * x
    if len(digits) == 2 and digits[1] > 0:
        height, crest = digits[0] / 100, digits[1] / 10
        span = np.where(x < crest, crest, 1 - crest)
        return height * (1 - ((x - crest) / span) ** 2), -2 * height * (x - crest) / span**2
    if len(digits) == 3 and digits[1] in _FIVE_DIGIT_LINES and digits[2] == 0:
        end, factor = _FIVE_DIGIT_LINES[digits[1]]
        factor *= digits[0] / 12
        ahead = np.minimum(x - end, 0)
        return factor * (ahead**3 + end**3 * (1 - x)), factor * (3 * ahead**2 - end**3)
    raise InputError(
        f"NACA camber line {''.join(map(str, digits))} is not a standard, unreflexed one. "
        "Give the section as a coordinate file."
    )
