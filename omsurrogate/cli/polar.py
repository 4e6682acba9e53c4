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
    from omsurrogate.optimization.polar import Polar

MAX_POINTS = 1000
TABLE, FIGURE = "polar.csv", "polar.png"
_SWEEP = "One value, FIRST:LAST:STEP, or a list with commas."
_FORMATS = {"mach": (1, 4), "alpha": (1, 3), "cl": (1, 4), "cd": (1e4, 1), "cm": (1, 4)}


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
    out: Annotated[Path | None, Option(help=f"A folder for {TABLE} and {FIGURE}.")] = None,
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

    from omsurrogate.cfd.ledger import Ledger
    from omsurrogate.geometry.airfoil import Airfoil
    from omsurrogate.optimization.analysis import Condition
    from omsurrogate.optimization.polar import sweep
    from omsurrogate.report.polar import as_csv, polar_figure
    from omsurrogate.report.style import as_image
    from omsurrogate.storage import write_together
    from omsurrogate.surrogate.files import load_model

    held: dict[str, Any] = {name: numbers[0] for name, numbers in values.items()}
    held |= {"reynolds": reynolds, "altitude": altitude, "chord": chord}
    conditions = [Condition(**held | {swept: value}) for value in values[swept]]
    section, network, cfd = Airfoil.load(airfoil), load_model(model), options.solver(solver, mesh)
    with claimed(out, (TABLE, FIGURE), overwrite, (airfoil, model)) if out else nullcontext():
        ledger = cfd and Ledger(cfd, folder=out and out / SOLVES)
        with progress_bar(shown=cfd is not None) as bar:
            on_point = partial(bar.advance, bar.add_task("Solving", total=len(conditions)))
            found = sweep(network, ledger, section, swept, conditions, on_point)
        if out:
            image = as_image(polar_figure(found), "png")
            write_together({out / TABLE: as_csv(found), out / FIGURE: image})
    if not as_json:
        _show_table(found)
        return
    rows = found.rows()
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    facts = {"divergence_mach": found.divergence_mach(), "verified": found.source.verified}
    show(columns | facts | found.source.summary(), as_json)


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
    from omsurrogate.optimization.polar import DIVERGENCE_SLOPE
    from omsurrogate.report.polar import heading

    print(printable(heading(found)))
    print(*(f"{name:>8}" for name in ("mach", "alpha", "cl", "counts", "cm")))
    for row in found.rows():
        cells = (
            f"{value * scale:8.{digits}f}" if isinstance(value := row[name], float) else " " * 8
            for name, (scale, digits) in _FORMATS.items()
        )
        doubt = row.get("cd_uncertainty")
        within = f", drag within {doubt * 1e4:.1f}" if isinstance(doubt, float) else ""
        print(*cells, f" {row['status']}{within}")
    if (mach := found.divergence_mach()) is not None:
        print(f"Drag diverges at Mach {mach:.3f}, where dCd/dM is {DIVERGENCE_SLOPE}.")
    elif found.swept == "mach":
        print(f"dCd/dM does not rise through {DIVERGENCE_SLOPE} among these results.")
