"""The model's error at its own optima, on random problems of the test sections. A CPU minute.

python benchmarks/optima.py [--split validation] [--caution 0]

Each problem is solved on the model alone, with the caution of `optimize --verify none`. RANS then
solves each flow of its optimum. A problem's error is the greatest over its flows, and is infinite
if one cannot be solved. Tune on the validation split only.
"""

from __future__ import annotations

import argparse
from dataclasses import replace
from itertools import count, islice

import numpy as np
from common import DATA, in_parallel, record

from omsurrogate import Airfoil, Builtin, Flow, SolveError, load_model
from omsurrogate.active_learning.problems import draw_problem
from omsurrogate.cfd.variables import COUNT
from omsurrogate.data.plan import read_plan
from omsurrogate.optimization.case.problem import DesignProblem
from omsurrogate.optimization.case.solve import model_optimum
from omsurrogate.surrogate.model import Model
from omsurrogate.surrogate.uncertainty import CAUTION

PROBLEMS, SEEDS = 20, {"validation": 1000, "test": 1001}


def check(
    model: Model, problem: DesignProblem, airfoil: Airfoil, optimum: list[Flow]
) -> dict[str, object]:
    flows = []
    for flow in optimum:
        predicted = model.predict(airfoil, flow.mach, flow.alpha, flow.reynolds)
        try:
            solved = Builtin().solve(airfoil, flow)
            cl, cd = solved.cl, solved.cd
        except SolveError:
            cl = cd = np.inf
        flows.append(
            [predicted.cl, cl, predicted.cd / COUNT, cd / COUNT, predicted.cd_uncertainty / COUNT]
        )
    promised_cl, cl, promised, counts, spread = np.transpose(flows)
    return {
        "sections": problem.airfoil.name,
        "variables": str(problem.cage),
        "mach": [flow.mach for flow in optimum],
        "cl": [point.cl for point in problem.points],
        "predicted_counts": problem.weights @ promised,
        "solved_counts": problem.weights @ counts,
        "cd_error_counts": np.abs(counts - promised).max(),
        "cl_error": np.abs(cl - promised_cl).max(),
        "covered": bool((np.abs(counts - promised) <= spread).all()),
    }


def main(split: str, caution: float, model: Model) -> None:
    campaigns = {
        campaign.name: campaign for campaign in read_plan(DATA / "campaigns.toml").campaigns
    }
    sections = campaigns[f"rans-{split}"].space.sections
    space = replace(campaigns["rans-optima"].space, sections=sections)
    problems = (draw_problem(space, SEEDS[split], number, model) for number in count())
    searched = enumerate(
        (p, model_optimum(p, baseline, model, caution)) for p, baseline in problems
    )
    found = list(islice(((n, p, *optimum) for n, (p, optimum) in searched if optimum), PROBLEMS))
    checks = in_parallel(lambda entry: check(model, *entry[1:]), found)

    def column(name: str) -> list[float]:
        return [one[name] for one in checks]

    results = {
        "searches_that_ended_infeasible": found[-1][0] + 1 - PROBLEMS,
        "cd_median_counts": np.median(column("cd_error_counts")),
        "cd_worst_counts": max(column("cd_error_counts")),
        "cl_median": np.median(column("cl_error")),
        "covered": sum(column("covered")),
        "mean_solved_counts": np.mean(column("solved_counts")),
        "problems": checks,
    }
    record(f"optima_{split}_caution_{caution:g}", results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--split", choices=["validation", "test"], default="test")
    parser.add_argument(
        "--caution", type=float, default=CAUTION, help="Uncertainties added to the drag."
    )
    parser.add_argument("--model", type=load_model, default="default")
    main(**vars(parser.parse_args()))
