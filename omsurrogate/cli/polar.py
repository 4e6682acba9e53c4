"""The `polar` command."""

from __future__ import annotations

import math
from contextlib import nullcontext
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from omsurrogate.cli import options
from omsurrogate.cli.display import printable, progress_bar, show
from omsurrogate.cli.outputs import SOLVES, claimed
from omsurrogate.errors import InputError

if TYPE_CHECKING:
    from omsurrogate.analysis.grid import Grid

MAX_VALUES, MAX_POINTS, MAX_SECTIONS = 1000, 5000, 8
FILES = ("polar.csv", "surfaces.csv", "polar.png")
_SWEEP = "One value, FIRST:LAST:STEP, or a list with commas."
_COLUMNS = {  # the heading, scale and decimals of each
    "mach": ("mach", 1, 4),
    "alpha": ("alpha", 1, 3),
    "cl": ("cl", 1, 4),
    "cd": ("counts", 1e4, 1),
    "cm": ("cm", 1, 4),
    "lift_to_drag": ("L/D", 1, 1),
    "cd_friction": ("friction", 1e4, 1),
    "cd_pressure": ("pressure", 1e4, 1),
    "separation": ("separ.", 1, 3),
}
_ONSETS = {"xtr_upper": ("xtr up", 1, 3), "xtr_lower": ("xtr low", 1, 3)}


class Table(StrEnum):
    xfoil = "xfoil"
    c81 = "c81"
    aerodyn = "aerodyn"


def polar(
    airfoils: Annotated[
        list[str],
        Argument(help="Coordinate files, built-in names (rae2822) or NACA names (naca2412)."),
    ],
    mach: Annotated[str, Option(help=f"Mach number. {_SWEEP}")],
    reynolds: options.Reynolds = None,
    alpha: Annotated[str | None, Option(help=f"Angle of attack, in degrees. {_SWEEP}")] = None,
    cl: Annotated[str | None, Option(help=f"Lift coefficient. {_SWEEP}")] = None,
    altitude: options.Altitude = None,
    chord: options.Chord = None,
    transition: options.Transition = "turbulent",
    ncrit: options.Ncrit = None,
    solver: options.SourceName = options.Source.surrogate,
    mesh: options.Mesh = options.MeshLevel.standard,
    model: options.ModelName = "default",
    out: Annotated[Path | None, Option(help="A folder for the tables and a figure.")] = None,
    table: Annotated[
        list[Table] | None, Option(help="Write this format to --out too. It may be repeated.")
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Sweep alpha or lift, the Mach number, or both, for one section or several."""
    if (alpha is None) == (cl is None):
        raise InputError("Give either cl or alpha.")
    given, text = ("alpha", alpha) if cl is None else ("cl", cl)
    machs = sorted(set(numbers(mach, "mach")))
    values = sorted(set(numbers(text or "", given)))
    count = _count_points(len(airfoils), len(machs) * len(values))
    if table and out is None:
        raise InputError("--table writes files. Give a folder for them with --out.")

    from omsurrogate.analysis.grid import Grid
    from omsurrogate.analysis.point import Condition
    from omsurrogate.analysis.polar import require_a_result
    from omsurrogate.cfd.ledger import Ledger
    from omsurrogate.geometry.airfoil import Airfoil
    from omsurrogate.storage import write_together
    from omsurrogate.surrogate.files import load_model

    first: dict[str, Any] = {given: values[0], "altitude": altitude, "chord": chord}
    first |= {"transition": transition, "ncrit": ncrit}
    held, kinds = Condition(machs[0], reynolds, **first), sorted(set(table or []))
    names = [*FILES, *_table_names(kinds, len(airfoils), given, machs, values)]
    sections = [Airfoil.load(airfoil) for airfoil in airfoils]
    network, cfd = load_model(model), options.solver(solver, mesh)
    with claimed(out, names, overwrite, (*airfoils, model)) if out else nullcontext():
        ledger = cfd and Ledger(cfd, folder=out and out / SOLVES)
        with progress_bar(shown=cfd is not None) as bar:
            on_point = partial(bar.advance, bar.add_task("Solving", total=count))
            grids = [Grid.of(network, ledger, s, held, machs, values, on_point) for s in sections]
        require_a_result(network, [grid.whole for grid in grids])
        if out:
            files = zip(names, _contents(grids, kinds), strict=True)
            write_together({out / name: content for name, content in files})
    if not as_json:
        for grid in grids:
            _show_table(grid)
        return
    source = grids[0].whole.source
    origin = {"verified": source.verified} | source.summary()
    each = [grid.summary() | origin for grid in grids]
    show(each[0] if len(each) == 1 else {"sections": each} | origin, as_json)


def numbers(text: str, option: str) -> list[float]:
    """The values of one number, FIRST:LAST:STEP or a list. Errors name the ``option``, as "cl"."""
    option = "--" + option.removeprefix("--")
    try:
        values = [float(part) for part in text.split(":" if ":" in text else ",")]
        if ":" not in text:
            count = len(values)
        else:
            first, last, step = values
            count = math.floor(abs((last - first) / step) + 1e-9) + 1
            step = math.copysign(step, last - first)
            values = [round(first + n * step, 12) for n in range(min(count, MAX_VALUES))]
    except (ValueError, ArithmeticError):
        raise InputError(f"{option} {text!r} cannot be read. {_SWEEP}") from None
    if count > MAX_VALUES:
        raise InputError(f"{option} has {count:,} values. Give up to {MAX_VALUES:,}.")
    return values


def _count_points(sections: int, each: int) -> int:
    """The points of all the sections. Raises if they are too few or too many."""
    if each < 2:
        raise InputError("Sweep one of --mach, --alpha and --cl, as in --alpha 0:4:0.5.")
    if sections > MAX_SECTIONS:
        raise InputError(f"There are {sections} sections. Give up to {MAX_SECTIONS}.")
    if sections * each > MAX_POINTS:
        raise InputError(
            f"These sweeps have {sections * each:,} points. Give up to {MAX_POINTS:,}."
        )
    return sections * each


def _table_names(
    kinds: list[Table], sections: int, given: str, machs: list[float], values: list[float]
) -> list[str]:
    """The files of ``--table``. Raises if a format cannot hold the sweep."""
    from omsurrogate.report import formats

    for kind in kinds:
        formats.check_sweep(kind, given, machs, values)
    stems = ["polar"] if sections == 1 else [f"section{n + 1}" for n in range(sections)]
    return [name for stem in stems for k in kinds for name in formats.file_names(k, stem, machs)]


def _contents(grids: list[Grid], kinds: list[Table]) -> list[bytes]:
    """Of the `FILES`, and then of the `_table_names`."""
    from omsurrogate.report import formats
    from omsurrogate.report.polar import as_csv, surfaces_as_csv
    from omsurrogate.report.polar_plot import polar_figure
    from omsurrogate.report.style import as_image

    tables = [file for grid in grids for kind in kinds for file in formats.contents(kind, grid)]
    wholes = [grid.whole for grid in grids]
    return [
        as_csv(*wholes),
        surfaces_as_csv(*wholes),
        as_image(polar_figure(grids), "png"),
        *tables,
    ]


def _show_table(grid: Grid) -> None:
    from omsurrogate.report.polar import findings, heading

    print(printable(heading([grid])))
    rows = grid.whole.rows
    shown = {name: style for name, style in _COLUMNS.items() if name in rows[0]}
    shown |= _ONSETS if grid.whole.source.laminar else {}
    print(*(f"{title:>8}" for title, _, _ in shown.values()))
    for row in rows:
        cells = (
            f"{value * scale:8.{digits}f}" if isinstance(value := row[name], float) else " " * 8
            for name, (_, scale, digits) in shown.items()
        )
        uncertainty = row.get("cd_uncertainty")
        within = f", drag within {uncertainty * 1e4:.1f}" if isinstance(uncertainty, float) else ""
        print(*cells, f" {row['status']}{within}")
    for sentence in findings(grid):
        print(sentence)
