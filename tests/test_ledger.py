import json
import os
import pickle
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from fakes import SkewedSolver

from omsurrogate import SU2, Airfoil, Builtin, Flow, Solution, SolveError, trim
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.cfd.recipe import Recipe
from omsurrogate.data.runs import read_runs
from omsurrogate.errors import Failure, InputError

FLOW = Flow(0.7, 1, 6e6)


def test_stored_solves_are_keyed_by_shape_flow_and_recipe(rae):
    first = Ledger(SkewedSolver(), folder=Path("solves"))
    solution = first.solve(rae, FLOW)
    gradient = first.gradient(solution, "cd")

    solver = SkewedSolver()
    again = Ledger(solver, folder=Path("solves"))
    stored = again.solve(rae, Flow(0.7, 1.0, 6_000_000))
    assert (stored.cd, stored.cp.tolist()) == (solution.cd, solution.cp.tolist())
    assert np.array_equal(again.gradient(stored, (0, 1, 0)).coords, gradient.coords)
    assert (solver.attempts, solver.differentiated, again.reused, again.cpu_seconds) == (
        0,
        [],
        2,
        2,
    )
    again.solve(rae, Flow(0.7, 1.001, 6e6))
    solver.recipe = "other"
    Ledger(solver, folder=Path("solves")).solve(rae, FLOW)
    assert solver.attempts == 2


def test_a_stored_flow_and_its_adjoint_serve_a_request_that_differs_by_rounding(rae):
    def cost(airfoil, flow):
        ledger = Ledger(SkewedSolver(), folder="solves")
        ledger.gradient(ledger.solve(airfoil, flow), "cd")
        return ledger.solves_run

    assert cost(rae, FLOW) == 2
    assert cost(Airfoil(rae.coords * (1 + 1e-12)), Flow(0.7, 1 + 1e-11, 6e6)) == 0
    assert cost(rae, Flow(0.7, 1 + 1e-7, 6e6)) == cost(Airfoil(rae.coords + 1e-8), FLOW) == 2


def test_a_flow_that_diverged_is_not_tried_again_but_a_killed_one_is(rae):
    def killed(number):
        raise SolveError("killed", "as the test asked")

    solvers = [SkewedSolver(fails) for fails in (killed, lambda number: True, lambda number: False)]
    for solver, reason in zip(solvers, ("killed", "diverged", "diverged"), strict=True):
        with pytest.raises(SolveError, match=reason):
            Ledger(solver, folder=Path("solves")).solve(rae, FLOW)
    assert [solver.attempts for solver in solvers] == [1, 1, 0]
    assert read_runs(Path()) == []


def test_stored_solves_are_cases_and_a_damaged_one_is_named(rae):
    solution = Ledger(SkewedSolver(), folder=Path("run/solves")).solve(rae, FLOW)
    (case,) = read_runs(Path())
    assert (case.cd, case.recipe, case.y.tolist()) == (
        solution.cd,
        "skewed",
        rae.coords[:, 1].tolist(),
    )
    (path,) = Path("run/solves").iterdir()
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(InputError, match=f"{path.name} is damaged"):
        Ledger(SkewedSolver(), folder=Path("run/solves")).solve(rae, FLOW)
    safetensors.numpy.save_file({}, path, {"omsurrogate.solve_format": "99"})
    with pytest.raises(InputError, match="Upgrade omsurrogate"):
        read_runs(Path())


def test_ctrl_c_ends_programs_that_run_side_by_side():
    code = """
import pathlib, signal
from omsurrogate.cfd.parallel import in_parallel
from omsurrogate.cfd.process import run_program
signal.signal(signal.SIGINT, signal.default_int_handler)
command = ["/bin/sh", "-c", "touch $$.pid; exec sleep 600"]
in_parallel([lambda: run_program(command, pathlib.Path(), {"PATH": "/usr/bin:/bin"}, 600)] * 64)
"""
    run = subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.DEVNULL)
    while not list(Path().glob("*.pid")):
        assert run.poll() is None
        time.sleep(0.05)
    time.sleep(0.3)
    run.send_signal(signal.SIGINT)
    assert run.wait(timeout=60) != 0
    for path in Path().glob("*.pid"):
        with pytest.raises(ProcessLookupError):
            os.kill(int(path.stem), 0)


def test_a_solve_of_format_1_is_reused_and_gains_its_friction():
    airfoil, flow = Airfoil.load("naca0012"), Flow(0.5, 2.0, 6e6)
    stored = Path(__file__).parent / "solves_of_format_1"
    ledger = Ledger(SU2(mesh="coarse"), folder=stored)
    old, new = ledger.solve(airfoil, flow), Builtin(mesh="coarse").solve(airfoil, flow)
    assert ledger.reused == 1
    assert old.cd_friction == pytest.approx(new.cd_friction, abs=2e-6)
    assert read_runs(stored)[0].cf == pytest.approx(new.cf, abs=1e-5)


def test_a_target_lift_is_solved_once_and_an_adjoint_has_one_form(rae):
    ledger = Ledger(Builtin("euler", "coarse"))
    first, again = (trim(ledger, rae, Flow(0.5, 0, 6e6), cl=0.5) for _ in range(2))
    forms = "cd", (0, 1, 0), {"cd": 1}, {"cl": 0, "cd": 1.0}
    assert len({id(ledger.gradient(first, of)) for of in forms}) == 1
    assert (again is first, ledger.flow_solves, ledger.adjoint_solves) == (True, 1, 1)
    for of, message in (("lift", "no adjoint of 'lift'"), ((1, 2), "three"), ({"cd": 0}, "zero")):
        with pytest.raises(InputError, match=message):
            ledger.gradient(first, of)


def test_a_solver_that_breaks_the_contract_is_named(rae):
    with pytest.raises(InputError, match="no `physics`"):
        Ledger("builtin")
    with pytest.raises(InputError, match=r"`cp` must be 129 values"):
        Solution(rae, FLOW, 0.5, 0.01, 0.0, np.zeros(100))
    with pytest.raises(SolveError, match="cd is not finite"):
        Solution(rae, FLOW, 0.5, np.nan, 0.0, np.zeros(129))


def test_a_failure_of_any_name_is_stored_and_shown(rae):
    def unlicensed(number):
        raise SolveError("no licence", "as the test asked")

    for solver in (SkewedSolver(unlicensed), SkewedSolver()):
        with pytest.raises(SolveError, match=r"failed \(no licence\)") as caught:
            Ledger(solver, folder="solves").solve(rae, FLOW)
        assert caught.value.reason == "no licence"
    stalled = pickle.loads(pickle.dumps(SolveError("stalled", "")))
    assert (stalled.reason, stalled.reason.words) == (Failure.NOT_CONVERGED, "not converged")


@pytest.mark.parametrize("name", ["table-su2-v2", "mine-rans-fine", "-v1", "a-rans-fine-v01", ""])
def test_a_recipe_is_its_name_and_knows_its_parts(name):
    ours, su2 = Builtin(mesh="fine").recipe, pickle.loads(pickle.dumps(SU2().recipe))
    assert (ours, json.dumps(su2)) == ("builtin-rans-fine-v1", '"su2-rans-standard-v1"')
    assert vars(Recipe(str(ours))) == {
        "program": "builtin",
        "physics": "rans",
        "mesh": "fine",
        "version": 1,
    }
    assert ours.equations == su2.equations
    assert ours.discretization != su2.discretization == Builtin().recipe.discretization
    assert (Recipe(name), Recipe(name).mesh, Recipe(name).is_turbulent) == (name, None, False)


def test_a_target_lift_and_an_adjoint_of_separation_are_stored(rae):
    def work():
        ledger = Ledger(Builtin(mesh="coarse"), folder="solves")
        solution = trim(ledger, rae, Flow(0.5, 0, 6e6), cl=0.9)
        slope = ledger.gradient(solution, "separation").alpha
        return (solution.flow, solution.cf.tolist(), slope), (ledger.flow_solves, ledger.reused)

    (first, cost), (again, stored_cost) = work(), work()
    assert (first, cost, stored_cost) == (again, (1, 0), (1, 2))
    assert read_runs(Path("solves"))[0].alpha == first[0].alpha
