"""The `optimize` command."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from enum import StrEnum
from functools import partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from omsurrogate.cli import options
from omsurrogate.cli.display import show, status
from omsurrogate.cli.outputs import SOLVES, claimed
from omsurrogate.errors import InputError, OmsurrogateError

if TYPE_CHECKING:
    from omsurrogate.optimization.case.problem import DesignProblem
    from omsurrogate.optimization.case.result import DesignResult
    from omsurrogate.optimization.outcome import Check

_ROW = "{:>5} {:>10} {:>9} {:>7} {:>8} {:>6} {:>7}  {}"


class Verification(StrEnum):
    builtin = "builtin"
    su2 = "su2"
    adflow = "adflow"
    none = "none"


class Confirmation(StrEnum):
    su2 = "su2"
    adflow = "adflow"


def optimize(
    airfoil: Annotated[
        str, Argument(help="A case file (.toml), a coordinate file, or a name such as rae2822.")
    ],
    mach: Annotated[float | None, Option(help="Free-stream Mach number.")] = None,
    reynolds: options.Reynolds = None,
    altitude: options.Altitude = None,
    chord: options.Chord = None,
    cl: Annotated[float | None, Option(help="Lift coefficient to hold.")] = None,
    cm_min: Annotated[float | None, Option(help="Minimum Cm, nose-up positive.")] = None,
    transition: Annotated[str | None, options.TRANSITION] = None,
    ncrit: options.Ncrit = None,
    nose_radius: Annotated[
        str | None,
        Option(
            help="Minimum nose radius: a value per unit chord, a share of the baseline's such as "
            "80%, or none. By default it is the baseline's."
        ),
    ] = None,
    columns: Annotated[
        int | None, Option(help="FFD control points along the chord; 10 by default.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(help="Folder for the results. By default it is named after the case file."),
    ] = None,
    verify: Annotated[
        Verification,
        Option(help="The solver that checks each step, or none for the surrogate alone."),
    ] = Verification.builtin,
    confirm: Annotated[
        Confirmation | None,
        Option(help="Solve the result once more with this program, from the free stream."),
    ] = None,
    max_solves: Annotated[
        int | None,
        Option(
            min=1,
            help="Limit on flow and adjoint solves. For each point it is 60 by default, "
            "or 30 with su2 or adflow.",
        ),
    ] = None,
    max_seconds: Annotated[
        float | None, Option(min=1, help="Limit on the search's wall-clock time.")
    ] = None,
    verify_every: Annotated[
        int | None, Option(min=1, help="Limit on the optimizer's iterations between two checks.")
    ] = None,
    fine_check: Annotated[
        bool, Option("--fine-check", help="Solve the result on the fine mesh too.")
    ] = False,
    solve_off_design: Annotated[
        bool,
        Option(
            "--solve-off-design",
            help="Solve Clmax, buffet onset and the drag nearby, which are otherwise predicted.",
        ),
    ] = False,
    vtk: Annotated[
        bool, Option("--vtk", help="Write the result's mesh and flows, for ParaView.")
    ] = False,
    mesh: options.Mesh = options.MeshLevel.standard,
    model: options.ModelName = "default",
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Minimize drag: at one lift with no loss of area or nose radius, or as a case file says."""
    from omsurrogate.cfd.ledger import Ledger
    from omsurrogate.cfd.solver import check_transition
    from omsurrogate.optimization.case import solve
    from omsurrogate.report.results import RESULTS, write_results
    from omsurrogate.surrogate.files import load_model

    stated = {"mach": mach, "reynolds": reynolds, "cl": cl, "cm_min": cm_min, "columns": columns}
    stated_as_text = {"altitude": altitude, "chord": chord, "nose_radius": nose_radius}
    laminar = {"transition": transition, "ncrit": ncrit}
    problem, out = _problem(airfoil, stated | stated_as_text | laminar, out)
    network, cfd = load_model(model), options.solver(verify, mesh)
    if (fine_check or solve_off_design or vtk) and cfd is None:
        raise InputError(
            "--solve-off-design, --fine-check and --vtk need a solver. Leave out --verify none."
        )
    judge = options.solver(confirm, mesh) if confirm else None
    for solver, flow in product(filter(None, (cfd, judge)), problem.flows):
        check_transition(solver, flow)
    getattr(judge, "version", None)  # a missing SU2 is named now, and not after the search
    with claimed(out, RESULTS, overwrite, [model]):
        # An optimizer may print, and standard output is for the result alone.
        with redirect_stdout(sys.stderr), status.status("Optimizing"):
            if cfd is None:
                result = solve.solve_unverified(problem, network)
            else:
                result = solve.solve_verified(
                    problem,
                    network,
                    Ledger(cfd, folder=out / SOLVES),
                    max_solves=max_solves,
                    max_seconds=max_seconds,
                    verify_every=verify_every,
                    on_check=partial(show_check, problem.objective.unit),
                )
        finer = options.solver(verify, options.MeshLevel.fine)
        if fine_check and finer and result.feasible:
            with status.status("Checking on the fine mesh"):
                fine = Ledger(finer, folder=out / SOLVES)
                result = solve.check_on_fine_mesh(result, network, fine)
        if judge and result.feasible:
            with status.status(f"Confirming with {judge.recipe}"):
                result = solve.confirm(result, Ledger(judge, folder=out / SOLVES))
        with status.status("Comparing away from the design point"):
            solves = solve_off_design and result.feasible
            ledger = Ledger(cfd, folder=out / SOLVES) if cfd and solves else None
            result = result.with_off_design(network, ledger)
        report = write_results(result, out, vtk)
    if result.outcome and not result.feasible:
        raise OmsurrogateError(f"{result.outcome.message} See {report}.")
    if as_json:
        show(result.summary(), as_json)
    else:
        _show_result(result, report)


def _problem(source: str, stated: dict[str, Any], out: Path | None) -> tuple[DesignProblem, Path]:
    """From a case file or from the options, and the folder for its results."""
    from omsurrogate.geometry.airfoil import Airfoil
    from omsurrogate.optimization.case.case_file import read_case
    from omsurrogate.optimization.case.constraints import Constraints
    from omsurrogate.optimization.case.points import OperatingPoint
    from omsurrogate.optimization.case.problem import DesignProblem
    from omsurrogate.optimization.case.shapes import Cage

    given = {name: value for name, value in stated.items() if value is not None}
    if Path(source).suffix.lower() == ".toml":
        if given:
            option = next(iter(given)).replace("_", "-")
            raise InputError(f"The case file states the problem. Put --{option} in it instead.")
        return read_case(Path(source)), out or Path(source).with_suffix("")
    missing = [f"--{name}" for name in ("mach", "cl") if name not in given]
    if missing or out is None:
        raise InputError(f"Give {', '.join(missing + ['--out'] * (out is None))}, or a case file.")
    cage = Cage(int(given.pop("columns", Cage.columns)))
    limits = Constraints(nose_radius=_limit(given.pop("nose_radius", Constraints.nose_radius)))
    return DesignProblem(Airfoil.load(source), (OperatingPoint(**given),), limits, cage), out


def _limit(text: str) -> float | str:
    """A limit as a case file would hold it: a number, or else the text."""
    try:
        return float(text)
    except ValueError:
        return text


def show_check(unit: float, check: Check) -> None:
    from omsurrogate.report.tables import CHECK_COLUMNS, check_row

    if check.number == 0:
        status.print(_ROW.format(*CHECK_COLUMNS), style="bold", soft_wrap=True)
    status.print(_ROW.format(*check_row(check, unit)), soft_wrap=True)


def _show_result(result: DesignResult, report: Path) -> None:
    from omsurrogate.report.case import page_of
    from omsurrogate.report.off_design import verdict
    from omsurrogate.report.tables import points_as_text

    page = page_of(result)
    rows = {name: f"{before:>9} -> {after:>9}" for name, before, after in page.comparison}
    show(rows, as_json=False, title=page.headline)
    if points := page.points:
        print(*points_as_text(points, [name for name, *_ in page.flows]), sep="\n")
    elsewhere = verdict(result.off_design) if result.off_design else []
    print(*page.remarks, *elsewhere, f"Report: {report}", sep="\n")
