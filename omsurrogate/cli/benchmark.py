"""The `benchmark` command."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from omsurrogate.cli import options
from omsurrogate.cli.display import printable, show, status
from omsurrogate.cli.outputs import claimed
from omsurrogate.errors import InputError, OmsurrogateError

if TYPE_CHECKING:
    from omsurrogate.benchmark.methods import Method
    from omsurrogate.benchmark.results import Results

DATA, TABLE, FIGURE = "benchmark.json", "benchmark.txt", "benchmark.png"


def benchmark(
    more: Annotated[list[str] | None, Argument(hidden=True, metavar="NAME")] = None,
    problems: Annotated[
        list[str] | None, Option(metavar="NAME", help="Their names, with commas; all by default.")
    ] = None,
    methods: Annotated[
        list[str] | None,
        Option(
            metavar="NAME_OR_MODULE:FUNCTION",
            help="With commas. By default, all those of --list that can run here.",
        ),
    ] = None,
    out: Annotated[Path | None, Option(help="Folder for the table, the JSON and the plot.")] = None,
    max_solves: Annotated[
        int, Option(min=1, help="Limit on flow and adjoint solves, for each flow of a problem.")
    ] = 100,
    model: options.ModelName = "default",
    listing: Annotated[bool, Option("--list", help="Name the problems and the methods.")] = False,
    resume: Annotated[
        bool, Option("--resume", help="Keep the trials that --out holds, and add the others.")
    ] = False,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Compare optimization methods, your own among them, on a suite of design problems."""
    from omsurrogate.benchmark.results import Results
    from omsurrogate.benchmark.task import FIDELITIES, Setting
    from omsurrogate.benchmark.trial import run_trial
    from omsurrogate.report.benchmark import as_text
    from omsurrogate.surrogate.files import load_model

    if listing:
        return _list(as_json)
    names, chosen = _choices(_split(problems), _split(methods), _split(more))
    if out is None:
        raise InputError("Give --out, a folder for the results, or --list.")
    network = load_model(model)
    solvers = {name: options.solver_named("builtin", *kind) for name, kind in FIDELITIES.items()}
    results = Results(str(solvers["rans"].recipe), network.name, max_solves)
    # A method may print, and standard output is for the result alone.
    with (
        claimed(out, (DATA, TABLE, FIGURE), overwrite or resume, [model]),
        redirect_stdout(sys.stderr),
    ):
        if resume and (out / DATA).exists():
            results = _resumed(out / DATA, results)
        for name in names:
            setting = None
            for label, method in chosen.items():
                if (earlier := results.find(name, label)) and not earlier.failure:
                    continue
                status.print(printable(f"{name}: {label}"))
                setting = setting or Setting.of(name, network, solvers)
                results.add(run_trial(setting, label, method, max_solves))
                _write(results, out)
        _write(results, out)
    if as_json:
        show(results.summary(), as_json)
    else:
        print(as_text(results), f"Results: {out}", sep="\n")
    if failed := sum(trial.ended == "failed" for trial in results.trials):
        raise OmsurrogateError(f"{failed} of the trials failed. {out / TABLE} says why.")
    return None


def _split(given: list[str] | None) -> list[str]:
    return [name.strip() for text in given or [] for name in text.split(",") if name.strip()]


def _choices(
    problems: list[str], methods: list[str], more: list[str]
) -> tuple[list[str], dict[str, Method]]:
    """``more`` are names that follow an option's first with a space, in place of a comma."""
    from omsurrogate.benchmark.methods import METHODS, lack_of, method_named
    from omsurrogate.benchmark.problems import PROBLEMS, problem_named

    for name in more:
        is_method = name.lower() in METHODS or ":" in name
        (methods if is_method else problems).append(name)
    names = list(dict.fromkeys(map(problem_named, problems or PROBLEMS)))
    if not methods:
        for lack in filter(None, map(lack_of, METHODS)):
            status.print(f"{lack} It is left out.")
        methods = [name for name in METHODS if not lack_of(name)]
    return names, dict(map(method_named, methods))


def _list(as_json: bool) -> None:
    from omsurrogate.benchmark.methods import METHODS
    from omsurrogate.benchmark.problems import PROBLEMS, description

    if as_json:
        show({"problems": list(PROBLEMS), "methods": list(METHODS)}, as_json)
        return
    show({name: description(name) for name in PROBLEMS}, as_json, "Problems")
    show({name: method.__doc__ for name, method in METHODS.items()}, as_json, "Methods")


def _resumed(path: Path, wanted: Results) -> Results:
    stored = wanted.read(path)
    for name in ("recipe", "model", "budget", "machine"):
        if (theirs := getattr(stored, name)) != getattr(wanted, name):
            raise InputError(
                f"The trials in {path} have another {name} ({theirs}), so they cannot be compared "
                "with new ones. Choose another --out."
            )
    return stored


def _write(results: Results, out: Path) -> None:
    from omsurrogate.report.benchmark import as_text, figure
    from omsurrogate.report.style import as_image
    from omsurrogate.storage import write_together

    table, image = f"{as_text(results)}\n".encode(), as_image(figure(results), "png")
    write_together({out / DATA: results.as_json(), out / TABLE: table, out / FIGURE: image})
