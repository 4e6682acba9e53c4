"""Compare ways to minimize drag, on the problems in benchmarks/problems.

python benchmarks/suite.py [PROBLEM ...] [--methods direct surrogate verified] [--mesh standard]

Each run is a list of the designs that the built-in solver solved, with the cost up to each. Runs
are stored in benchmarks/results/suite-MESH/, and summed up and drawn beside that folder. It takes
about five minutes. Solves are kept in build/, so an interrupted run goes on.

To add a method, write a function like those in `methods.py`.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from common import RESULTS, ROOT, record
from matplotlib.figure import Figure
from methods import METHODS, Row, Trial

from omsurrogate import Builtin
from omsurrogate.optimization.case.case_file import read_case

PROBLEMS = {path.stem: path for path in sorted((ROOT / "benchmarks" / "problems").glob("*.toml"))}
Runs = dict[str, list[Row]]


def compare(runs: Runs) -> dict[str, float | None]:
    """Each ratio is to the direct run's cost when it first comes within a count of its optimum.

    ``ratio_to_arrive`` holds `VerifiedDriver` to the same test. The others are of its whole run.
    """
    goal = min(row["charged"] for row in runs["direct"] if row["near"])
    theirs, ours = (
        next((row for row in runs[method] if row["near"] and row["charged"] <= goal + 1), None)
        for method in ("direct", "verified")
    )
    end, seconds = runs["verified"][-1], theirs["cpu_seconds"]
    reached = end["feasible"] and end["counts"] <= goal + 1
    return {
        "baseline_counts": runs["verified"][0]["counts"],
        "direct_counts": goal,
        "direct_seconds": seconds,
        "direct_solves": solves(theirs),
        "verified_counts": end["counts"] if end["feasible"] else None,
        "verified_seconds": end["cpu_seconds"],
        "verified_solves": solves(end),
        "ratio_to_arrive": ours and ours["cpu_seconds"] / seconds,
        "ratio_of_seconds": end["cpu_seconds"] / seconds if reached else None,
        "ratio_of_solves": solves(end) / solves(theirs) if reached else None,
    }


def solves(row: Row) -> float:
    return row["flow_solves"] + row["adjoint_solves"]


def summarize(problems: dict[str, Runs]) -> dict[str, object]:
    found = {
        name: compare(runs)
        for name, runs in problems.items()
        if {"direct", "verified"} <= set(runs)
    }
    ratios = {key for one in found.values() for key in one if "ratio" in key}
    columns = {key: [one[key] for one in found.values()] for key in sorted(ratios)}
    means = {
        key: geometric_mean(values) if all(values) else None for key, values in columns.items()
    }
    return found | {"geometric_mean": means}


def draw(problems: dict[str, Runs], path: Path) -> None:
    figure = Figure(figsize=(3.2 * len(problems), 3.2), layout="constrained")
    panels = figure.subplots(1, len(problems), squeeze=False)[0]
    for axes, (problem, runs) in zip(panels, problems.items(), strict=True):
        for method, rows in runs.items():
            colour, near = f"C{list(METHODS).index(method)}", [row for row in rows if row["near"]]
            axes.plot(*_curve(rows), ".", color=colour, alpha=0.3)
            seconds, counts = _curve(near)
            best = np.minimum.accumulate(counts)
            axes.step(seconds, best, ".-", where="post", color=colour, label=method)
        counts = [row["charged"] for rows in runs.values() for row in rows if row["near"]]
        axes.set(title=problem, xscale="log", xlabel="CPU seconds of CFD")
        axes.set_ylim(min(counts) - 0.5, min(max(counts), min(counts) + 10) + 0.5)
    panels[0].set_ylabel("Verified drag, counts")
    panels[-1].legend()
    figure.savefig(path, dpi=90)


def _curve(rows: list[Row]) -> list[list[float]]:
    return [[row[key] for row in rows] for key in ("cpu_seconds", "charged")]


def stored_runs(folder: Path, problem: str, recipe: str) -> Runs:
    paths = {method: folder / f"{problem}-{method}.json" for method in METHODS}
    files = {
        method: json.loads(path.read_text()) for method, path in paths.items() if path.exists()
    }
    return {method: file["rows"] for method, file in files.items() if file["recipe"] == recipe}


def main(problems: list[str], methods: list[str] | None, mesh: str) -> None:
    solver, name = Builtin(mesh=mesh), f"suite-{mesh}"
    (RESULTS / name).mkdir(exist_ok=True)
    for problem in problems or PROBLEMS:
        # The methods share a folder, so the baseline's solves cost each of them the same.
        trial = Trial(
            problem, read_case(PROBLEMS[problem]), solver, ROOT / "build" / name / problem
        )
        for method in methods or METHODS:
            run = {"recipe": solver.recipe, "rows": METHODS[method](trial)}
            record(f"{name}/{problem}-{method}", run, shown="recipe")
    report(name, solver.recipe)


def report(name: str, recipe: str) -> None:
    stored = {problem: stored_runs(RESULTS / name, problem, recipe) for problem in PROBLEMS}
    stored = {problem: runs for problem, runs in stored.items() if runs}
    record(name, {"recipe": recipe} | summarize(stored))
    draw(stored, RESULTS / f"{name}.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("problems", nargs="*", choices=[[], *PROBLEMS])
    parser.add_argument("--methods", nargs="+", choices=METHODS)
    parser.add_argument("--mesh", choices=["coarse", "standard"], default="standard")
    main(**vars(parser.parse_args()))
