"""The `polar` command."""

from __future__ import annotations

import math
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from omsurrogate.cli import options
from omsurrogate.cli.display import printable, progress_bar, show
from omsurrogate.cli.outputs import SOLVES, claimed
from omsurrogate.errors import InputError

if TYPE_CHECKING:
    from omsurrogate.analysis.polar import Polar

MAX_POINTS = 1000
FILES = ("polar.csv", "surfaces.csv", "polar.png")
_SWEEP = "One value, FIRST:LAST:STEP, or a list with commas."
_COLUMNS = {  # the heading, scale and decimals of each
    "mach": ("mach", 1, 4),
    "alpha": ("alpha", 1, 3),
    "cl": ("cl", 1, 4),
    "cd": ("counts", 1e4, 1),
    "cm": ("cm", 1, 4),
    "cd_friction": ("friction", 1e4, 1),
    "cd_pressure": ("pressure", 1e4, 1),
    "separation": ("separ.", 1, 3),
}


def polar(
    airfoil: options.AirfoilName,
    mach: Annotated[str, Option(help=f"Mach number. {_SWEEP}")],
    reynolds: options.Reynolds = None,
    alpha: Annotated[str | None, Option(help=f"Angle of attack, in degrees. {_SWEEP}")] = None,
    cl: Annotated[str | None, Option(help=f"Lift coefficient. {_SWEEP}")] = None,
    altitude: options.Altitude = None,
    chord: options.Chord = None,
    solver: options.SourceName = options.Source.surrogate,
    mesh: options.Mesh = options.MeshLevel.standard,
    model: options.ModelName = "default",
    out: Annotated[Path | None, Option(help="A folder for the tables and a figure.")] = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Sweep one of alpha, lift and Mach number."""
    stated = {"mach": mach, "alpha": alpha, "cl": cl}
    values = {name: _numbers(text, name) for name, text in stated.items() if text is not None}
    swept: Any = [name for name in values if len(values[name]) > 1]
    if len(swept) != 1:
        raise InputError("Sweep one of --mach, --alpha and --cl, as in --alpha 0:4:0.5.")
    (swept,) = swept

    from omsurrogate.analysis.point import Analysis, Condition
    from omsurrogate.analysis.polar import sweep
    from omsurrogate.cfd.ledger import Ledger
    from omsurrogate.geometry.airfoil import Airfoil
    from omsurrogate.report.polar import as_csv, polar_figure, surfaces_as_csv
    from omsurrogate.report.style import as_image
    from omsurrogate.storage import write_together
    from omsurrogate.surrogate.files import load_model

    held: dict[str, Any] = {name: numbers[0] for name, numbers in values.items()}
    held |= {"reynolds": reynolds, "altitude": altitude, "chord": chord}
    conditions = [Condition(**held | {swept: value}) for value in values[swept]]
    section, network, cfd = Airfoil.load(airfoil), load_model(model), options.solver(solver, mesh)
    with claimed(out, FILES, overwrite, (airfoil, model)) if out else nullcontext():
        ledger = cfd and Ledger(cfd, folder=out and out / SOLVES)
        with progress_bar(shown=cfd is not None) as bar:
            on_point = partial(bar.advance, bar.add_task("Solving", total=len(conditions)))
            found = sweep(network, ledger, section, swept, conditions, on_point)
        if out:
            contents = as_csv(found), surfaces_as_csv(found), as_image(polar_figure(found), "png")
            write_together({out / name: data for name, data in zip(FILES, contents, strict=True)})
    if not as_json:
        _show_table(found)
        return
    rows = found.rows()
    columns: dict[str, Any] = {name: [row[name] for row in rows] for name in rows[0]}
    if found.source.verified:
        columns["cf"] = [
            p.distributions()["cf"] if isinstance(p, Analysis) else None for p in found.points
        ]
    facts = {"divergence_mach": found.divergence_mach(), "cl_max": found.cl_max()}
    show(columns | facts | {"verified": found.source.verified} | found.source.summary(), as_json)


def _numbers(text: str, name: str) -> list[float]:
    try:
        numbers = [float(part) for part in text.split(":" if ":" in text else ",")]
        if ":" not in text:
            count = len(numbers)
        else:
            first, last, step = numbers
            count = math.floor(abs((last - first) / step) + 1e-9) + 1
            step = math.copysign(step, last - first)
            numbers = [round(first + n * step, 12) for n in range(min(count, MAX_POINTS))]
    except (ValueError, ArithmeticError):
        raise InputError(f"--{name} {text!r} cannot be read. {_SWEEP}") from None
    if count > MAX_POINTS:
        raise InputError(f"--{name} has {count:,} values. Give up to {MAX_POINTS:,}.")
    return numbers


def _show_table(found: Polar) -> None:
    from omsurrogate.analysis.polar import DIVERGENCE_SLOPE
    from omsurrogate.report.polar import heading

    print(printable(heading(found)))
    rows = found.rows()
    shown = {name: style for name, style in _COLUMNS.items() if name in rows[0]}
    print(*(f"{title:>8}" for title, _, _ in shown.values()))
    for row in rows:
        cells = (
            f"{value * scale:8.{digits}f}" if isinstance(value := row[name], float) else " " * 8
            for name, (_, scale, digits) in shown.items()
        )
        uncertainty = row.get("cd_uncertainty")
        within = f", drag within {uncertainty * 1e4:.1f}" if isinstance(uncertainty, float) else ""
        print(*cells, f" {row['status']}{within}")
    if (cl_max := found.cl_max()) is not None:
        print(f"Clmax is {cl_max:.3f}, to within the step of the sweep.")
    if (mach := found.divergence_mach()) is not None:
        print(f"Drag diverges at Mach {mach:.3f}, where dCd/dM is {DIVERGENCE_SLOPE}.")
    elif found.swept == "mach":
        print(f"dCd/dM does not rise through {DIVERGENCE_SLOPE} among these results.")
