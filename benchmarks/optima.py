"""The model's error at its own optima, on random problems of the test sections. 8 CPU minutes.

python benchmarks/optima.py [--split validation] [--caution 0]

Each problem is solved on the model alone, with the caution of `optimize --verify none`. SU2 then
solves each flow of its optimum. A problem's error is the greatest over its flows, and is infinite
if SU2 cannot solve one. Tune on the validation split only.
"""

from __future__ import annotations

import argparse
from dataclasses import replace
from itertools import count, islice

import numpy as np
from common import DATA, in_parallel, record

from omsurrogate import SU2, SolveError, load_model
from omsurrogate.cfd.variables import COUNT
from omsurrogate.data.plan import read_plan
from omsurrogate.surrogate.loop.aims import case_of
from omsurrogate.surrogate.loop.problems import Problem, draw_problem
from omsurrogate.surrogate.loop.search import search
from omsurrogate.surrogate.model import Model
from omsurrogate.surrogate.uncertainty import CAUTION

PROBLEMS, SEEDS = 20, {"validation": 1000, "test": 1001}


def check(model: Model, problem: Problem, rows: np.ndarray) -> dict[str, object]:
    flows = []
    for row in rows:
        airfoil, flow = case_of(row, problem.name)
        predicted = model.predict(airfoil, flow.mach, flow.alpha, flow.reynolds)
        try:
            solved = SU2().solve(airfoil, flow)
            cl, cd = solved.cl, solved.cd
        except SolveError:
            cl = cd = np.inf
        flows.append(
            [predicted.cl, cl, predicted.cd / COUNT, cd / COUNT, predicted.cd_uncertainty / COUNT]
        )
    promised_cl, cl, promised, counts, doubt = np.transpose(flows)
    start = problem.rows(np.zeros(len(problem.basis)), [flow.alpha for flow in problem.flows])
    return {
        "sections": problem.name,
        "variables": len(problem.basis),
        "mach": [flow.mach for flow in problem.flows],
        "cl": problem.cl.tolist(),
        "predicted_start_counts": problem.weights @ model.in_numpy(start)[:, 1] / COUNT,
        "predicted_counts": problem.weights @ promised,
        "solved_counts": problem.weights @ counts,
        "cd_error_counts": np.abs(counts - promised).max(),
        "cl_error": np.abs(cl - promised_cl).max(),
        "covered": bool((np.abs(counts - promised) <= doubt).all()),
    }


def main(split: str, caution: float, model: Model) -> None:
    campaigns = {
        campaign.name: campaign for campaign in read_plan(DATA / "campaigns.toml").campaigns
    }
    sections = campaigns[f"rans-{split}"].space.sections
    space = replace(campaigns["rans-optima"].space, sections=sections)
    problems = (draw_problem(space, SEEDS[split], number, model) for number in count())
    searched = enumerate((problem, search(problem, model, caution=caution)) for problem in problems)
    found = list(islice(((n, *pair) for n, pair in searched if pair[1] is not None), PROBLEMS))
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
