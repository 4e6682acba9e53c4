"""The built-in solver beside SU2, on test cases. About 35 CPU minutes, nearly all of it SU2's.

    python benchmarks/solver_speed.py [--cases 50]

Times are CPU seconds with meshing, and the two solvers take turns on each core. The first
part, on two threads, needs an idle machine. It exits with 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import multiprocessing
import os
import re
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from common import DATA, record

from omsurrogate import SU2, Airfoil, Builtin, Flow, SolveError, load_model
from omsurrogate.analysis.point import Condition, analyze_at
from omsurrogate.cfd import mesh
from omsurrogate.cfd.builtin import levels
from omsurrogate.cfd.builtin.dissection import dissect
from omsurrogate.cfd.builtin.stencil import Layout
from omsurrogate.cfd.flow import Solution
from omsurrogate.cfd.parallel import available_cores, in_parallel
from omsurrogate.cfd.variables import COEFFICIENTS
from omsurrogate.data.sampling import nearby
from omsurrogate.data.store import read_cases
from omsurrogate.geometry.ffd import FFD

OURS, THEIRS = Builtin(), SU2()
STEPS = {"coords": 3e-8, "mach": 3e-7, "alpha": 1e-5, "reynolds": 1e-4}  # the last is a share
TIGHT = levels.FINAL._replace(norm=1e-12, cl=1e-11, cd=1e-12)
LEAST = {"cold": 10, "cold_most_drag": 5, "gradients": 20, "two_cores": 1.7}
MOST = {"target_lift": 1.3, "warm_over_cold": 1, "gradient_error_percent": 0.1, "megabytes": 400}


def timed(call: Callable[[], object], is_program: bool = False) -> tuple[object, float]:
    """The result or the failure, and its CPU time; for SU2, with that of its own process."""
    start = time.process_time()
    try:
        result = call()
    except SolveError as error:
        result = error
    return result, time.process_time() - start + (result.cpu_seconds if is_program else 0)


def warm_up(cases: list[tuple[Airfoil, Flow]]) -> None:
    """Compile or load the kernels."""
    for case in cases[:5]:
        OURS.gradient(OURS.solve(*case), "cd")


def two_cores(cases: list[tuple[Airfoil, Flow]]) -> float:
    jobs, start = [partial(timed, partial(OURS.solve, *case)) for case in cases], time.monotonic()
    for job in jobs:
        job()
    middle = time.monotonic()
    in_parallel(jobs)
    return (middle - start) / (time.monotonic() - middle)


def compare(number: int, airfoil: Airfoil, flow: Flow) -> dict[str, float]:
    random = np.random.default_rng(number)
    ours, cold = timed(partial(OURS.solve, airfoil, flow))
    theirs, su2_cold = timed(partial(THEIRS.solve, airfoil, flow), is_program=True)
    slopes = [timed(partial(OURS.gradient, ours, of)) for of in COEFFICIENTS]
    su2_slopes = [timed(partial(THEIRS.gradient, theirs, of), True) for of in COEFFICIENTS]
    condition = Condition(flow.mach, flow.reynolds, cl=ours.cl)
    beside = nearby(airfoil, flow, random)
    row = {
        "cd": ours.cd,
        "cold": cold,
        "su2_cold": su2_cold,
        "gradients": sum(seconds for _, seconds in slopes),
        "su2_gradients": sum(seconds for _, seconds in su2_slopes),
        "target_lift": timed(partial(analyze_at, load_model(), OURS, airfoil, condition))[1],
        "beside_cold": timed(partial(OURS.solve, *beside))[1],
        "beside_warm": timed(partial(OURS.solve, *beside, ours))[1],
    }
    print(number, {name: round(float(value), 5) for name, value in row.items()}, flush=True)
    return row | {"derivatives": derivatives(ours, [found for found, _ in slopes], random)}


def derivatives(solution: Solution, gradients: list, random: np.random.Generator) -> np.ndarray:
    """Of Cl, Cd and Cm by each of `STEPS`: from the adjoint, and from central differences."""
    airfoil, flow, cage = solution.airfoil, solution.flow, FFD.around(solution.airfoil.coords)
    bump, pairs = cage.deform(random.normal(size=cage.size)) - airfoil.coords, []
    for name, step in STEPS.items():
        way = {"coords": bump, "reynolds": flow.reynolds}.get(name, 1.0)
        with patch.object(levels, "FINAL", TIGHT):
            ahead, behind = (
                OURS.solve(Airfoil(airfoil.coords + h * way), flow)
                if name == "coords"
                else OURS.solve(airfoil, replace(flow, **{name: getattr(flow, name) + h * way}))
                for h in (step, -step)
            )
        for of, gradient in zip(COEFFICIENTS, gradients, strict=True):
            difference = (getattr(ahead, of) - getattr(behind, of)) / (2 * step)
            pairs.append((np.sum(getattr(gradient, name) * way), difference))
    return np.array(pairs).T


def footprint(refinement: float) -> dict[str, float]:
    """Of RAE2822 Case 1 with so many cells each way, in a process of its own."""

    def peak() -> float:
        return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1e3

    case, small = (Airfoil.load("rae2822"), Flow(0.676, 1.93, 5.7e6)), Builtin("euler", "coarse")
    small.gradient(small.solve(*case), "cd")  # loads the kernels
    before, mesh.REFINEMENT["standard"] = peak(), refinement
    OURS.solve(*case)
    solution, seconds = timed(partial(OURS.solve, *case))
    flow_peak, plan = peak(), dissect(Layout(*solution.state.shape[:2]), 8)
    own, rest = np.diff(plan.first), np.diff(plan.border_start)
    return {
        "nodes": solution.state[..., 0].size,
        "seconds": seconds,
        "megabytes": flow_peak - before,
        "adjoint_seconds": timed(partial(OURS.gradient, solution, "cd"))[1],
        "megabytes_with_adjoint": peak() - before,
        "lu_entries": plan.stored,
        "lu_operations": float(own @ (own + rest) ** 2),
    }


def main(count: int) -> bool:
    cases = [(c.airfoil, c.flow) for c in read_cases(DATA / "rans-test") if not c.failure][:count]
    context = multiprocessing.get_context("spawn")
    warm_up(cases)
    figures = {"two_cores": two_cores(cases)}
    print(figures, flush=True)
    with context.Pool(1, maxtasksperchild=1) as pool:
        usual, large = pool.map(footprint, [1.0, 19 / 6], chunksize=1)
    print(usual, large, flush=True)
    # As the commands do. A target lift starts from the surrogate, whose spare threads would spin.
    os.environ["OMP_NUM_THREADS"] = "1"
    with context.Pool(available_cores(), warm_up, [cases]) as pool:
        rows = pool.starmap(compare, [(n, *case) for n, case in enumerate(cases)], chunksize=1)
    of = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    adjoint, difference = of.pop("derivatives").swapaxes(0, 1)
    # One that happens to be near zero is measured against a tenth of its usual size.
    sizes = np.maximum(np.abs(difference), np.median(np.abs(difference), axis=0) / 10)
    errors = 100 * np.abs(adjoint - difference) / sizes
    cold, most_drag = of["su2_cold"] / of["cold"], np.argsort(-of["cd"])[: count // 5]
    figures |= {
        "cold": np.median(cold),
        "cold_most_drag": np.median(cold[most_drag]),
        "gradients": np.median(of["su2_gradients"] / of["gradients"]),
        "gradient_error_percent": errors.max(),
        "median_gradient_error_percent": np.median(errors),
        "worst_gradient_error_by_case": np.sort(errors.max(axis=1))[::-1][:5].tolist(),
        "derivatives_over_a_tenth_percent": int((errors > 0.1).sum()),
        "target_lift": np.median(of["target_lift"] / of["cold"]),
        "target_lift_by_the_mean": of["target_lift"].sum() / of["cold"].sum(),
        "warm_over_cold": of["beside_warm"].sum() / of["beside_cold"].sum(),
        "megabytes": usual["megabytes_with_adjoint"],
    }
    missed = [name for name in LEAST if figures[name] < LEAST[name]]
    missed += [name for name in MOST if figures[name] > MOST[name]]
    medians = {name: np.median(values) for name, values in of.items()}
    growth = {name: large[name] / usual[name] for name in usual}
    meshes = {"standard_mesh": usual, "large_mesh_over_standard": growth}
    record(
        "solver_speed", {"cases": count, **figures, "missed": missed, "medians": medians, **meshes}
    )
    return not missed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=50)
    sys.exit(not main(parser.parse_args().cases))
