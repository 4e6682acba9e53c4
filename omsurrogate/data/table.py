"""Cases from a user's own solver: a CSV table whose rows name coordinate files."""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, cast, get_args

from omsurrogate.cfd.flow import Flow
from omsurrogate.data.cases import Case, Split, unsolved
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil, locate

MAX_BYTES = 20_000_000
MAX_TITLE_LINES = 50
MAX_COEFFICIENTS = {"cl": 5.0, "cd": 0.5, "cm": 1.0}
_NAMES = {
    "airfoil": ("airfoil", "airfoilfile", "file", "filename", "coordinates", "section"),
    "mach": ("mach", "m", "ma", "machnumber"),
    "alpha": ("alpha", "aoa", "angleofattack"),
    "reynolds": ("reynolds", "re", "reynoldsnumber"),
    "cl": ("cl",),
    "cd": ("cd",),
    "cm": ("cm",),
    "split": ("split",),
    "converged": ("converged",),
}
_REQUIRED = ("airfoil", "mach", "alpha", "reynolds", "cl", "cd", "cm")
_COLUMNS = {name: column for column, names in _NAMES.items() for name in names}
_PLAIN_UNITS = ("", "-", "deg", "degrees", "°")
_MILLIONS = re.compile(r"\d{1,3}([,.'\s])\d{3}(\1\d{3})+")  # with one mark, it may be a decimal
_ANSWERS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def read_table(path: Path) -> list[Case]:
    """One RANS case a row, without Cp. Its files are found from the table's own folder."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES // 10**6} MB. Use fewer rows.")
    lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    load = cache(lambda name: Airfoil.load(locate(name, path.parent)))
    cases: list[Case] = []
    start, separator = _find_header(lines, path)
    number = start + 1
    try:
        columns = _columns(_cells(lines[start], separator))
        for number, line in enumerate(lines[start + 1 :], start=start + 2):  # noqa: B007
            cells = _cells(line, separator)
            is_data = any(cell.lower().strip("[]()") not in _PLAIN_UNITS for cell in cells)
            if is_data and not line.lstrip().startswith("#"):
                cases.append(_case(_row(columns, cells), load, path.stem, len(cases)))
    except InputError as error:
        raise InputError(f"{path}, line {number}: {error}") from None
    if not cases:
        raise InputError(f"{path} has no rows below its header.")
    return cases


def _cells(line: str, separator: str) -> list[str]:
    line = line.expandtabs().strip() if separator == " " else line
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error as error:
        raise InputError(f"This is not a row of a table ({error}).") from None
    return [cell.strip() for cell in cells]


def _heading(cell: str) -> tuple[str | None, str]:
    """The column that a cell of the header names, and its unit: ``AoA [deg]`` is alpha."""
    name, unit, *_ = [*re.split(r"[][()]", cell.lower()), ""]
    return _COLUMNS.get(re.sub(r"[\s_#-]", "", name)), unit.strip()


def _find_header(lines: list[str], path: Path) -> tuple[int, str]:
    """The line, and the separator, that give the most of the required columns."""
    found = {
        (number, separator): {_heading(cell)[0] for cell in _cells(line[:10_000], separator)}
        for number, line in enumerate(lines[:MAX_TITLE_LINES])
        for separator in ",;\t| "
    }
    best = max(found, key=lambda place: len(found[place].intersection(_REQUIRED)))
    if missing := [name for name in _REQUIRED if name not in found[best]]:
        raise InputError(
            f"{path} has no column for {', '.join(missing)}. It must be UTF-8 text, "
            f"with a header such as: {','.join(_REQUIRED)}"
        )
    return best


def _columns(header: list[str]) -> list[str | None]:
    columns: list[str | None] = []
    for cell in header:
        column, unit = _heading(cell)
        if column is not None and column in columns:
            raise InputError(f"Two columns give {column}. Remove one, or rename it.")
        if column in _REQUIRED[1:] and unit not in _PLAIN_UNITS:
            raise InputError(
                f"The column {cell!r} has a unit. Give alpha in degrees, and the others as plain "
                "numbers: Cd 0.0123, Reynolds number 6.5e6."
            )
        columns.append(column)
    return columns


def _row(columns: list[str | None], cells: list[str]) -> dict[str, str]:
    if any(cells[len(columns) :]):
        raise InputError(
            f"There are {len(cells)} values under {len(columns)} columns. "
            "With decimal commas, separate the values by semicolons."
        )
    return {column: cell for column, cell in zip(columns, cells, strict=False) if column}


def _case(row: dict[str, str], load: Callable[[str], Airfoil], table: str, index: int) -> Case:
    split = row.get("split", "").lower() or "train"
    if split not in get_args(Split):
        raise InputError(f"The split is {row['split']!r}. Give train, validation or test.")
    converged = _ANSWERS.get(row.get("converged", "true").lower())
    if converged is None:
        raise InputError(f"`converged` is {row['converged']!r}. Give true or false.")
    if not row.get("airfoil"):
        raise InputError("This row names no airfoil. Name one, or remove the row.")
    airfoil = load(row["airfoil"])
    flow = Flow(*(_number(row, name) for name in ("mach", "alpha", "reynolds")))
    case = unsolved(airfoil, flow, table, index, cast(Split, split), "rans", f"table-{table}")
    return replace(case, **_coefficients(row)) if converged else replace(case, failure="stalled")


def _coefficients(row: dict[str, str]) -> dict[str, Any]:
    values = {name: _number(row, name) for name in MAX_COEFFICIENTS}
    for name, value in values.items():
        if abs(value) > MAX_COEFFICIENTS[name] or (name == "cd" and value <= 0):
            raise InputError(
                f"{name} is {value:g}, which no attached viscous flow has. "
                "Give the coefficient itself: 123 counts is 0.0123."
            )
    return values


def _number(row: dict[str, str], name: str) -> float:
    text = row.get(name, "")
    digits = re.sub(r"\D", "", text) if _MILLIONS.fullmatch(text) else text
    try:
        value = float(digits.lower().replace(",", ".").replace("d", "e").replace("\u2212", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{name} is {text!r}, which is not a number. Correct or remove the row.")
    return value
