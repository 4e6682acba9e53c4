"""The installed suite. A stand-in solver serves for its logic, and the real one for its numbers."""

import json
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from fakes import SkewedSolver

from omsurrogate import Builtin, OmsurrogateError, load_model
from omsurrogate.benchmark import OutOfBudgetError, Task
from omsurrogate.benchmark.methods import METHODS
from omsurrogate.benchmark.problems import PROBLEMS, reference
from omsurrogate.benchmark.results import Results
from omsurrogate.benchmark.task import FEASIBLE, FIDELITIES, Setting
from omsurrogate.benchmark.trial import run_trial
from omsurrogate.errors import InputError

MINE = """
from omsurrogate.benchmark.problems import reference

def best(task):
    print("this is not the result")
    task.surrogate.values(task.start)
    task.coarse.values(task.start)
    return reference(task.name).x

def broken(task):
    return 1 / 0
"""


def setting_of(name, new_solver=lambda physics, mesh: SkewedSolver()):
    return Setting.of(name, load_model(), {k: new_solver(*kind) for k, kind in FIDELITIES.items()})


@pytest.fixture(scope="module")
def subsonic():
    return setting_of("subsonic")


@pytest.fixture
def stand_in(monkeypatch):
    monkeypatch.setattr("omsurrogate.cli.options.solver_named", lambda *_: SkewedSolver())
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.delitem(sys.modules, "own", raising=False)
    Path("own.py").write_text(MINE)


def test_the_list(command):
    listed = json.loads(command("benchmark --list --json"))
    assert len(listed["problems"]) >= 12 and "adodg2" in listed["problems"]
    assert "verified" in listed["methods"]
    assert "Discussion Group" in command("benchmark --list")


def test_a_users_method_is_metered_checked_and_shown_like_any_other(cli):
    Path("own.py").write_text(MINE)
    found = json.loads(cli("benchmark --problems subsonic --methods own:best --out out --json"))
    (row,) = found["results"]
    assert (row["method"], row["feasible"], row["solved"]) == ("own:best", True, True)
    assert row["gap"] == pytest.approx(0, abs=0.03)
    assert (row["flow_solves"], row["adjoint_solves"], row["predictions"]) == (1, 0, 1)
    assert 0 < row["cfd_seconds"] < row["seconds"]
    assert json.loads(Path("out/benchmark.json").read_text())["results"] == [row]
    assert "own:best" in Path("out/benchmark.txt").read_text()
    assert Path("out/benchmark.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["inverse", "range"])
def test_the_jacobian_takes_one_adjoint_for_each_response_and_is_right(name):
    task = Task(setting_of(name, lambda physics, mesh: Builtin(physics, "coarse")), budget=10)
    step = 1e-3 * np.cos(np.arange(len(task.start)))
    slopes = task.rans.jacobian(task.start) @ step
    assert task.meter.spent().adjoint_solves == {"inverse": 1, "range": 2}[name]
    change = (task.rans.values(task.start + step) - task.rans.values(task.start - step)) / 2
    assert slopes == pytest.approx(change, rel=0.02, abs=3e-5)


@pytest.mark.parametrize("name", PROBLEMS)
def test_each_reference_fits_its_problem(name):
    class Predicted(SkewedSolver):
        def solve(self, *args):
            return replace(super().solve(*args), separation=0.01)

    task = Task(setting_of(name, lambda physics, mesh: Predicted()), budget=1)
    x = np.array(reference(name).x)
    assert len(reference(name).multipliers) == len(task.names)
    assert x == pytest.approx(x.clip(task.x_lower, task.x_upper), abs=1e-6)
    of_shape = [not label.startswith(("point", "lift")) for label in task.names]
    assert np.abs(task.excess(task.surrogate.values(x))[of_shape]).max() < FEASIBLE


@pytest.mark.parametrize("name", ["slsqp", "ipopt", "verified", "surrogate"])
def test_each_method_comes_near_the_others(subsonic, name):
    if name == "ipopt" and not find_spec("pyoptsparse"):
        pytest.skip("needs pyOptSparse")
    trial = run_trial(subsonic, name, METHODS[name], 150)
    peer = run_trial(subsonic, "verified", METHODS["verified"], 150)
    assert trial.failure is None
    assert trial.result.is_feasible == (name != "surrogate")  # the stand-in's Cm is not the model's
    assert trial.result.objective == pytest.approx(peer.result.objective, abs=1e-4)
    assert trial.result.objective < subsonic.problem.figure(subsonic.baseline) - 1e-4


def test_ego_tries_designs_that_are_trimmed_and_of_allowed_shapes(subsonic, monkeypatch):
    pytest.importorskip("smt")
    monkeypatch.setattr("omsurrogate.benchmark.methods.smt_ego.SAMPLES", 5)
    monkeypatch.setattr("omsurrogate.benchmark.methods.smt_ego.STEPS", 1)
    trial = run_trial(subsonic, "ego", METHODS["ego"], 100)
    assert trial.result.is_feasible and trial.spent.adjoint_solves == 0
    assert len({design.objective for design in trial.history if design.is_feasible}) > 3


def test_the_budget_ends_a_method_with_its_best_design(subsonic):
    trial = run_trial(subsonic, "slsqp", METHODS["slsqp"], 9)
    assert trial.ended == "budget" and trial.result.is_feasible
    assert trial.spent.flow_solves + trial.spent.adjoint_solves == 9
    task = Task(subsonic, budget=1)
    task.rans.values(task.start)
    with pytest.raises(OutOfBudgetError):
        task.rans.jacobian(task.start)


@pytest.mark.parametrize(
    "returned, words",
    [
        (lambda task: None, "19 numbers"),
        (lambda task: task.start[1:], "19 numbers"),
        (lambda task: task.start * np.nan, "19 numbers"),
        (lambda task: task.x_upper + 1, "outside its bounds"),
        (lambda task: task.x_upper * np.repeat([1, -1, 0.5], [9, 9, 1]), "solve failed"),
    ],
)
def test_what_is_no_design_is_no_result(subsonic, returned, words):
    trial = run_trial(subsonic, "mine", returned, 10)
    assert (trial.ended, trial.result) == ("failed", None) and words in trial.failure


def test_drag_that_is_gained_by_missing_the_lift_is_charged(subsonic):
    honest, short = (
        run_trial(subsonic, "mine", lambda task, d=less: task.start - d * np.eye(19)[-1], 10)
        for less in (0, 0.5)
    )
    assert short.result.objective < honest.result.objective - 1e-4
    assert honest.result.is_feasible and not short.result.is_feasible
    assert short.gap(short.result) == pytest.approx(honest.gap(honest.result), abs=1)
    assert not Results("", "", 10, trials=[short]).rows()[0]["solved"]


def test_a_failure_loses_no_other_trial_and_a_run_can_be_resumed(stand_in, command):
    with pytest.raises(OmsurrogateError, match="1 of the trials failed"):
        command("benchmark --problems Subsonic --methods own.py:broken surrogate --out out")
    assert "ZeroDivisionError" in Path("out/benchmark.txt").read_text()
    first = Results.read(Path("out/benchmark.json"))
    with pytest.raises(InputError, match="already holds"):
        command("benchmark --problems subsonic --methods slsqp --out out")
    with pytest.raises(InputError, match="another budget"):
        command("benchmark --problems subsonic --methods slsqp --out out --resume --max-solves 5")
    sys.modules["own"].broken = sys.modules["own"].best
    command(
        "benchmark --problems subsonic --methods own.py:broken,surrogate,slsqp --out out --resume"
    )
    later = Results.read(Path("out/benchmark.json"))
    assert later.find("subsonic", "surrogate") == first.find("subsonic", "surrogate")
    assert len(later.trials) == 3 and all(row["clock_ratio"] > 0 for row in later.means())


@pytest.mark.parametrize(
    "line, words",
    [
        ("--problems adodg3 --out out", "no problem 'adodg3'"),
        ("--methods best --out out", "module:function"),
        ("--methods own:lost --out out", "cannot be loaded"),
        ("--methods own:reference.__name__ --out out", "not a function"),
        ("--methods verified", "Give --out"),
    ],
)
def test_mistakes_are_named_before_any_work(stand_in, command, line, words):
    with pytest.raises(InputError, match=words):
        command(f"benchmark {line}")
    assert not Path("out").exists()
