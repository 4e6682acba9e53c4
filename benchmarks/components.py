"""The vectorized `SurrogateAero`, beside one component for each flow in release 0.1.0. One core.

git worktree add build/release eea34bf
OMP_NUM_THREADS=1 python benchmarks/components.py build/release

Each job gets a new shape before it is timed, so no run profits from the one before. The release
runs in a process of its own, in turns with ours. The script exits with 1 if a target is missed.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
import tracemalloc
import warnings
from collections.abc import Callable

import numpy as np
import openmdao.api as om

from omsurrogate import Airfoil, FFDGeometry, SurrogateAero, load_model

POINTS, FEW, MANY = 300, 10, (1000, 10_000)
ROUNDS = 2
REYNOLDS = 8e6
RANDOM = np.random.default_rng(0)
warnings.filterwarnings("ignore", "The top level group has a nonlinear solver")


def mission(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Mach and Cl along a climb and a cruise."""
    return np.linspace(0.4, 0.74, count), np.linspace(0.75, 0.45, count)


def with_geometry() -> om.Problem:
    prob = om.Problem(reports=False)
    geometry = FFDGeometry(airfoil=Airfoil.load("rae2822"))
    prob.model.add_subsystem("geometry", geometry, promotes=["*"])
    prob.model.add_design_var("shape")
    return prob


def one_component(count: int, newton: bool = False) -> om.Problem:
    """At given lifts. Under Newton, a balance finds the alphas, as it had to in the release."""
    prob, (mach, cl) = with_geometry(), mission(count)
    given = {"alpha": 1.0} if newton else {"given": "cl", "cl": cl}
    aero = SurrogateAero(num_nodes=count, mach=mach, reynolds=REYNOLDS, **given)
    prob.model.add_subsystem("aero", aero, promotes=["*"])
    if newton:
        trim = om.BalanceComp("alpha", val=np.ones(count), units="deg", lhs_name="cl", rhs_val=cl)
        prob.model.add_subsystem("trim", trim, promotes=["*"])
    return finished(prob, count, newton)


def many_components(count: int, newton: bool = False) -> om.Problem:
    """Without Newton the alphas are given, and an optimizer would have to meet each lift."""
    prob, model = with_geometry(), load_model()
    group, drags = prob.model, om.MuxComp(vec_size=count)
    drags.add_var("cd", shape=(1,), axis=0)
    for n, (mach, cl) in enumerate(zip(*mission(count), strict=True)):
        aero = SurrogateAero(model=model, mach=mach, alpha=1.0, reynolds=REYNOLDS)
        group.add_subsystem(f"aero{n}", aero, promotes=["coords"])
        group.connect(f"aero{n}.cd", f"drags.cd_{n}")
        if newton:
            group.add_subsystem(f"trim{n}", om.BalanceComp("alpha", val=1, units="deg", rhs_val=cl))
            group.connect(f"aero{n}.cl", f"trim{n}.lhs:alpha")
            group.connect(f"trim{n}.alpha", f"aero{n}.alpha")
        else:
            group.add_design_var(f"aero{n}.alpha")
            group.add_constraint(f"aero{n}.cl", equals=cl)
    group.add_subsystem("drags", drags, promotes_outputs=["cd"])
    return finished(prob, count, newton)


def finished(prob: om.Problem, count: int, newton: bool) -> om.Problem:
    mean = om.DotProductComp(length=count, a_name="drags", b_name="weights", c_name="drag")
    prob.model.add_subsystem("mean", mean, promotes_outputs=["drag"])
    prob.model.connect("cd", "mean.drags", src_indices=np.arange(count), flat_src_indices=True)
    prob.model.add_objective("drag")
    if newton:
        prob.model.nonlinear_solver = om.NewtonSolver(solve_subsystems=True, iprint=-1)
        prob.model.linear_solver = om.DirectSolver()
    prob.setup(mode="rev")
    prob.set_val("mean.weights", 1 / count)
    prob.run_model()
    return prob


def values_and_totals(prob: om.Problem) -> Callable[[], object]:
    def job() -> object:
        prob.set_val("shape", RANDOM.normal(0, 0.001, 14))
        prob.run_model()
        return prob.driver._compute_totals()  # as an optimizer does, with no set-up for each call

    return job


def seconds(job: Callable[[], object], repeats: int) -> float:
    job()
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return float(np.median(times))


def of_release() -> dict[str, float]:
    model, airfoil = load_model(), Airfoil.load("rae2822")
    machs = mission(POINTS)[0].tolist()

    def predictions(section: Callable[[], Airfoil]) -> float:
        return seconds(lambda: [model.predict(section(), m, 1.0, REYNOLDS) for m in machs], 9)

    trimmed = many_components(FEW, True)  # its cost grows at least as fast as the points do
    return {
        "predictions": predictions(lambda: Airfoil(airfoil.coords)),
        "predictions_of_one_airfoil": predictions(lambda: airfoil),
        "values_and_totals": seconds(values_and_totals(trimmed), 1) * POINTS / FEW,
        "at_given_alpha": seconds(values_and_totals(many_components(POINTS)), 1),
        "linearize_a_point": seconds(trimmed.model.run_linearize, 1) / FEW,
    }


def of_ours() -> dict[str, float]:
    linearize = {
        n: seconds(one_component(n, True).model.run_linearize, 9) for n in (1, FEW, POINTS)
    }
    return {
        "values_and_totals": seconds(values_and_totals(one_component(POINTS)), 21),
        **{f"linearize_a_point_of_{n}": time / n for n, time in linearize.items()},
    }


def growth() -> dict[str, float]:
    """Of time and of the arrays' peak memory, from the lesser of `MANY` to the greater."""
    found = {}
    for count in MANY:
        tracemalloc.start()
        job = values_and_totals(one_component(count))
        job()
        found[f"megabytes_for_{count}"] = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        found[f"seconds_for_{count}"] = seconds(job, 3)
    return found


def main(release: str) -> bool:
    from common import record

    rounds = []
    for _ in range(ROUNDS):
        printed = subprocess.check_output(
            [sys.executable, __file__], env=os.environ | {"PYTHONPATH": release}
        )
        rounds.append((json.loads(printed), of_ours()))
    theirs, ours = (
        {k: np.median([r[k] for r in side]) for k in side[0]} for side in zip(*rounds, strict=True)
    )
    large, job = growth(), ours["values_and_totals"]
    times_faster = {
        "than_predictions": (theirs["predictions"] / job, 1),
        "than_predictions_of_one_airfoil": (theirs["predictions_of_one_airfoil"] / job, 1),
        "than_components_at_given_alpha": (theirs["at_given_alpha"] / job, 0),
        "than_components": (theirs["values_and_totals"] / job, 50),
        "linearize": (theirs["linearize_a_point"] / ours[f"linearize_a_point_of_{FEW}"], 30),
    }
    grown = [
        large[f"{k}_for_{MANY[1]}"] / large[f"{k}_for_{MANY[0]}"] for k in ("seconds", "megabytes")
    ]
    ratios = {name: ratio for name, (ratio, _) in times_faster.items()}
    record("components", {"release": theirs, "ours": ours | large, "times_faster": ratios})
    return all(ratio >= least for ratio, least in times_faster.values()) and max(grown) < 12


if __name__ == "__main__":
    if len(sys.argv) > 1:
        sys.exit(not main(sys.argv[1]))
    print(json.dumps(of_release()))
