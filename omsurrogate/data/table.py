"""Cases from a user's own solver: a CSV table whose rows name coordinate files, or a polar."""

from __future__ import annotations

import csv
import math
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, cast, get_args

from omsurrogate.cfd.flow import Flow
from omsurrogate.cfd.recipe import Recipe
from omsurrogate.data.cases import Case, Split, unsolved
from omsurrogate.data.xfoil import is_polar, polar_rows
from omsurrogate.errors import Failure, InputError
from omsurrogate.geometry.airfoil import Airfoil, name_in
from omsurrogate.geometry.rows import is_comment

MAX_BYTES = 20_000_000
MAX_TITLE_LINES = 50
MAX_HEADER = 2500  # characters of a line that are searched for the names of the columns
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
_NUMBERS = len(_REQUIRED) - 1
_ANY_FLOW = Flow(0.5, 0.0, 1e7)
_COLUMNS = {name: column for column, names in _NAMES.items() for name in names}
_PLAIN_UNITS = ("", "-", "deg", "degrees", "°")
_MILLIONS = re.compile(r"\d{1,3}([,.'\s])\d{3}(\1\d{3})+")  # with one mark, it may be a decimal
_ANSWERS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def read_table(path: str | os.PathLike[str]) -> list[Case]:
    """Read the results of your own solver, as RANS cases without Cp.

    Parameters
    ----------
    path : Path
        A CSV table with the columns ``airfoil``, ``mach``, ``alpha`` (degrees), ``reynolds``,
        ``cl``, ``cd`` and ``cm``, or a polar that XFOIL saved. The coordinate files that it names
        are found from its own folder.

    Returns
    -------
    list of Case
        One for each row.

    Raises
    ------
    InputError
        If the table cannot be read. The message names the line.
    """
    path = Path(path)
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES // 10**6} MB. Use fewer rows.")
    lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    source = _Lines(lines)
    rows = (
        polar_rows(source, path) if is_polar(lines) else _rows(source, *_find_header(lines, path))
    )

    @cache  # a case holds only the points, so thousands of airfoils take little memory
    def case_of(name: str) -> Case:
        airfoil = Airfoil.load(name_in(name, path.parent))
        return unsolved(
            airfoil, _ANY_FLOW, path.stem, 0, "train", "rans", Recipe(f"table-{path.stem}")
        )

    try:
        cases = [_case(row, case_of, index) for index, row in enumerate(rows)]
    except InputError as error:
        raise InputError(f"{path}, line {source.number}: {error}") from None
    if not cases:
        raise InputError(f"{path} has no rows below its header.")
    return cases


class _Lines(Iterator[str]):
    """A file's lines in turn. ``number`` is that of the last one given, from 1."""

    def __init__(self, lines: list[str]) -> None:
        self._lines, self.number = lines, 0

    def __next__(self) -> str:
        if self.number >= len(self._lines):
            raise StopIteration
        self.number += 1
        return self._lines[self.number - 1]


def _rows(lines: _Lines, start: int, separator: str) -> Iterator[dict[str, str]]:
    """The cells of each row by their column, from the header after ``start`` lines."""
    lines.number = start
    header = _header(_cells(next(lines), lines, separator), separator)
    every_column, columns = _columns(header), None
    for line in lines:
        if is_comment(line):
            continue
        first, cells = lines.number, _cells(line, lines, separator)
        if any(_holds_a_row(cell, separator) for cell in cells if "\n" in cell):
            lines.number = first
            raise InputError("A quote opens here, and takes in the rows below. Close or remove it.")
        cells = [cell.strip() for cell in cells]
        if all(cell.lower().strip("[]()") in _PLAIN_UNITS for cell in cells):
            continue
        if columns is None:
            # A first `#` is the mark of a comment, or else the name of a column of row numbers.
            is_mark = header[0] in ("#", "%") and len(cells) < len(header)
            columns = every_column[is_mark:]
        yield _row(columns, cells)


def _cells(line: str, following: Iterator[str], separator: str) -> list[str]:
    """Of the row that starts with ``line``. A quoted cell may go on in the ``following`` lines."""
    lines: Iterator[str] = chain([line], following)
    if separator == " ":
        lines = (re.sub(r"\s", " ", line).strip() for line in lines)
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    try:
        return next(reader, [])
    except csv.Error as error:
        raise InputError(f"This is not a row of a table ({error}). Check its quotes.") from None


def _holds_a_row(cell: str, separator: str) -> bool:
    """Whether a later line of a quoted cell has as many numbers as a row."""
    return any(
        sum(bool(re.match(r"\s*[-+.]*\d", part)) for part in line.split(separator)) >= _NUMBERS
        for line in cell.split("\n")[1:]
    )


def _header(cells: list[str], separator: str) -> list[str]:
    """Where spaces separate the columns, a unit in brackets belongs to the name before it."""
    header: list[str] = []
    for cell in map(str.strip, cells):
        if separator == " " and header and cell.startswith(("[", "(")):
            header[-1] += f" {cell}"
        else:
            header.append(cell)
    return header


def _heading(cell: str) -> tuple[str | None, str]:
    """The column that a cell of the header names, and its unit: ``AoA [deg]`` is alpha."""
    name, unit, *_ = [*re.split(r"[][()]", cell.lower()), ""]
    return _COLUMNS.get(re.sub(r"[\s_#%-]", "", name)), unit.strip()


def _find_header(lines: list[str], path: Path) -> tuple[int, str]:
    """The line, and the separator, that give the most of the required columns."""
    top = [line[:MAX_HEADER] for line in lines[:MAX_TITLE_LINES]]
    found = {
        (number, separator): {
            _heading(cell)[0] for cell in _cells(line, iter(top[number + 1 :]), separator)
        }
        for number, line in enumerate(top)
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


def _case(row: dict[str, str], case_of: Callable[[str], Case], index: int) -> Case:
    split = row.get("split", "").lower() or "train"
    if split not in get_args(Split):
        raise InputError(f"The split is {row['split']!r}. Give train, validation or test.")
    converged = _ANSWERS.get(row.get("converged", "true").lower())
    if converged is None:
        raise InputError(f"`converged` is {row['converged']!r}. Give true or false.")
    if not row.get("airfoil"):
        raise InputError("This row names no airfoil. Name one, or remove the row.")
    case = case_of(row["airfoil"])
    flow = Flow(*(_number(row, name) for name in ("mach", "alpha", "reynolds")))
    results = _coefficients(row) if converged else {"failure": Failure.NOT_CONVERGED}
    return replace(case, index=index, split=cast(Split, split), **vars(flow), **results)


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
