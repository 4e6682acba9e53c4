import json
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest

from omsurrogate import load_model
from omsurrogate.active_learning.problems import draw_problem
from omsurrogate.data.sampling import Space
from omsurrogate.data.store import read_cases
from omsurrogate.optimization.case.solve import model_optimum

PLAN = """
[sections]
train = ["rae2822", "naca0012"]
validation = ["naca2412"]

[[campaign]]
name = "probe"
split = "validation"
physics = "euler"
mesh = "coarse"
count = 3
seed = 1

[[campaign]]
name = "worst"
physics = "euler"
mesh = "coarse"
aim = "worst"
around = "probe"
per_round = 1
count = 1
seed = 2

[[campaign]]
name = "optima"
physics = "euler"
mesh = "coarse"
aim = "optima"
group = 2
per_round = 2
count = 4
seed = 3

[[campaign]]
name = "viscous"
mesh = "coarse"
aim = "optima"
per_round = 1
count = 1
seed = 3
"""


def test_random_problems_vary_and_their_optima_meet_the_constraints():
    model, space = load_model(), Space(("rae2822", "sc20712"), cl=(0.3, 0.8))
    problems = [draw_problem(space, 0, number, model) for number in range(12)]
    assert len({str(problem.cage) for problem, _ in problems}) > 4
    assert len({len(problem.points) for problem, _ in problems}) > 1
    solved = [(*pair, *found) for pair in problems if (found := model_optimum(*pair, model, 0.0))]
    assert len(solved) >= 9
    for problem, baseline, airfoil, flows in solved:
        mach, _, reynolds = np.array([astuple(flow) for flow in flows]).T
        before = model.predict(
            problem.airfoil, mach, [one.flow.alpha for one in baseline], reynolds
        )
        after = model.predict(airfoil, mach, [flow.alpha for flow in flows], reynolds)
        least_cm = [point.cm_min or -1 for point in problem.points]
        assert after.cl == pytest.approx([point.cl for point in problem.points], abs=1e-5)
        assert (after.cm > np.subtract(least_cm, 1e-5)).all()
        assert all(bound.value(airfoil.section) > 0.999 * bound.lower for bound in problem.bounds)
        if (before.cm >= least_cm).all():
            assert problem.weights @ after.cd < problem.weights @ before.cd


def test_generate_aims_at_optima_and_at_the_worst_cases_with_real_solves(cli):
    Path("plan.toml").write_text(PLAN)
    tallies = json.loads(cli("generate plan.toml --json"))
    assert [sum(tally.values()) for tally in tallies.values()] == [3, 1, 4, 1]
    probe, (worst,), optima, (viscous,) = (read_cases(Path(name)) for name in tallies)

    assert min(np.abs(case.y - worst.y).max() for case in probe) < 0.003
    assert worst.split == "train"
    exact, beside, next_round, _ = optima
    assert (exact.name, exact.mach) == (viscous.name, viscous.mach)
    assert 0 < np.abs(exact.y - viscous.y).max() < 0.02  # the boundary layer's displacement
    assert beside.name == exact.name
    assert next_round.reynolds != exact.reynolds

    stored = {path: path.read_bytes() for path in Path().glob("*/*.parquet")}
    assert json.loads(cli("generate plan.toml --json")) == tallies
    assert {path: path.read_bytes() for path in Path().glob("*/*.parquet")} == stored


def test_a_mistake_in_the_training_table_is_named_before_any_solve(cli):
    Path("plan.toml").write_text(PLAN + "[training.adapter]\nstep = 5")
    assert "Did you mean `steps`" in cli("generate plan.toml", fails=True)
    assert not list(Path().glob("*/*.parquet"))
