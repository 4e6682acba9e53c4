"""The reference optimum of each of the suite's problems. All twelve take about half an hour.

    python benchmarks/references.py [PROBLEM ...] [--from benchmark.json] [--scalings]

SLSQP runs on the adjoint, in variables that each change the flow about alike. It starts from the
best design known: the stored reference, a result in ``--from``, or else the surrogate's optimum. It
is started again from its best design until a whole run gains under 0.02 count.

``--scalings`` instead counts SLSQP's steps on the surrogate with each unit of the objective.
"""

from __future__ import annotations

import argparse
import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np

from omsurrogate import SolveError, load_model, slsqp
from omsurrogate.benchmark import Task, problems
from omsurrogate.benchmark.methods.drive import Program, drive
from omsurrogate.benchmark.methods.learned import surrogate
from omsurrogate.benchmark.task import FEASIBLE, FIDELITIES, SHAPE_UNIT, Setting
from omsurrogate.cfd.solvers import solver_named
from omsurrogate.geometry.encoding import SLOPES
from omsurrogate.optimization.local_model import LocalModel

LEAST_GAIN = 0.02  # counts
PATIENCE = 10  # designs with less than that gain, after which SLSQP is started again
UNITS = (1, 3, 10, 30, 100)


def local_model(task: Task, x: np.ndarray) -> LocalModel:
    start, cage = task.problem.start, task.problem.cage
    basis = SHAPE_UNIT * start.section.chord * cage.basis(start.coords)[:, cage.free]
    of_shape = SLOPES.T @ start.section.jacobian[:-1, 1::2] @ basis
    shifts = np.vstack(
        [np.eye(len(x))[basis.shape[1] :], of_shape @ np.eye(basis.shape[1], len(x))]
    )
    return LocalModel(task.surrogate.design, x, shifts, task.rans.jacobian(x))


def polish(task: Task, x: np.ndarray) -> None:
    """One run of SLSQP. The bounds of the variables become constraints on the step."""
    local, first, f = local_model(task, x), len(task.history) - 1, task.rans
    mix = local.to_x
    prices = np.abs(local.multipliers(x, f.values(x), f.jacobian(x))[1:])

    def has_stalled() -> bool:
        values = [one.values for one in task.history[first:]]
        merits = [v[0] + prices @ np.abs(task.excess(v)) for v in values]
        return min(merits[-PATIENCE:]) > min(merits[:-PATIENCE], default=np.inf) - LEAST_GAIN / 2

    unbounded = np.full(mix.shape[1], np.inf)
    program = Program(
        lambda step: np.append(f.values(x + mix @ step), x + mix @ step),
        lambda step: np.vstack([f.jacobian(x + mix @ step) @ mix, mix]),
        np.zeros(mix.shape[1]),
        -unbounded,
        unbounded,
        np.append(task.lower, task.x_lower),
        np.append(task.upper, task.x_upper),
    )
    driver = slsqp()
    driver.options["tol"] = 1e-4
    drive(program, driver, unit=10, step_limit=1, is_done=has_stalled)


def restore(task: Task, x: np.ndarray) -> np.ndarray:
    """The nearest design that meets the constraints, by Newton steps with one Jacobian."""
    slopes, span = task.rans.jacobian(x)[1:], local_model(task, x).to_x
    for _ in range(4):
        if task.violation(values := task.rans.values(x)) < FEASIBLE / 20:
            break
        linear = np.vstack([slopes, np.eye(len(x))]) @ span
        now, none = np.append(values[1:], x), np.zeros(span.shape[1])
        program = Program(
            lambda step, a=linear, b=now: np.append(step @ step / 2, b + a @ step),
            lambda step, a=linear: np.vstack([step, a]),
            *(none, none - 1, none + 1),
            np.append(task.lower, task.x_lower),
            np.append(task.upper, task.x_upper),
        )
        x = x + span @ drive(program, slsqp(), unit=0.01)
    return x.clip(task.x_lower, task.x_upper)


def converge(task: Task, starts: list[np.ndarray]) -> problems.Reference:
    for x in starts or [surrogate(task)]:
        task.rans.values(x)
    before = np.inf
    while True:
        x = task.best()
        values = task.rans.values(x)
        multipliers = local_model(task, x).multipliers(x, values, task.rans.jacobian(x))[1:]
        print(task.name, values[0], task.violation(values), task.meter.spent(), flush=True)
        if task.violation(values) <= FEASIBLE:
            if values[0] > before - LEAST_GAIN:
                charged = values[0] + (multipliers * task.excess(values)).clip(min=0).sum()
                objective = float(charged * task.setting.count)
                return problems.Reference(objective, x.tolist(), multipliers.round(4).tolist())
            before = values[0]
        first = len(task.history)
        polish(task, x)
        prices = 1.5 * np.abs(multipliers)
        lowest = min(
            task.history[first - 1 :],
            key=lambda one: one.values[0] + prices @ np.abs(task.excess(one.values)),
        )
        with suppress(SolveError):
            task.rans.values(restore(task, lowest.x))


def steps_on_surrogate(task: Task) -> dict[int, int | None]:
    """For each unit, the designs that SLSQP takes to come within a count of the best of all."""
    runs: dict[int, list[np.ndarray]] = {unit: [] for unit in UNITS}
    for unit, seen in runs.items():

        def values(x: np.ndarray, seen: list[np.ndarray] = seen) -> np.ndarray:
            before, found = task.meter.predictions, task.surrogate.values(x)
            seen += [found] * (task.meter.predictions > before)
            return found

        program = Program(**vars(Program.of(task, task.surrogate)) | {"values": values})
        drive(program, slsqp(), unit, 1, lambda seen=seen: len(seen) > 100)
    least = min(v[0] for seen in runs.values() for v in seen if task.violation(v) <= FEASIBLE)
    return {
        unit: next(
            (n for n, v in enumerate(seen) if v[0] < least + 1 and task.violation(v) < 0.01), None
        )
        for unit, seen in runs.items()
    }


def main(names: list[str], results: Path | None, scalings: bool) -> None:
    solvers = {name: solver_named("builtin", *kind) for name, kind in FIDELITIES.items()}
    trials = json.loads(results.read_text())["trials"] if results else []
    for name in names or problems.PROBLEMS:
        task = Task(Setting.of(name, load_model(), solvers), budget=10_000)
        if scalings:
            print(name, steps_on_surrogate(task), flush=True)
            continue
        starts = [trial["x"] for trial in trials if trial["problem"] == name and trial["x"]]
        if problems.reference_file(name).exists():
            starts.append(problems.reference(name).x)
        found = converge(task, starts)
        problems.reference_file(name).write_text(json.dumps(asdict(found)) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*")
    parser.add_argument("--from", dest="results", type=Path)
    parser.add_argument("--scalings", action="store_true")
    main(**vars(parser.parse_args()))
