"""Polars as XFOIL and XFLR5 save them, with the section and the flow in a header."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from omsurrogate.cfd.flow import MACH_LIMITS
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil

_SECTION = re.compile(r"\s*Calculated polar for:(.*)")
_KINDS = re.compile(r"\s*([123]) +([123]) +Reynolds number")
_FLOW = re.compile(r"\s*Mach *= *(\d*\.?\d+) +Re *= *(\d*\.?\d+) *e *(\d)\b")
_LIFT_POWERS = {"1": 0.0, "2": -0.5, "3": -1.0}  # how a number varies with Cl, by the polar's kind
_COLUMNS = ("alpha", "cl", "cd", "cm")


def is_polar(lines: list[str]) -> bool:
    """Whether a file starts as a polar does."""
    return any(map(_SECTION.match, lines[:10]))


def polar_rows(lines: Iterable[str], path: Path) -> Iterator[dict[str, str]]:
    """A table's row for each point, of one polar or of several that follow each other."""
    airfoil, kinds, flow = "", ("1", "1"), None
    names: list[str] = []
    for line in lines:
        cells = line.replace(",", " ").lower().split()
        if found := _SECTION.match(line):
            airfoil, flow, names = _section(found[1].strip(), path), None, []
        elif found := _KINDS.match(line):
            kinds = found[1], found[2]
        elif found := _FLOW.match(line):
            flow = float(f"{found[2]}e{found[3]}"), float(found[1])
            if flow[0] == 0:
                raise InputError("This polar is inviscid, and has no drag. Run it with VISC.")
        elif cells[:1] == ["alpha"]:
            names = cells
        elif names and re.match(r"\s*([-+.]*\d|\*)", line):
            if flow is None:
                raise InputError("The header above has no Mach and Reynolds number. Put it back.")
            row = {name: cell for name, cell in zip(names, cells, strict=False) if name in _COLUMNS}
            yield row | {"airfoil": airfoil} | _flow_at(row.get("cl", ""), flow, kinds)


def _flow_at(cl: str, flow: tuple[float, float], kinds: tuple[str, str]) -> dict[str, str]:
    """Mach 0 is taken as the least that a solver takes, where lift is 0.1% higher."""
    if kinds != ("1", "1"):
        if not re.fullmatch(r"\d*\.\d+", cl) or float(cl) == 0:
            raise InputError(f"This polar's flow varies with Cl, and {cl} gives none. Remove it.")
        flow = (
            flow[0] * float(cl) ** _LIFT_POWERS[kinds[0]],
            flow[1] * float(cl) ** _LIFT_POWERS[kinds[1]],
        )
    return {"reynolds": repr(flow[0]), "mach": repr(max(flow[1], MACH_LIMITS[0]))}


def _section(title: str, polar: Path) -> str:
    """The coordinate file beside the polar that has its name or this title, or a built-in name."""
    own = polar.with_suffix(".dat")
    if own != polar and own.is_file():
        return own.name
    files = [path.name for path in sorted(polar.parent.glob("*.dat")) if _is_called(path, title)]
    if len(files) > 1:
        raise InputError(
            f"Both {files[0]} and {files[1]} are called {title!r}. Copy its own to {own.name}."
        )
    if files:
        return files[0]
    name = re.sub(r"(?i)\s*airfoil$", "", title)
    try:
        Airfoil.load(name)
    except InputError:
        raise InputError(
            f"There are no coordinates for {title!r}. Save them beside the polar, as {own.name}."
        ) from None
    return name


def _is_called(path: Path, title: str) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        first_line = file.readline(200)
    return title.lower().split() in (path.stem.lower().split(), first_line.lower().split())
