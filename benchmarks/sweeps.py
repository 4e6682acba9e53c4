"""Does the domain follow the data? Sweeps of alpha and Mach far past it. Three CPU minutes.

python benchmarks/sweeps.py [--split test] [--solves 40] [--model FILE]

Every held-out section of the library is swept. What the model answers of a sweep should be one
unbroken range. RANS then solves the very ends of some ranges, where the model is least sure.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
from common import DATA, in_parallel, record

from omsurrogate import Airfoil, Builtin, Flow, SolveError, load_model
from omsurrogate.cfd.builtin.levels import step_limit
from omsurrogate.data.plan import read_plan
from omsurrogate.data.sampling import storable
from omsurrogate.surrogate.inputs import network_inputs
from omsurrogate.surrogate.model import Model

ALPHAS, MACHS = np.arange(-60, 60.1, 0.25), np.arange(0.05, 0.995, 0.005)
SWEEPS = [
    *[(mach, ALPHAS, reynolds) for mach, reynolds in [(0.1, 1e6), (0.3, 6e6), (0.6, 3e7)]],
    *[(MACHS, alpha, reynolds) for alpha, reynolds in [(0.0, 3e6), (3.0, 2e7)]],
]
MOST_STEPS = 120  # of a solve, since one that fails would take long


def answered(model: Model, airfoil: Airfoil, sweep: tuple) -> tuple[bool, list[Flow]]:
    """Whether the answered flows are one range, and those at its ends that a limit sets."""
    flows = dict(zip(("mach", "alpha", "reynolds"), np.broadcast_arrays(*sweep), strict=True))
    inputs = network_inputs(airfoil.section, flows)
    with np.errstate(all="ignore"):  # far outside, the drag overflows
        found = model.assess(inputs | {"ordinates": inputs["ordinates"][None]}, brief=True)
        rows = np.flatnonzero(model.domain.margins(found.quantities).min(axis=1) >= 0)
    ends = [Flow(*(flows[name][row] for name in flows)) for row in {*rows[:1], *rows[-1:]} - {0}]
    return bool((np.diff(rows) == 1).all()), ends


def errors_at(model: Model, airfoil: Airfoil, flow: Flow) -> list[float] | None:
    """Of Cl and Cd, in units of their uncertainties. None if the flow does not converge."""
    predicted = model.predict(airfoil, flow.mach, flow.alpha, flow.reynolds)
    try:
        with step_limit(MOST_STEPS):
            solved = Builtin().solve(airfoil, flow)
    except SolveError:
        return None
    return [
        abs(predicted.cl - solved.cl) / predicted.cl_uncertainty,
        abs(predicted.cd - solved.cd) / predicted.cd_uncertainty,
    ]


def main(split: str, solves: int, model: Model) -> None:
    campaigns = {one.name: one for one in read_plan(DATA / "campaigns.toml").campaigns}
    library = campaigns[f"rans-wide-{split}"].space.parents.sections
    airfoils = list(map(storable, library.sides, library.names))
    found = [(one, *answered(model, one, sweep)) for one in airfoils for sweep in SWEEPS]
    ends = [(airfoil, flow) for airfoil, _, flows in found for flow in flows]
    chosen = np.random.default_rng(0).choice(len(ends), solves, replace=False)
    errors = [one for one in in_parallel(lambda n: errors_at(model, *ends[n]), chosen) if one]
    results = {
        "sections": len(airfoils),
        "sweeps": len(found),
        "refused_whole": sum(not flows for _, _, flows in found),
        "broken": sum(not is_one_range for _, is_one_range, _ in found),
        "ends_tried": solves,
        "ends_converged": len(errors),
        "ends_within_uncertainty_cl_cd": (np.array(errors) <= 1).sum(axis=0).tolist(),
        "worst_in_uncertainties_cl_cd": np.max(errors, axis=0).tolist(),
    }
    record(f"sweeps_{Path(model.name).stem}_{split}", results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--solves", type=int, default=40)
    parser.add_argument("--model", type=load_model, default="default")
    main(**vars(parser.parse_args()))
