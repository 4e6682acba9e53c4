"""Put a loop of points into the standard order, and check that it can be an airfoil."""

from __future__ import annotations

import numpy as np

from omsurrogate.arrays import Array, as_complex
from omsurrogate.errors import InputError

MIN_POINTS = 11
MAX_POINTS = 3000
SAME_POINT = 1e-9  # of the chord
MAX_GAP = 0.25  # of the chord; an outline that is more open than this has lost a part
MAX_STAGGER = 0.005  # of the chord: how far one surface may end ahead of the other
BASE_REACH = 0.002  # of the chord: how far a base may stand ahead of the last point


def tidy(points: Array) -> Array:
    """Order a loop from the trailing edge over the upper surface, with no point on a blunt base."""
    _check_array(points)
    z = as_complex(points)
    chord = np.ptp(z.real)
    z = z[np.concatenate([[True], np.abs(np.diff(z)) > SAME_POINT * chord])]
    if (z.conj() * np.roll(z, -1)).imag.sum() < 0:
        z = z[::-1]
    if max(z[0].real, z[-1].real) < z.real.max() - 0.05 * chord:
        z = _start_at_tail(z, chord)
    z = _without_base(z, chord)
    return np.column_stack([z.real, z.imag])


def check_points(coords: Array) -> None:
    """Raise unless the points go forward to the nose and then back, without repeats."""
    _check_array(coords)
    z = as_complex(coords)
    first, last = z.item(0), z.item(-1)
    from_tail = z - (first + last) / 2
    nose = int(np.abs(from_tail).argmax())
    chord = from_tail.item(nose)
    steps = np.abs(z[1:] - z[:-1])
    shortest = int(steps.argmin())
    if steps[shortest] <= SAME_POINT * abs(chord):
        raise InputError(f"Point {shortest + 2} repeats the one before. Remove it.")
    if abs(first - last) > MAX_GAP * abs(chord) or min(nose, len(z) - 1 - nose) < 3:
        raise InputError("The points describe one surface only. Give the upper and the lower one.")
    if chord.real >= 0:
        raise InputError("The points must start at the trailing edge, with the nose toward -x.")
    base = (first - last) / chord
    if abs(base.real) > max(MAX_STAGGER, abs(base.imag)):
        raise InputError(
            f"The surfaces end at different places, x = {first.real:g} and {last.real:g}. "
            "Check the first and the last point."
        )
    ahead = (from_tail * (1 / chord)).real
    turned = np.concatenate(
        [ahead[1 : nose + 1] <= ahead[:nose], ahead[nose + 1 :] >= ahead[nose:-1]]
    )
    # Points beside the nose may be out of order along the chord: the true nose lies between them.
    if np.count_nonzero(turned) and np.count_nonzero(turned := turned & (ahead[1:] < 0.999)):
        x_bad, y_bad = coords[turned.argmax() + 1]
        raise InputError(
            f"The surface turns back on itself at ({x_bad:g}, {y_bad:g}). "
            "Check that point, and that there is only one element."
        )


def _check_array(points: Array) -> None:
    if points.ndim != 2 or points.shape[1] != 2:
        raise InputError(f"Points must be an array of shape (n, 2), not {points.shape}.")
    if not MIN_POINTS <= len(points) <= MAX_POINTS:
        raise InputError(f"There are {len(points)} points. Give {MIN_POINTS} to {MAX_POINTS}.")
    finite = np.isfinite(points)
    if np.count_nonzero(finite) < finite.size:
        number = finite.argmin() // 2 + 1
        raise InputError(f"Point {number} is not a finite number. Correct or remove it.")


def _start_at_tail(z: np.ndarray, chord: float) -> np.ndarray:
    """Cut an anticlockwise loop at its rearmost point. `_without_base` then trims a blunt edge."""
    if abs(z[0] - z[-1]) <= SAME_POINT * chord:
        z = z[:-1]
    z = np.roll(z, -int(z.real.argmax()))
    return np.append(z, z[0])


def _without_base(z: np.ndarray, chord: float) -> np.ndarray:
    """Drop points that close a blunt edge: steps at either end that run across the chord."""
    tail = (z[0] + z[-1]) / 2
    along = (z - tail) / (tail - z[np.abs(z - tail).argmax()])
    steps = np.diff(along)
    across = (steps.imag > 3 * np.abs(steps.real)) & (along.real[1:] > -BASE_REACH)
    first, last = int(across.argmin()), int(across[::-1].argmin())
    return z[first : len(z) - last]
