"""Sort the lines of a coordinate file into rows of numbers, and the text around them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from omsurrogate.errors import InputError

SPREADSHEET_ERROR = re.compile(r"#[\w/]+[!?]|#N/?[ADV]\b|#{2,}|Err:\d+")
"""What a spreadsheet writes for a cell without a value: ``#REF!``, ``#N/A`` or ``####``."""

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eEdD][-+]?\d+)?"
_UNIT = re.compile(r"(?<=[\d.]) ?(mm|cm|m|in|ft|%)(?![^\s,;|\"'])", re.IGNORECASE)
_NOT_FINITE = re.compile(r"[-+]?(nan|inf|infinity)", re.IGNORECASE)
_NO_VALUE = re.compile(r"n/?a|null|none|\?+|\*+", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\.{2,}|-{2,}")  # stands for a missing ordinate in old tables
_COLUMN = re.compile(r"[xyz](/c|_?(u|l|upper|lower))?|\[?(mm|cm|m|in|ft|%|-)]?", re.IGNORECASE)
_OTHER_CURVE = re.compile(r"^\W*(camber|chord|mean) ?line\W*$", re.IGNORECASE)


class Row(NamedTuple):
    """The numbers on one line. Lines count from 1."""

    line: int
    values: list[float]


@dataclass
class Listing:
    """What a file holds.

    Attributes
    ----------
    rows
        Every line of two or more numbers, up to any camber or chord line.
    labels
        The text of other lines that follow a row, by line number. It may name a surface or be a
        note; in the middle of a surface it has taken the place of a point.
    """

    title: str = ""
    rows: list[Row] = field(default_factory=list)
    labels: dict[int, str] = field(default_factory=dict)


def read_listing(text: str) -> Listing:
    """Sort a file's lines. Raises `InputError` for one that was meant as a point and is not."""
    # Old tables bracket the two trailing-edge ordinates. A spreadsheet brackets every negative.
    negated, brackets = re.subn(r"\((\d*[.,]\d+)\)", r"-\1", text)
    listing, headings = Listing(), set()
    units: dict[str, int] = {}  # the first line with each
    suspect = None  # a line like a point, which is a note if no point follows it
    for number, line in enumerate((negated if brackets > 2 else text).splitlines(), start=1):
        fields = _fields(_UNIT.sub("", line))
        values = [_value(text) for text in fields if re.fullmatch(_NUMBER, text)]
        if len(values) == len(fields) > 1:
            if suspect:
                raise not_a_point(*suspect)
            listing.rows.append(Row(number, values))
            for unit in _UNIT.findall(_uncommented(line)):
                units.setdefault(unit.lower(), number)
        elif listing.rows and _OTHER_CURVE.match(line):
            break
        elif fields and not any(map(_PLACEHOLDER.fullmatch, fields)):
            _check_values(number, line, fields, len(values))
            if _is_like_a_point(fields, values, listing.rows):
                suspect = suspect or (number, line)
            if not listing.rows:
                headings.add(line.strip())
                if len(values) < len(fields) and not all(map(_COLUMN.fullmatch, fields)):
                    listing.title = listing.title or " ".join(line.strip("#,; \t").split())
            elif line.strip() not in headings and re.search(r"\w", line):
                listing.labels[number] = line
    if len(units) > 1:
        (first, _), (second, number) = list(units.items())[:2]
        raise InputError(f"Line {number} is in {second}, and others in {first}. Use one unit.")
    return listing


def not_a_point(number: int, line: str) -> InputError:
    """The error for a line among the points that cannot be read as one."""
    return InputError(
        f"Line {number} lies among the points but is not one: {line.strip()[:60]!r}. "
        "Correct or remove it."
    )


def is_comment(line: str) -> bool:
    """Whether a line starts with a ``#`` that is not a spreadsheet's error in its first cell."""
    line = line.strip()
    if line.startswith("##"):  # a rule or a heading, unless the rest is cells too
        return not line.strip("#") or bool(re.search(r"[^#\d\s.,;eE+-]", line))
    return line.startswith("#") and not SPREADSHEET_ERROR.match(line)


def _uncommented(line: str) -> str:
    """Without its comment. A spreadsheet's error among numbers becomes ``n/a``."""
    if is_comment(line):
        return ""
    before_banner = re.split(r"##+ *[^\W\d]", line)[0]
    return re.split(r"[#!]", SPREADSHEET_ERROR.sub("n/a", before_banner))[0]


def _fields(line: str) -> list[str]:
    """Split a line on whichever separator it uses, and turn decimal commas into points."""
    line = _uncommented(line).replace("\N{MINUS SIGN}", "-")
    line = re.sub(r'"([-+]?\d*),([\deE+-]+)"', r"\1.\2", line)
    spaced = len(line.split()) > 1 and "." not in line and not re.search(r",\s|\s,", line)
    if ";" in line or spaced:
        line = line.replace(",", ".")
    return re.findall(r"""[^\s,;|"'()]+""", line)


def _value(text: str) -> float:
    return float(text.lower().replace("d", "e"))


def _check_values(number: int, line: str, fields: list[str], numbers: int) -> None:
    """Raise for a row in which some or all of the numbers are marked as missing."""
    not_finite = sum(bool(_NOT_FINITE.fullmatch(text)) for text in fields)
    missing = sum(bool(_NO_VALUE.fullmatch(text)) for text in fields)
    if not_finite and numbers + not_finite + missing == len(fields):
        raise InputError(f"Line {number} holds NaN or infinity. Correct or remove it.")
    is_rule = not line.strip("* \t")
    if missing and numbers + missing == len(fields) > 1 and not is_rule:
        raise not_a_point(number, line)


def _is_like_a_point(fields: list[str], values: list[float], before: list[Row]) -> bool:
    """Whether a line that is not all numbers may be a mistyped row, given the rows before it."""
    if len(fields) > 1 and all(re.match(r"[-+]?\d*\.\d", text) for text in fields):
        return True
    if len(before) > 2 and len(values) < len(fields) and re.match(r"[-+.\d]*\d", fields[0]):
        return True
    has_decimal = not all(value.is_integer() for value in values)
    if len(before) > 2:
        return has_decimal and len(fields) <= len(before[-1].values)
    return has_decimal and bool(before) and len(fields) == len(before[-1].values)
