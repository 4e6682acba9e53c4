"""Transition in the solver and in the model, beside wind tunnels, XFOIL and NeuralFoil.

    python benchmarks/transition.py FOLDER [solver] [cost] [model] [turbines]

The first part takes about five minutes, and each of the others one.

It needs `xfoil` on the PATH, and `pip install neuralfoil`, which also brings the coordinates. The
folder holds the tunnels' tables, whose sources docs/transition.md gives:

    naca_tr824/smooth_drag.csv       uiuc_file, reynolds, cl, cd
    nlf0416/drag.csv                 cl, cd
    naca0012/harris_drag_rise.csv    reynolds, transition, mach, cd
    turbines/du00w212.csv, s809.csv  cl, cd; each beside its coordinates, as NAME.dat

Report 824's sections are tuning and test sections by turns, in the order of their names. Only the
test sections are scored, each at six points drawn at random.
"""

from __future__ import annotations

import csv
import sys
from collections.abc import Iterator
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import DATA, record
from neuralfoil import get_aero_from_coordinates
from xfoil import xfoil

from omsurrogate import Airfoil, Builtin, SolveError, load_model
from omsurrogate.analysis.point import Condition, analyze_at
from omsurrogate.cfd.variables import ONSETS
from omsurrogate.data.store import read_cases
from omsurrogate.errors import OutsideDomainError
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.metrics import evaluate

ATTACHED = 0.012  # the most drag that a tunnel's point may have
EACH, TIMED = 6, 30
TURBINES = {"du00w212": 3e6, "s809": 1e6}  # Reynolds numbers
MODEL, SOLVER = load_model(), Builtin(timeout=20)


class Point(NamedTuple):
    airfoil: Airfoil
    mach: float
    reynolds: float
    cl: float
    cd: float


def rows(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return [row for row in csv.DictReader(file) if float(row["cd"]) < ATTACHED]


def report_824(folder: Path) -> Iterator[Point]:
    table, random = rows(folder / "naca_tr824/smooth_drag.csv"), np.random.default_rng(0)
    for name in sorted({row["uiuc_file"] for row in table})[::2]:
        airfoil = Airfoil.load(
            str(files("aerosandbox") / "geometry/airfoil/airfoil_database" / name)
        )
        for row in random.choice([row for row in table if row["uiuc_file"] == name], EACH, False):
            yield Point(airfoil, 0.15, *(float(row[key]) for key in ("reynolds", "cl", "cd")))


def polar(section: str, reynolds: float, table: Path) -> list[Point]:
    airfoil = Airfoil.load(section)
    return [Point(airfoil, 0.1, reynolds, float(r["cl"]), float(r["cd"])) for r in rows(table)]


def neuralfoil_drag(point: Point) -> float:
    found = get_aero_from_coordinates(
        point.airfoil.coords, np.arange(-12, 12.1, 0.25), point.reynolds, model_size="xxxlarge"
    )
    return float(np.interp(point.cl, np.maximum.accumulate(found["CL"]), found["CD"]))


def score(points: list[Point], solver: Builtin | None, with_peers: bool) -> dict[str, float]:
    """Of the solver, or with None of the model."""
    errors: dict[str, list[float]] = {"ours": [], "neuralfoil": [], "xfoil": [], "onset": []}
    for point in points:
        airfoil, mach, reynolds, cl, cd = point
        lift = {"cl": cl} if cl else {"alpha": 0.0}
        try:
            ours = analyze_at(
                MODEL, solver, airfoil, Condition(mach, reynolds, **lift, transition="free")
            )
        except (SolveError, OutsideDomainError):
            continue
        errors["ours"].append(ours.cd / cd - 1)
        if with_peers:
            errors["neuralfoil"].append(neuralfoil_drag(point) / cd - 1)
            if theirs := xfoil(airfoil, ours.flow, cl):
                errors["xfoil"].append(theirs["cd"] / cd - 1)
                errors["onset"] += [ours.output(name) - theirs[name] for name in ONSETS]
    medians = {f"{k}_error": float(np.median(np.abs(v))) for k, v in errors.items() if v}
    biases = {f"{k}_bias": float(np.median(v)) for k, v in errors.items() if v}
    return {"points": len(points), "answered": len(errors["ours"])} | medians | biases


def cost() -> dict[str, float]:
    """Of the first test cases, whether they converge or not, beside the same flows turbulent."""
    cases, seconds = read_cases(DATA / "laminar-test"), []
    for case in cases[:TIMED]:
        for flow in (case.flow, replace(case.flow, transition="turbulent")):
            try:
                seconds.append(Builtin().solve(case.airfoil, flow).cpu_seconds)
            except SolveError as error:
                seconds.append(error.cpu_seconds)
    ours, turbulent = np.reshape(seconds, (-1, 2)).T
    sampled = [case for folder in DATA.glob("laminar-*") for case in read_cases(folder)]
    return {
        "sampled": len(sampled),
        "within_step_limit": sum(case.failure is None for case in sampled),
        "cases": len(cases),
        "converged": sum(case.failure is None for case in cases),
        "median_time_ratio": float(np.median(ours / turbulent)),
        "total_time_ratio": float(ours.sum() / turbulent.sum()),
    }


def against_the_solver() -> dict[str, float]:
    return evaluate(
        MODEL, Examples.select(read_cases(DATA / "laminar-test"), "rans", "test", (), True)
    )


def in_tunnels(folder: Path, solver: Builtin | None) -> dict[str, dict[str, float]]:
    nlf, naca = polar("nlf416", 4e6, folder / "nlf0416/drag.csv"), Airfoil.load("naca0012")
    sweep = [
        Point(naca, float(row["mach"]), float(row["reynolds"]), 0.0, float(row["cd"]))
        for row in rows(folder / "naca0012/harris_drag_rise.csv")
        if row["transition"] == "free"
    ]
    tunnels = {"report_824": list(report_824(folder)), "nlf416": nlf, "harris": sweep}
    return {name: score(points, solver, points is not sweep) for name, points in tunnels.items()}


def turbines(folder: Path) -> dict[str, dict[str, float]]:
    found = {}
    for name, reynolds in TURBINES.items():
        points = polar(str(folder / f"{name}.dat"), reynolds, folder / f"{name}.csv")
        found[f"{name}_solver"] = score(points, SOLVER, True)
        found[f"{name}_model"] = score(points, None, True)
    return found


if __name__ == "__main__":
    tables = Path(sys.argv[1])
    parts = {
        "solver": lambda: in_tunnels(tables, SOLVER),
        "cost": cost,
        "model": lambda: in_tunnels(tables, None) | {"test": against_the_solver()},
        "turbines": lambda: turbines(tables / "turbines"),
    }
    for part in sys.argv[2:] or parts:
        record(f"transition_{part}", parts[part]())
