"""The model's error at its own optima, on random problems of unseen sections. A CPU minute.

python benchmarks/optima.py [--split test] [--caution 0] [--model FILE]

Each problem is solved on the model alone, with the caution of `optimize --verify none`. RANS then
solves each weighted flow of its optimum. A problem's error is the greatest over those flows, and is
infinite if one cannot be solved. Tune on the validation split only.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

import numpy as np
from common import DATA, in_parallel, record

from omsurrogate import Airfoil, Builtin, Flow, SolveError, load_model
from omsurrogate.active_learning.aims import problem_of
from omsurrogate.cfd.variables import COUNT
from omsurrogate.data.campaign import Campaign
from omsurrogate.data.plan import read_plan
from omsurrogate.errors import InputError
from omsurrogate.optimization.case.problem import DesignProblem
from omsurrogate.optimization.case.solve import model_optimum
from omsurrogate.surrogate.model import Model
from omsurrogate.surrogate.uncertainty import CAUTION

PROBLEMS, SEEDS = 30, {"validation": 1000, "test": 1001}


def check(
    model: Model, problem: DesignProblem, airfoil: Airfoil, optimum: list[Flow]
) -> dict[str, object]:
    flows = []
    for flow in (flow for flow, weight in zip(optimum, problem.weights, strict=True) if weight):
        predicted = model.predict(airfoil, flow.mach, flow.alpha, flow.reynolds)
        try:
            solved = Builtin().solve(airfoil, flow)
            cl, cd = solved.cl, solved.cd
        except SolveError:
            cl = cd = np.inf
        flows.append(
            [predicted.cl, cl, predicted.cd / COUNT, cd / COUNT, predicted.cd_uncertainty / COUNT]
        )
    weights = problem.weights[problem.weights > 0]
    promised_cl, cl, promised, counts, spread = np.transpose(flows)
    return {
        "sections": problem.airfoil.name,
        "variables": str(problem.cage),
        "mach": [flow.mach for flow in optimum],
        "cl": promised_cl.tolist(),
        "predicted_counts": weights @ promised,
        "solved_counts": weights @ counts,
        "cd_error_counts": np.abs(counts - promised).max(),
        "cl_error": np.abs(cl - promised_cl).max(),
        "covered": bool((np.abs(counts - promised) <= spread).all()),
    }


def optima(campaign: Campaign, model: Model, caution: float) -> Iterator[tuple]:
    """The number, the problem and the optimum of each random problem that has one."""
    for number in count():
        with suppress(InputError):
            problem, baseline = problem_of(campaign, number, model)
            if found := model_optimum(problem, baseline, model, caution):
                yield number, problem, *found


def main(split: str, caution: float, model: Model) -> None:
    campaigns = {
        campaign.name: campaign for campaign in read_plan(DATA / "campaigns.toml").campaigns
    }
    sections = campaigns[f"rans-{split}"].space.sections
    space = replace(campaigns["rans-optima"].space, sections=sections)
    campaign = replace(campaigns["rans-optima"], space=space, seed=SEEDS[split])
    found = list(islice(optima(campaign, model, caution), PROBLEMS))
    checks = in_parallel(lambda entry: check(model, *entry[1:]), found)

    def column(name: str) -> list[float]:
        return [one[name] for one in checks]

    results = {
        "problems_without_an_optimum": found[-1][0] + 1 - PROBLEMS,
        "cd_median_counts": np.median(column("cd_error_counts")),
        "cd_worst_counts": max(column("cd_error_counts")),
        "cl_median": np.median(column("cl_error")),
        "covered": sum(column("covered")),
        "mean_solved_counts": np.mean(column("solved_counts")),
        "problems": checks,
    }
    record(f"optima_{Path(model.name).stem}_{split}_caution_{caution:g}", results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument(
        "--caution", type=float, default=CAUTION, help="Uncertainties added to the drag."
    )
    parser.add_argument("--model", type=load_model, default="default")
    main(**vars(parser.parse_args()))
