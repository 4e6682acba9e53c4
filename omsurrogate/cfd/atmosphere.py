"""The Reynolds number of a flight condition, in the International Standard Atmosphere."""

from __future__ import annotations

import math
import re

from omsurrogate.cfd.flow import GAMMA
from omsurrogate.errors import InputError

Length = float | str
"""In metres, or text with a unit, such as ``"35000 ft"``."""

ALTITUDE_LIMITS = (-1000.0, 20_000.0)  # m
_METRES = {"m": 1.0, "km": 1000.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}
_GAS_CONSTANT, _GRAVITY = 287.05287, 9.80665
_SEA_TEMPERATURE, _SEA_PRESSURE, _LAPSE, _TROPOPAUSE = 288.15, 101_325.0, 0.0065, 11_000.0


def reynolds_number(mach: float, altitude: Length, chord: Length) -> float:
    """``altitude`` is the pressure altitude."""
    height, length = _metres(altitude, "altitude"), _metres(chord, "chord")
    if not ALTITUDE_LIMITS[0] <= height <= ALTITUDE_LIMITS[1]:
        raise InputError(
            f"The altitude {height:g} m is out of range. Give up to {ALTITUDE_LIMITS[1]:g} m, "
            "or add a unit, as in 35000ft."
        )
    if not length > 0:
        raise InputError(f"The chord is {length:g} m. Give a positive length.")
    temperature = _SEA_TEMPERATURE - _LAPSE * min(height, _TROPOPAUSE)
    pressure = (
        _SEA_PRESSURE
        * (temperature / _SEA_TEMPERATURE) ** (_GRAVITY / (_GAS_CONSTANT * _LAPSE))
        * math.exp(-_GRAVITY * max(height - _TROPOPAUSE, 0) / (_GAS_CONSTANT * temperature))
    )
    viscosity = 1.458e-6 * temperature**1.5 / (temperature + 110.4)  # Sutherland's law
    return mach * pressure * math.sqrt(GAMMA / (_GAS_CONSTANT * temperature)) * length / viscosity


def _metres(length: Length, name: str) -> float:
    if not isinstance(length, str):
        return length
    found = re.fullmatch(r"([-+]?[\d_.]+(?:e[-+]?\d+)?)\s*([a-z]*)", length.strip().lower())
    try:
        if found is not None:
            return float(found[1]) * _METRES[found[2] or "m"]
    except (ValueError, KeyError):
        pass
    raise InputError(
        f"The {name} {length!r} is not a length. Give a number with no commas, in metres or "
        f"followed by one of {', '.join(_METRES)}."
    )
