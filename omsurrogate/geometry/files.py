"""Coordinate files, as people save them."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.errors import InputError
from omsurrogate.geometry.columns import points_in
from omsurrogate.geometry.rows import not_a_point, read_listing

MAX_BYTES = 2_000_000
NEAR_END = 0.02  # of the chord: so near the nose or the tail, text may label a surface
_AERODYN_COUNT = re.compile(r"^[ \t]*([^\s!]\S*)[ \t]+NumCoords\b", re.IGNORECASE | re.MULTILINE)
_OPENVSP_HEADER = re.compile(r"^(.*)\n[ \t]*([01])[ \t]+Sym Flag", re.IGNORECASE | re.MULTILINE)


def read_text(path: Path) -> str:
    """The text of a coordinate file. Raises `InputError` if it is too large or is binary."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"The file is over {MAX_BYTES // 10**6} MB. Is it a coordinate file?")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError("This is not plain text. Save it as UTF-8 text or as CSV.")
    return text.replace("\N{NO-BREAK SPACE}", " ")


def read_points(path: Path) -> tuple[str, Array]:
    """The title, which may be empty, and the points as one loop in either direction."""
    text = _without_aerodyn_fields(read_text(path))
    listing = read_listing(text)
    title = listing.title
    listed, lines = points_in(listing.rows)
    kept = ~_are_counts(listed)
    points = surface = listed[kept]
    if openvsp := _OPENVSP_HEADER.search(text):
        title = " ".join(openvsp[1].split())
        if openvsp[2] == "1" and (surface[:, 1] >= 0).all():
            points = np.concatenate([surface, surface * [1, -1]])
    loop = _as_loop(points)
    _check_labels(listing.labels, surface, np.array(lines)[kept])
    return title, loop


def selig_text(name: str, coords: Array) -> str:
    """Every digit of the points, under a one-line title."""
    title = " ".join(name.split()) or "airfoil"
    if not title[0].isalpha():
        title = f"airfoil {title}"  # or it would be read as a point, or as a comment
    rows = "".join(f"{x!r:>24} {y!r:>24}\n" for x, y in coords.tolist())
    return f"{title}\n{rows}"


def _without_aerodyn_fields(text: str) -> str:
    """Blank all but the outline, if this is a file of OpenFAST's AeroDyn.

    Its ``NumCoords`` counts a reference point and the outline. Polars may follow them.
    """
    found = _AERODYN_COUNT.search(text)
    if found is None:
        return text
    if not found[1].isdecimal() or int(found[1]) == 0:
        raise InputError(
            f"This AeroDyn file holds no outline: NumCoords is {found[1]}. Give the file that does."
        )
    lines, start = text.split("\n"), text.count("\n", 0, found.start())
    filled = [n for n, line in enumerate(lines) if n > start and line.split("!")[0].strip()]
    outline = set(filled[1 : int(found[1])])
    return "\n".join(line if n in outline else "" for n, line in enumerate(lines))


def _check_labels(labels: dict[int, str], points: Array, lines: np.ndarray) -> None:
    """Raise for text in the middle of a surface, where it has taken the place of a point."""
    x = points[:, 0]
    inside = np.minimum(x - x.min(), x.max() - x) > NEAR_END * np.ptp(x)
    ordered = np.maximum.accumulate(lines)
    for number, label in labels.items():
        after = int(ordered.searchsorted(number))
        if 0 < after < len(x) and inside[after - 1] and inside[after]:
            raise not_a_point(number, label)


def _are_counts(points: Array) -> np.ndarray:
    """The rows that count points: pairs of whole numbers that stand apart from the outline."""
    whole = (points == points.round()).all(axis=1)
    if whole.all():
        return np.zeros(len(points), bool)
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    nearest = np.minimum(np.append(steps, np.inf), np.insert(steps, 0, np.inf))
    counts = whole & (points[:, 0] > 2) & (nearest > 0.3 * np.ptp(points[~whole, 0]))
    counts[0] |= whole[0] and points[0].min() > 2 and points[0].sum() == len(points) - 1
    return np.asarray(counts)


def _as_loop(points: Array) -> Array:
    """Join two surfaces that are listed in the same direction; refuse more than one section."""
    steps = np.diff(points[:, 0])
    chord = np.ptp(points[:, 0])
    jumps = np.flatnonzero(np.abs(steps) > 0.8 * chord)
    if len(jumps) == 1:
        first, second = np.split(points, jumps + 1)
        nose_first = steps[jumps[0]] < 0
        points = np.concatenate([first[::-1], second] if nose_first else [first, second[::-1]])
    travel = np.abs(np.diff(points[:, 0])).sum()
    if travel > 2.5 * chord:
        raise InputError("The file holds more than one section or element. Keep only one.")
    if travel < 1.5 * chord:
        raise InputError("The file holds one surface only. Give the upper and the lower one.")
    return points
