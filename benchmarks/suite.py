"""Compare ways to minimize drag, on the problems in benchmarks/problems.

python benchmarks/suite.py [PROBLEM ...] [--methods direct surrogate verified] [--mesh standard]

Each run is a list of the designs that SU2 solved, with the cost up to each, trimming included. Runs
are stored in benchmarks/results/suite-MESH.json, and drawn beside it. The direct runs take hours,
so a stored one of this CFD recipe is used again unless it is asked for by name. Solves are kept in
build/, so an interrupted run goes on.

To add a method, write a function like those in `METHODS`.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

import numpy as np
from common import RESULTS, ROOT, record
from direct import DirectDriver
from matplotlib.figure import Figure

from omsurrogate import SU2, RANSAero, load_model
from omsurrogate.cfd.flow import COUNT, Solver
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.optimization.analysis import Analysis
from omsurrogate.optimization.drag import minimize
from omsurrogate.optimization.drag.assembly import assemble, point_name
from omsurrogate.optimization.drag.case_file import read_case
from omsurrogate.optimization.drag.problem import DragProblem
from omsurrogate.optimization.outcome import Check, Cost

PROBLEMS = {path.stem: path for path in sorted((ROOT / "benchmarks" / "problems").glob("*.toml"))}
DIRECT_SOLVES = 240  # for each operating point
# SLSQP meets its constraints only at its end. So that it is not held to that, any design this close
# to them counts, with the drag that it would have on them at these prices per unit.
NEAR = {"cl": 0.005, "cm": 0.002, "shape": 0.005}
PRICES = {"cl": 0.03, "cm": 0.05, "shape": 0.01}
Row = dict[str, float | bool]


def row_of(problem: DragProblem, points: Sequence[Analysis], cost: Cost) -> Row:
    """One solved design: its cost, its drag, and what that would be on the constraints."""
    section = points[0].airfoil.section
    misses, charge = [], 0.0
    for weight, point, found in zip(problem.weights, problem.points, points, strict=True):
        short = 0 if point.cl is None else point.cl - found.cl
        outside = abs(found.cm - np.clip(found.cm, point.cm_min or -1, point.cm_max or 1))
        misses += [abs(short) / NEAR["cl"], outside / NEAR["cm"]]
        charge += weight * (PRICES["cl"] * max(short, 0) + PRICES["cm"] * outside)
    for bound in problem.bounds:
        value = bound.value(section)
        share = abs(value - np.clip(value, bound.lower or 0, bound.upper or 1)) / bound.baseline
        misses.append(share / NEAR["shape"])
        charge += PRICES["shape"] * share
    drag = problem.weights @ [found.cd for found in points]
    spent = {name: value for name, value in asdict(cost).items() if name != "reused"}
    return spent | {
        "counts": drag / COUNT,
        "charged": (drag + charge) / COUNT,
        "near": bool(max(misses) <= 1),
    }


def direct(problem: DragProblem, solver: Solver, folder: str) -> list[Row]:
    ledger, rows = Ledger(solver, warm=True, folder=ROOT / "build" / folder), []
    baseline = minimize.analyses(problem, problem.airfoil, load_model(), ledger)
    setup = assemble(
        problem, [point.flow.alpha for point in baseline], partial(RANSAero, solver=ledger)
    )

    def on_design() -> bool:
        aeros = [getattr(setup.model, point_name(n)) for n in range(len(baseline))]
        inputs = [
            {name: aero.get_val(name) for name in ("coords", "mach", "alpha", "reynolds")}
            for aero in aeros
        ]
        solved = [
            ledger.solve(a.read_airfoil(i), a.read_flow(i))
            for a, i in zip(aeros, inputs, strict=True)
        ]
        rows.append(row_of(problem, [Analysis.of(one) for one in solved], Cost.of(ledger)))
        print(rows[-1], flush=True)
        return Cost.of(ledger).solves < DIRECT_SOLVES * len(baseline)

    setup.driver = DirectDriver(on_design)
    setup.setup(mode="rev")
    setup.run_driver()
    return rows


def surrogate(problem: DragProblem, solver: Solver, folder: str) -> list[Row]:
    """The model's own optimum, trimmed by the solver."""
    ledger, model = Ledger(solver, folder=ROOT / "build" / folder), load_model()
    airfoil = minimize.minimize_unverified(problem, model).optimum[0].airfoil
    points = minimize.analyses(problem, airfoil, model, ledger)
    return [row_of(problem, points, Cost.of(ledger))]


def verified(problem: DragProblem, solver: Solver, folder: str) -> list[Row]:
    ledger, rows = Ledger(solver, folder=ROOT / "build" / folder), []

    def on_check(check: Check) -> None:
        print(check, flush=True)
        if check.solutions:
            points = [Analysis.of(solution) for solution in check.solutions.values()]
            rows.append(row_of(problem, points, check.cost) | {"feasible": not check.violated})

    minimize.minimize_verified(problem, load_model(), ledger, on_check=on_check)
    return rows


METHODS = {"direct": direct, "surrogate": surrogate, "verified": verified}


def compare(runs: dict[str, list[Row]]) -> dict[str, float | None]:
    """`VerifiedDriver` is held to designs that meet the constraints outright."""
    goal = min(row["charged"] for row in runs["direct"] if row["near"])
    theirs = next(row for row in runs["direct"] if row["near"] and row["charged"] <= goal + 1)
    feasible = [row for row in runs["verified"] if row["feasible"]]
    ours = next((row for row in feasible if row["counts"] <= goal + 1), None)
    return {
        "direct_counts": goal,
        "verified_counts": min((row["counts"] for row in feasible), default=None),
        "direct_seconds_to_within_a_count": theirs["cpu_seconds"],
        "verified_seconds_to_within_a_count": ours and ours["cpu_seconds"],
        "time_ratio": ours and ours["cpu_seconds"] / theirs["cpu_seconds"],
    }


def draw(runs: dict[str, dict[str, list[Row]]], name: str) -> None:
    figure = Figure(figsize=(3.4 * len(runs), 3.2), layout="constrained")
    for axes, (problem, methods) in zip(
        figure.subplots(1, len(runs), squeeze=False)[0], runs.items(), strict=True
    ):
        for method, rows in methods.items():
            near = [row for row in rows if row["near"]] or rows
            best = np.minimum.accumulate([row["charged"] for row in near])
            seconds = [row["cpu_seconds"] for row in near]
            axes.step(
                seconds,
                best,
                ".-",
                where="post",
                color=f"C{list(METHODS).index(method)}",
                label=method,
            )
        axes.set(
            title=problem, xscale="log", xlabel="CPU seconds of CFD", ylabel="Verified drag, counts"
        )
    axes.legend()
    figure.savefig(RESULTS / f"{name}.png", dpi=90)


def main(problems: list[str], methods: list[str] | None, mesh: str) -> None:
    solver, name = SU2(mesh=mesh), f"suite-{mesh}"
    path = RESULTS / f"{name}.json"
    stored = json.loads(path.read_text()) if path.exists() else {}
    runs = stored["runs"] if stored.get("recipe") == solver.recipe else {}
    for problem in problems or PROBLEMS:
        own = runs.setdefault(problem, {})
        for method in methods or [one for one in METHODS if one != "direct" or one not in own]:
            own[method] = METHODS[method](
                read_case(PROBLEMS[problem]), solver, f"{name}/{problem}-{method}"
            )
            summary = {
                key: compare(one) for key, one in runs.items() if {"direct", "verified"} <= set(one)
            }
            record(
                name, {"recipe": solver.recipe, "summary": summary, "runs": runs}, shown="summary"
            )
    draw(runs, name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("problems", nargs="*", choices=[[], *PROBLEMS])
    parser.add_argument("--methods", nargs="+", choices=METHODS)
    parser.add_argument("--mesh", choices=["coarse", "standard"], default="standard")
    main(**vars(parser.parse_args()))
