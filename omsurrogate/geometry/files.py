"""Coordinate files, as people save them."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.errors import InputError

MAX_BYTES = 2_000_000
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eEdD][-+]?\d+)?"
_PLACEHOLDER = r"\.{2,}|-{2,}"  # stands for a missing ordinate in old tables
_OTHER_CURVE = re.compile(r"^\W*(camber|chord|mean) ?line\W*$", re.IGNORECASE)

_Row = tuple[int, list[float]]  # line number, values


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"The file is over {MAX_BYTES // 10**6} MB. Is it a coordinate file?")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError("This is not plain text. Save it as UTF-8 text or as CSV.")
    return text


def read_points(path: Path) -> tuple[str, Array]:
    """The title, which may be empty, and the points as one loop in either direction."""
    text = read_text(path)
    # Old tables bracket the two trailing-edge ordinates. A spreadsheet brackets every negative.
    negated, brackets = re.subn(r"\((\d*[.,]\d+)\)", r"-\1", text)
    title, rows = _numeric_rows((negated if brackets > 2 else text).splitlines())
    return title, _as_loop(_without_counts(_columns(rows)))


def selig_text(name: str, coords: Array) -> str:
    """Every digit of the points, under a one-line title."""
    title = " ".join(name.split()) or "airfoil"
    if not title[0].isalpha():
        title = f"airfoil {title}"  # or it would be read as a point, or as a comment
    rows = "".join(f"{x!r:>24} {y!r:>24}\n" for x, y in coords.tolist())
    return f"{title}\n{rows}"


def _fields(line: str) -> list[str]:
    """Split a line on whichever separator it uses, and turn decimal commas into points."""
    line = re.split(r"[#!]", line)[0].replace("\N{MINUS SIGN}", "-")
    line = re.sub(r'"([-+]?\d*),([\deE+-]+)"', r"\1.\2", line)
    spaced = len(line.split()) > 1 and "." not in line and not re.search(r",\s|\s,", line)
    if ";" in line or spaced:
        line = line.replace(",", ".")
    return re.findall(r"""[^\s,;|"'()]+""", line)


def _numeric_rows(lines: list[str]) -> tuple[str, list[_Row]]:
    """Separate the rows of numbers from titles, notes and any camber or chord line."""
    title, skipping = "", False
    rows: list[_Row] = []
    suspect = None
    for number, line in enumerate(lines, start=1):
        fields = _fields(line)
        numeric = [bool(re.fullmatch(_NUMBER, field)) for field in fields]
        if fields and all(numeric):
            values = [float(field.lower().replace("d", "e")) for field in fields]
            if len(values) > 1 and not skipping:
                if suspect:
                    break
                rows.append((number, values))
            elif len(rows) > 2 and not skipping and not values[0].is_integer():
                suspect = suspect or number
        elif fields and not any(re.fullmatch(_PLACEHOLDER, field) for field in fields):
            if all(
                n or re.fullmatch(r"[-+]?(nan|inf)", f, re.I)
                for n, f in zip(numeric, fields, strict=True)
            ):
                raise InputError(f"Line {number} holds NaN or infinity. Correct or remove it.")
            if len(rows) > 2 and not skipping and re.match(r"[-+.\d]*\d", fields[0]):
                suspect = suspect or number
            skipping |= bool(rows and _OTHER_CURVE.match(line))
            title = title or ("" if rows else " ".join(line.strip("#,; \t").split()))
    else:
        return title, rows
    raise InputError(
        f"Line {suspect} lies among the points but is not one: {lines[suspect - 1][:60]!r}."
    )


def _columns(rows: list[_Row]) -> Array:
    """Points from rows of x y, of x y z, of x upper lower, or of both surfaces side by side."""
    widths = [len(values) for _, values in rows]
    width = max(set(widths), key=widths.count, default=0)
    if width < 2:
        raise InputError("No rows of coordinates were found. Give x and y, and no words, on each.")
    body = [index for index, found in enumerate(widths) if found == width]
    for number, values in rows[body[0] : body[-1]]:
        if len(values) != width and not all(value.is_integer() for value in values):
            raise InputError(f"Line {number} has {len(values)} numbers, and the others {width}.")
    table = np.array([rows[index][1] for index in body])
    if width > 2 and (np.diff(table[:, 0]) == 1).all():
        table = table[:, 1:]  # row numbers
    if table.shape[1] > 2:
        table = table[:, np.ptp(table, axis=0) > 0]
    if table.shape[1] == 2:
        return table
    if table.shape[1] in (3, 4) and abs(np.sign(np.diff(table[:, 0])).sum()) == len(table) - 1:
        lower = table[:, [0, 2] if table.shape[1] == 3 else [2, 3]]
        return np.concatenate([table[:, :2], lower])
    raise InputError(f"It is not clear which of the {width} columns are x and y. Keep those two.")


def _without_counts(points: Array) -> Array:
    """Drop rows that count points: pairs of whole numbers that stand apart from the outline."""
    whole = (points == points.round()).all(axis=1)
    if whole.all():
        return points
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    nearest = np.minimum(np.append(steps, np.inf), np.insert(steps, 0, np.inf))
    counts = whole & (points[:, 0] > 2) & (nearest > 0.3 * np.ptp(points[~whole, 0]))
    counts[0] |= whole[0] and points[0].min() > 2 and points[0].sum() == len(points) - 1
    return points[~counts]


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
