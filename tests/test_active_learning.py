import json
from contextlib import suppress
from pathlib import Path

import numpy as np

from omsurrogate import load_model
from omsurrogate.active_learning.problems import random_problem
from omsurrogate.analysis.point import Analysis
from omsurrogate.analysis.source import Source
from omsurrogate.data.sampling import Space, draw
from omsurrogate.data.store import read_cases
from omsurrogate.errors import OutsideDomainError
from omsurrogate.optimization.case.result import DesignResult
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
    problems, limits = [], set()
    for number in range(14):
        with suppress(OutsideDomainError):
            start, random = draw(space, "rans", 0, number), np.random.default_rng(number)
            problems.append(random_problem(*start, model, random))
    assert len({str(problem.cage) for problem, _ in problems}) > 4
    solved = [(*pair, *found) for pair in problems if (found := model_optimum(*pair, model, 0.0))]
    assert len(solved) >= 9
    for problem, baseline, airfoil, flows in solved:
        optimum = [Analysis.predicted(model, airfoil, flow) for flow in flows]
        result = DesignResult(problem, baseline, optimum, Source.of(model, None))
        for name, lower, value, upper in result.constraint_values():
            assert (lower or -9) - 1e-5 < value < (upper or 99) + 1e-5, name
            limits.add(name.split(",")[0])
    assert limits >= {"Cl", "Cm", "Clmax", "Separation", "Area", "Nose radius"}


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
