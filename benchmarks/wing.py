"""The cost of `WingProfileDrag` in OpenAeroStruct, and the wing and mission examples. Five minutes.

    python benchmarks/wing.py

It exits with 1 if a target is missed.
"""

from __future__ import annotations

import runpy
import sys
import time
from collections.abc import Callable
from contextlib import chdir
from tempfile import TemporaryDirectory

import openmdao.api as om
from common import ROOT, median_seconds, record

from omsurrogate import Airfoil, VerifiedDriver

WING, MISSION = (runpy.run_path(ROOT / "examples" / name) for name in ("wing.py", "mission.py"))
MOST_RATIO, MOST_SECONDS = 2.0, 300.0


def analysis_and_totals(strips: int, with_sections: bool) -> Callable[[], None]:
    """Of drag and lift, by twist and alpha."""
    prob, mesh = om.Problem(reports=False), WING["swept_mesh"](strips)
    WING["add_lattice"](prob.model, mesh)
    if with_sections:
        sections = {place: Airfoil.load(name) for place, name in WING["SECTIONS"].items()}
        WING["add_profile_drag"](prob.model, mesh, sections)
    prob.model.add_design_var("wing.twist_cp")
    prob.model.add_design_var("alpha")
    prob.model.add_objective("CD" if with_sections else "cruise.CD")
    prob.model.add_constraint("cruise.wing_perf.CL", equals=0.5)
    prob.setup()

    def call() -> None:
        prob["alpha"] = prob["alpha"] - 1e-3
        prob.run_model()
        prob.compute_totals()

    return call


def cost(strips: int) -> dict[str, float]:
    calls = {"alone": analysis_and_totals(strips, False), "with": analysis_and_totals(strips, True)}
    seconds = median_seconds(calls, 3)
    return seconds | {"ratio": seconds["with"] / seconds["alone"]}


def optimized(run: Callable[[VerifiedDriver], object], **options: object) -> dict[str, object]:
    driver, start = VerifiedDriver(on_check=print, **options), time.perf_counter()
    run(driver)
    outcome = driver.outcome
    return {
        "seconds": time.perf_counter() - start,
        "reason": outcome.reason,
        "first_estimate": outcome.checks[0].estimate,
        "last_estimate": next(c.predicted for c in outcome.checks if c.verdict == "completed"),
        "completed": next(c.verified for c in outcome.checks if c.verdict == "completed"),
        "verified": outcome.best.verified,
        **vars(outcome.cost),
    }


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        costs = {f"{strips}_strips": cost(strips) for strips in (5, 20, 80)}
        mesh = WING["swept_mesh"]()
        wing = optimized(lambda driver: WING["optimize_wing"](driver, mesh), representatives=4)
        mission = optimized(MISSION["minimize_fuel"], folder="mission")
    record("wing", costs | {"wing": wing, "mission": mission})
    sys.exit(costs["20_strips"]["ratio"] > MOST_RATIO or wing["seconds"] > MOST_SECONDS)
