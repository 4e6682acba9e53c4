"""Tables that other programs read: XFOIL's polar, C81, and AeroDyn's airfoil file."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from importlib.metadata import version

from omsurrogate.analysis.grid import Grid
from omsurrogate.analysis.polar import Polar
from omsurrogate.cfd.variables import COEFFICIENTS, ONSETS
from omsurrogate.errors import InputError
from omsurrogate.geometry.measures import area

C81_MACHS, C81_ALPHAS = 18, 99
_ENDINGS = {"xfoil": ".pol", "c81": ".c81", "aerodyn": "-aerodyn.dat"}
# XFOIL looks for these anywhere in a header, so a name must not hold them as they are.
_XFOIL_KEYS = re.compile(r"Version|for:|elements|Reynolds number|Mach number|xtrf|\w =")


def file_names(kind: str, stem: str, machs: Sequence[float]) -> list[str]:
    """Of one section's tables. C81 holds all Mach numbers, and the others have a file for each."""
    if kind == "c81" or len(machs) == 1:
        return [stem + _ENDINGS[kind]]
    return [f"{stem}-mach{mach}{_ENDINGS[kind]}" for mach in machs]


def check_sweep(kind: str, given: str, machs: Sequence[float], values: Sequence[float]) -> None:
    """Raise `InputError` if a format cannot hold these Mach numbers, and alphas or lifts."""
    if kind != "c81":
        if len(values) < 2:
            raise InputError(f"--table {kind} needs a sweep of --alpha or --cl.")
    elif given != "alpha" or not (1 < len(machs) <= C81_MACHS and 1 < len(values) <= C81_ALPHAS):
        raise InputError(
            f"--table c81 needs 2 to {C81_MACHS} Mach numbers and 2 to {C81_ALPHAS} alphas."
        )
    elif any(len(set(map(_c81_field, axis))) < len(axis) for axis in (machs, values)):
        raise InputError("C81's columns are too narrow to tell these steps apart. Widen them.")


def contents(kind: str, grid: Grid) -> list[bytes]:
    """Of the files in `file_names`. Raises `InputError` if too many points have no result."""
    if kind == "c81":
        files = [_c81(grid)]
    else:
        files = [(_xfoil if kind == "xfoil" else _aerodyn)(polar) for polar in grid.at_each_mach]
    return ["".join(f"{line}\n" for line in lines).encode("ascii") for lines in files]


def _xfoil(polar: Polar) -> Iterator[str]:
    """Many readers skip twelve lines, so the notes share the line of the version."""
    asked, notes = polar.conditions[0].flow(0.0), _notes(polar)
    if any(point.output("cd_pressure") is None for point in polar.results):
        notes.append("CDp is not known, and is written as 0.")
    if not (polar.source.turbulent or polar.source.laminar):
        notes.append("Transition is not known, and is written as 0.")
    release = ".".join(version("omsurrogate").split(".")[:2])
    yield from ("", f"       omsurrogate   Version {release}   {_for_xfoil(' '.join(notes))}", "")
    yield from (f" Calculated polar for: {_for_xfoil(polar.airfoil.name)[:48]}", "")
    yield from (" 1 1 Reynolds number fixed          Mach number fixed", "")
    yield " xtrf = {:7.3f} (top)      {:7.3f} (bottom)".format(*asked.trips)
    size = f"Re = {asked.reynolds / 1e6:9.3f} e 6"
    yield from (f" Mach = {asked.mach:7.3f}     {size}     Ncrit = {asked.ncrit:7.3f}", "")
    yield "   alpha    CL        CD       CDp       CM     Top_Xtr  Bot_Xtr"
    yield "  ------ -------- --------- --------- -------- -------- --------"
    for p in polar.results:
        drags = f"{p.cd:10.5f}{p.output('cd_pressure') or 0:10.5f}"
        onsets = "".join(f"{p.output(name) or 0:9.4f}" for name in ONSETS)
        yield f"{p.flow.alpha:8.3f}{p.cl:9.4f}{drags}{p.cm:9.4f}{onsets}"


def _aerodyn(polar: Polar) -> Iterator[str]:
    """AirfoilInfo v1.01, with one table and no constants of unsteady aerodynamics."""
    asked, points = polar.conditions[0], polar.results
    yield "! ------------ AirfoilInfo v1.01.x Input File ------------"
    yield f"! {_ascii(polar.airfoil.name)[:80]}, at Mach {asked.mach:g}, written by omsurrogate"
    yield from (f"! {_ascii(note)}" for note in _notes(polar))
    yield "! The table holds only the sweep. Extend it to -180 and 180 degrees for a simulation."
    settings = {
        "InterpOrd": 1,
        "NonDimArea": f"{area(polar.airfoil.section):.5f}",
        "NumCoords": 0,
        "BL_file": '"unused"',
        "NumTabs": 1,
        "Re": f"{asked.reynolds_number / 1e6:.6g}",
        "UserProp": 0,
        "InclUAdata": False,
        "NumAlf": len(points),
    }
    yield from (f"{value!s:>12}   {name}" for name, value in settings.items())
    yield "! Alpha, deg         Cl         Cd         Cm"
    yield from (f"{p.flow.alpha:12.4f}{p.cl:11.5f}{p.cd:11.6f}{p.cm:11.5f}" for p in points)


def _c81(grid: Grid) -> Iterator[str]:
    """A name of 30 letters and six counts, and then Cl, Cd and Cm with a column for each Mach."""
    whole = grid.whole
    if missing := [row for row in whole.rows if row["cl"] is None]:
        raise InputError(
            f"C81 needs every point, and {whole.airfoil.name} has no result at {len(missing)} of "
            f"{len(whole.rows)}. The first is Mach {missing[0]['mach']}, alpha "
            f"{missing[0]['alpha']}: {missing[0]['status']}. Narrow the sweep, or leave out "
            "--table c81 to see them all."
        )
    title = "PREDICTED " * (not whole.source.verified) + _ascii(whole.airfoil.name)
    yield f"{title:30.30}" + f"{len(grid.machs):02}{len(grid.values):02}" * 3
    for name in COEFFICIENTS:
        yield from _c81_lines("", grid.machs)
        for alpha, polar in zip(grid.values, grid.at_each_value, strict=True):
            yield from _c81_lines(_c81_field(alpha), polar.column(name).tolist())


def _c81_lines(first: str, numbers: Sequence[float]) -> Iterator[str]:
    for start in range(0, len(numbers), 9):
        yield f"{'' if start else first:7}" + "".join(map(_c81_field, numbers[start : start + 9]))


def _c81_field(number: float) -> str:
    """Seven columns, of which the first is blank for the readers that split at spaces."""
    texts = (re.sub(r"^(-?)0\.", r"\1.", f"{number:z.{digits}f}") for digits in range(5, 0, -1))
    return next(text for text in texts if len(text) < 7).rjust(7)


def _notes(polar: Polar) -> list[str]:
    """Where the values come from, and which points are missing or rough."""
    asked, found = len(polar.points), len(polar.results)
    if found < 2:
        raise InputError(
            f"{polar.airfoil.name} has {found} of {asked} results at Mach "
            f"{polar.conditions[0].mach:g}, which is too few for a table. Narrow the sweep, or "
            "leave out --table to see why."
        )
    kind, rest = polar.source.describe().split(" ", 1)
    rough = [f"{point.flow.alpha:.2f}" for point in polar.results if point.largely_separated]
    notes = [f"{kind.upper()} {rest}."]
    if found < asked:
        notes.append(f"{asked - found} of {asked} points had no result, and are left out.")
    if rough:
        notes.append(f"Largely separated at {len(rough)} points, the first at {rough[0]} deg.")
    return notes


def _ascii(text: str) -> str:
    return re.sub(r"[^ -~]", "?", " ".join(text.split()))


def _for_xfoil(text: str) -> str:
    quiet = _XFOIL_KEYS.sub(lambda key: key[0].upper().replace(" ", "_"), _ascii(text))
    return re.sub(r"-{5,}", "-", quiet)
