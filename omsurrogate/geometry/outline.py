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
MAX_BOW = 0.25  # of its height: how far a base between two corners may bulge or be dished
MIN_CORNER = np.radians(35)  # the turn from such a base onto a surface
TINY_STEP = 0.002  # of the steps beside it: so short a step joins two copies of one point
SHORT_STEP = 0.05  # the same, for copies that differ by one in the last digit
MIN_REACH = 1e-4  # of the chord: a surface that ends nearer to the tail than this has reached it
MAX_TAIL_MISS = 0.001  # of the chord: how closely a surface must aim at a tail that it lacks


def tidy(points: Array) -> Array:
    """Order a loop from the trailing edge over the upper surface, with no point on a blunt base."""
    _check_array(points)
    z = as_complex(points)
    chord = np.ptp(z.real)
    digit = _last_digit(points)
    z = _without_repeats(z, chord, digit)
    if (z.conj() * np.roll(z, -1)).imag.sum() < 0:
        z = z[::-1]
    if max(z[0].real, z[-1].real) < z.real.max() - 0.05 * chord:
        z = _without_repeats(_start_at_tail(z, chord), chord, digit)
    z = _with_sharp_tail(_without_base(z, chord), chord)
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


def _last_digit(points: Array) -> float:
    """The unit of the last decimal place to which the points are written, or 0 if all are used."""
    for places in range(10):
        if np.array_equal(points.round(places), points):
            return 10.0**-places
    return 0.0


def _without_repeats(z: np.ndarray, chord: float, digit: float) -> np.ndarray:
    """Keep one copy of a point that is written again, exactly or with a rounding error.

    The step between two such copies has a direction of its own, which the spline would follow.
    """
    z = z[np.concatenate([[True], np.abs(np.diff(z)) > SAME_POINT * chord])]
    if len(z) < MIN_POINTS:
        return z
    steps = np.diff(z)
    lengths = np.abs(steps)
    # Two steps are looked at on each side, since a point may be written three times.
    padded = np.pad(lengths, 2, mode="reflect")
    pairs = np.maximum(padded[:-1], padded[1:])
    beside = np.minimum(pairs[:-3], pairs[3:])
    in_last_digit = np.maximum(np.abs(steps.real), np.abs(steps.imag)) < 1.5 * digit
    repeats = lengths < np.where(in_last_digit, SHORT_STEP, TINY_STEP) * beside
    dropped = np.concatenate([[False], repeats])
    if repeats[-1]:
        dropped[-2:] = True, False  # the trailing edge stays where it is
    return z[~dropped]


def _without_base(z: np.ndarray, chord: float) -> np.ndarray:
    """Drop points that close a blunt edge: steps at either end that run across the chord."""
    tail = (z[0] + z[-1]) / 2
    along = (z - tail) / (tail - z[np.abs(z - tail).argmax()])
    steps = np.diff(along)
    first, last = _run_lengths(steps.imag > np.tan(MIN_CORNER) * np.abs(steps.real))
    if first + last < 2 or not _is_bowed_base(along, first, last):
        across = (steps.imag > 3 * np.abs(steps.real)) & (along.real[1:] > -BASE_REACH)
        first, last = _run_lengths(across)
    return z[first : len(z) - last]


def _run_lengths(flags: np.ndarray) -> tuple[int, int]:
    """How many of the flags are true at the start, and how many at the end."""
    return int(flags.argmin()), int(flags[::-1].argmin())


def _is_bowed_base(along: np.ndarray, first: int, last: int) -> bool:
    """Whether so many steps at the two ends make a base that meets each surface at a corner.

    A rounded trailing edge has no corners, and is part of the surfaces.
    """
    upper, lower = first, len(along) - 1 - last
    steps = np.diff(along)
    corners = [index for index in (upper, lower) if 0 < index < len(steps)]
    turns = [np.angle(steps[index] / steps[index - 1]) for index in corners]
    base = np.concatenate([along[lower:], along[: upper + 1]])
    height = (along[upper] - along[lower]).imag
    return bool(min(turns) > MIN_CORNER and np.ptp(base.real) < MAX_BOW * height)


def _with_sharp_tail(z: np.ndarray, chord: float) -> np.ndarray:
    """Repeat a sharp tail that is written once, if the other surface stops one step short of it."""
    if len(z) < MIN_POINTS:
        return z
    if z[-1].real > z[0].real:
        return _with_sharp_tail(z[::-1], chord)[::-1]
    # In a frame along the last step, the surface goes on as the parabola of its last three points.
    last_step = z[-1] - z[-2]
    earlier, tail = (z[[-3, 0]] - z[-1]) / last_step
    if not (earlier.real < -1 and 0 < tail.real < 2):
        return z
    aim = earlier.imag * tail.real * (tail.real + 1) / (earlier.real * (earlier.real + 1))
    miss, reach = abs(last_step) * abs(tail.imag - aim), abs(last_step) * tail.real
    stops_short = reach > MIN_REACH * chord and miss < min(MAX_TAIL_MISS * chord, 0.05 * reach)
    return np.append(z, z[0]) if stops_short else z
