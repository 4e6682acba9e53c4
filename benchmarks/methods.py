"""The methods of `suite.py`. Each takes a `Trial`, and gives a row for each design it solved."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
from direct import DirectDriver, Scaling

from omsurrogate import RANSAero, load_model
from omsurrogate.analysis.point import Analysis
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.cfd.solver import Solver
from omsurrogate.cfd.variables import COUNT
from omsurrogate.optimization.case import solve
from omsurrogate.optimization.case.assembly import assemble
from omsurrogate.optimization.case.problem import DesignProblem
from omsurrogate.optimization.outcome import Check, Cost

# Of seven units tried on the surrogate, these were near the quickest. The step limits keep SLSQP's
# first steps from transonic flows that fail to converge, each of which costs six solves' time.
SCALINGS = {"multipoint": Scaling(3, 1), "subsonic": Scaling(1, 10)}
USUAL_SCALING = Scaling(10, 1)
STALL_DESIGNS, STALL_COUNTS = 10, 0.1
MAX_SOLVES = 80  # for each operating point
# SLSQP meets its constraints only at its end. So that it is not held to that, any design this close
# to them counts, with the drag that it would have on them at these penalties per unit.
NEAR = {"cl": 0.005, "cm": 0.002, "shape": 0.005}
PENALTIES = {"cl": 0.015, "cm": 0.03, "shape": 0.005}
Row = dict[str, float | bool]


@dataclass(frozen=True)
class Trial:
    name: str
    problem: DesignProblem
    solver: Solver
    folder: Path

    def ledger(self, warm: bool = False) -> Ledger:
        return Ledger(self.solver, warm, self.folder)


def row_of(problem: DesignProblem, points: Sequence[Analysis], cost: Cost) -> Row:
    """One solved design: its cost, its drag, and what that would be on the constraints."""
    section = points[0].airfoil.section
    misses, charge = [], 0.0
    for weight, point, found in zip(problem.weights, problem.points, points, strict=True):
        short = 0 if point.cl is None else point.cl - found.cl
        outside = abs(found.cm - np.clip(found.cm, point.cm_min or -1, point.cm_max or 1))
        misses += [abs(short) / NEAR["cl"], outside / NEAR["cm"]]
        charge += weight * (PENALTIES["cl"] * max(short, 0) + PENALTIES["cm"] * outside)
    for bound in problem.bounds:
        value = bound.value(section)
        share = abs(value - np.clip(value, bound.lower or 0, bound.upper or 1)) / bound.baseline
        misses.append(share / NEAR["shape"])
        charge += PENALTIES["shape"] * share
    drag = problem.weights @ [found.cd for found in points]
    spent = {name: value for name, value in asdict(cost).items() if name != "reused"}
    return spent | {
        "counts": float(drag / COUNT),
        "charged": float((drag + charge) / COUNT),
        "near": bool(max(misses) <= 1),
    }


def direct(trial: Trial) -> list[Row]:
    problem, ledger, rows = trial.problem, trial.ledger(warm=True), []
    baseline = solve.analyses(problem, problem.airfoil, load_model(), ledger)
    setup = assemble(problem, baseline, partial(RANSAero, solver=ledger))

    def on_design() -> bool:
        points = list(map(Analysis.of, setup.model.points.solutions))
        rows.append(row_of(problem, points, Cost.of(ledger)))
        print(rows[-1], flush=True)
        return Cost.of(ledger).solves < MAX_SOLVES * len(points) and not _has_stalled(rows)

    scaling = SCALINGS.get(trial.name, USUAL_SCALING)
    setup.model.set_objective_options("cd", ref=scaling.unit * COUNT, ref0=0.0)
    setup.driver = DirectDriver(on_design, scaling.step_limit)
    setup.setup(mode="rev")
    setup.run_driver()
    return rows


def _has_stalled(rows: list[Row]) -> bool:
    """The best design near the constraints is about the best of all, and has stopped improving."""
    best = np.minimum.accumulate([row["charged"] if row["near"] else np.inf for row in rows])
    return (
        len(rows) > 2 * STALL_DESIGNS
        and best[-STALL_DESIGNS - 1] < best[-1] + STALL_COUNTS
        and best[-1] < min(row["charged"] for row in rows) + STALL_COUNTS
    )


def surrogate(trial: Trial) -> list[Row]:
    """The model's own optimum, trimmed by the solver."""
    problem, ledger, model = trial.problem, trial.ledger(), load_model()
    predicted = solve.solve_unverified(problem, model)
    points = solve.analyses(problem, predicted.optimum[0].airfoil, model, ledger)
    promised = predicted.mean(predicted.optimum, "cd") / COUNT
    return [row_of(problem, points, Cost.of(ledger)) | {"predicted": promised}]


def verified(trial: Trial) -> list[Row]:
    rows = []

    def on_check(check: Check) -> None:
        print(check, flush=True)
        if check.solutions:
            points = [Analysis.of(solution) for solution in check.solutions.values()]
            rows.append(
                row_of(trial.problem, points, check.cost) | {"feasible": not check.violated}
            )

    found = solve.solve_verified(trial.problem, load_model(), trial.ledger(), on_check=on_check)
    result = row_of(trial.problem, found.optimum, found.outcome.cost)
    return [*rows, result | {"feasible": found.feasible}]  # an adjoint may follow the last check


METHODS = {"direct": direct, "surrogate": surrogate, "verified": verified}
