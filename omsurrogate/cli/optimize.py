"""The `optimize` command."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from omsurrogate.cli.display import show, status
from omsurrogate.cli.options import (
    AirfoilName,
    AsJson,
    Mach,
    Mesh,
    MeshLevel,
    ModelName,
    Overwrite,
    Reynolds,
)
from omsurrogate.errors import OmsurrogateError

if TYPE_CHECKING:
    from omsurrogate.optimization.drag_problem import DragResult
    from omsurrogate.optimization.outcome import Check

_ROW = "{:>5} {:>10} {:>9} {:>7} {:>8} {:>6} {:>7}  {}"


class Verification(StrEnum):
    su2 = "su2"
    none = "none"


def optimize(
    airfoil: AirfoilName,
    mach: Mach,
    reynolds: Reynolds,
    cl: Annotated[float, Option(help="Lift coefficient to hold.")],
    out: Annotated[Path, Option(help="Folder for optimized.dat, result.json and report.html.")],
    cm_min: Annotated[float | None, Option(help="Least moment coefficient.")] = None,
    verify: Annotated[Verification, Option(help="What checks the steps.")] = Verification.su2,
    columns: Annotated[int, Option(help="FFD control points along the chord.")] = 10,
    max_checks: Annotated[int, Option(min=0, help="The most steps to try.")] = 15,
    mesh: Mesh = MeshLevel.standard,
    model: ModelName = "default",
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Minimize drag at a given lift, keeping at least the airfoil's area."""
    from omsurrogate.cfd.su2 import SU2
    from omsurrogate.geometry.airfoil import Airfoil
    from omsurrogate.optimization.drag_problem import DragProblem, minimize_drag
    from omsurrogate.report.folder import REPORT, claimed, write_results
    from omsurrogate.surrogate.files import load_model

    problem = DragProblem(Airfoil.load(airfoil), mach, reynolds, cl, cm_min, columns)
    network = load_model(model)
    solver = SU2(mesh=mesh.value) if verify is Verification.su2 else None
    with claimed(out, overwrite):
        with status.status("Optimizing"):
            result = minimize_drag(problem, network, solver, max_checks, _show_check)
        write_results(result, out)
    if result.outcome and result.outcome.reason == "infeasible":
        raise OmsurrogateError(f"{result.outcome.message} See {out / REPORT}.")
    if as_json:
        show(result.summary(), as_json)
    else:
        _show_result(result, out / REPORT)


def _show_check(check: Check) -> None:
    from omsurrogate.report.tables import CHECK_COLUMNS, check_row

    if check.number == 0:
        status.print(_ROW.format(*CHECK_COLUMNS), style="bold", soft_wrap=True)
    status.print(_ROW.format(*check_row(check)), soft_wrap=True)


def _show_result(result: DragResult, report: Path) -> None:
    from omsurrogate.report.tables import comparison, headline

    rows = {name: f"{before:>9} -> {after:>9}" for name, before, after in comparison(result)}
    show(rows, as_json=False, title=headline(result))
    if result.outcome:
        print(result.outcome.message)
    print(f"Report: {report}")
