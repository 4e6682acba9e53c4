"""The `tradeoff` command."""

from __future__ import annotations

import sys
from contextlib import ExitStack, redirect_stdout
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from omsurrogate.cli import options
from omsurrogate.cli.display import printable, show, status
from omsurrogate.cli.optimize import show_check
from omsurrogate.cli.outputs import SOLVES, claimed
from omsurrogate.cli.polar import numbers
from omsurrogate.errors import OmsurrogateError

if TYPE_CHECKING:
    from omsurrogate.report.tradeoff import Tradeoff

TABLE, FIGURE = "tradeoff.csv", "tradeoff.png"


class Verifier(StrEnum):
    builtin = "builtin"
    su2 = "su2"
    adflow = "adflow"


def tradeoff(
    case: Annotated[Path, Argument(help="A case file (.toml).")],
    vary: Annotated[str, Option(help="The key of a limit, such as max_thickness or cm_min.")],
    values: Annotated[
        str,
        Option(help="FIRST:LAST:STEP, or a list with commas. With %, shares of the baseline's."),
    ],
    out: Annotated[Path, Option(help="Folder for the results.")],
    verify: Annotated[Verifier, Option(help="What checks the steps.")] = Verifier.builtin,
    max_solves: Annotated[
        int | None, Option(min=1, help="The most flow and adjoint solves for each value.")
    ] = None,
    mesh: options.Mesh = options.MeshLevel.standard,
    model: options.ModelName = "default",
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Optimize a case file for each value of one limit, and give the verified trade-off curve."""
    from omsurrogate.cfd.ledger import Ledger
    from omsurrogate.optimization.case.solve import solve_verified
    from omsurrogate.optimization.case.tradeoff import variations
    from omsurrogate.report.results import RESULTS, write_results
    from omsurrogate.report.style import as_image
    from omsurrogate.report.tradeoff import Tradeoff, folder_name
    from omsurrogate.storage import write_together
    from omsurrogate.surrogate.files import load_model

    limit, given = vary.lower().replace("-", "_"), numbers(values.replace("%", ""), "values")
    stated = [f"{value:.12g}%" if "%" in values else value for value in given]
    problems = dict(zip(stated, variations(case, limit, stated), strict=True))
    network, results = load_model(model), {}
    solver = options.solver(verify, mesh)
    assert solver is not None
    ledger = Ledger(solver, folder=out / SOLVES)
    with claimed(out, (TABLE, FIGURE), overwrite, [model]), ExitStack() as folders:
        folders.enter_context(redirect_stdout(sys.stderr))  # an optimizer may print
        for value in problems:
            folders.enter_context(
                claimed(out / folder_name(limit, value), RESULTS, overwrite, [model])
            )
        for value, problem in problems.items():
            status.print(f"{limit} = {value}", style="bold")
            on_check = partial(show_check, problem.objective.unit)
            results[value] = solve_verified(
                problem, network, ledger, max_solves=max_solves, on_check=on_check
            )
        for value, result in results.items():
            write_results(result.with_off_design(network), out / folder_name(limit, value))
        found = Tradeoff(limit, results)
        write_together({out / TABLE: found.as_csv(), out / FIGURE: as_image(found.figure(), "png")})
    if not any(result.feasible for result in results.values()):
        raise OmsurrogateError(f"No design met any of these values. See the reports in {out}.")
    first = next(iter(results.values()))
    if as_json:
        facts = {"vary": limit, "objective": first.problem.objective.name, "verified": True}
        show(facts | first.source.summary() | {"designs": found.rows()}, as_json)
    else:
        _show_table(found)
        print(printable(f"All are {first.source.describe()}. Figure: {out / FIGURE}"))


def _show_table(found: Tradeoff) -> None:
    objective = next(iter(found.results.values())).problem.objective
    print(f"{found.limit:>15} {objective.label:>15}  stopped")
    for row in found.rows():
        figure = "-" if row["objective"] is None else f"{row['objective'] / objective.unit:.5g}"
        print(f"{row['limit']:>15} {figure:>15}  {row['stopped']}")
