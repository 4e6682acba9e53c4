import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from fakes import SkewedSolver

from omsurrogate import Flow, SolveError
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.data.runs import read_runs
from omsurrogate.errors import InputError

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
