"""How the built-in solver runs: its linear algebra, threads, time limit, Ctrl-C and cache."""

import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

import omsurrogate
from omsurrogate import Builtin, Flow, SolveError
from omsurrogate.cfd.builtin.dissection import dissect
from omsurrogate.cfd.builtin.kernels import sparse
from omsurrogate.cfd.builtin.stencil import Layout, colouring
from omsurrogate.cfd.parallel import in_parallel

EULER, FLOW = Builtin("euler", "coarse"), Flow(0.7, 1, 1e7)


@given(
    st.builds(Layout, st.integers(3, 25), st.integers(7, 40), st.booleans()),
    st.sampled_from([(0, 1, 2), (3,)]),
    st.integers(1, 30),
)
def test_the_lu_inverts_a_matrix_on_any_grid(layout, rows, leaf):
    colours, size, random = colouring(layout, 1), len(rows), np.random.default_rng(0)
    blocks = random.uniform(-1, 1, (5, size, size, layout.size))
    blocks += 6 * size * np.eye(size)[::-1, :, None] * colours.groups[:, None, None]  # must pivot
    wanted = np.zeros((size, layout.size))
    layout.unpadded(wanted)[:] = random.normal(size=(size, layout.layers, layout.lines))
    values = np.zeros((5, layout.size), np.float32)
    values[list(rows)] = np.einsum("cuek,uck->ek", blocks, wanted[:, colours.columns])

    plan = dissect(layout, leaf)
    store = np.empty(size**2 * plan.stored, np.float32)
    sparse.factor(blocks.astype(np.float32), rows, False, plan, store)
    sparse.solve(values, rows, plan, store)
    assert layout.unpadded(values[list(rows)]) == pytest.approx(layout.unpadded(wanted), abs=1e-4)


def test_solves_side_by_side_are_those_made_alone(rae):
    jobs = [partial(EULER.solve, rae, Flow(0.7, alpha, 1e7)) for alpha in (0.0, 1.0, 2.0, 3.0)]
    solutions = in_parallel(jobs)
    assert [solution.cd for solution in solutions] == [job().cd for job in jobs]
    slopes = [partial(EULER.gradient, solutions[0], of) for of in ("cl", "cd", "cm")]
    assert [found.mach for found in in_parallel(slopes)] == [slope().mach for slope in slopes]


def test_the_users_thread_limits_and_autograd_mode_are_kept(rae):
    with threadpool_limits(2), torch.no_grad():
        before = threadpool_info()
        assert EULER.gradient(EULER.solve(rae, FLOW), "cl").alpha > 0.1
        assert EULER.solve_at_lift(rae, FLOW, 0.5).cl == pytest.approx(0.5, abs=1e-4)
        assert (threadpool_info(), torch.is_grad_enabled()) == (before, False)


def test_the_time_limit_ends_a_flow_and_an_adjoint(rae):
    hasty = Builtin("euler", "coarse", timeout=0)
    for call in (
        partial(hasty.solve, rae, FLOW),
        partial(hasty.gradient, EULER.solve(rae, FLOW), "cd"),
    ):
        with pytest.raises(SolveError, match="time limit") as caught:
            call()
        assert caught.value.reason == "timeout"


def test_ctrl_c_ends_solves_that_would_never_end():
    code = """
import pathlib, signal
from omsurrogate import Airfoil, Builtin, Flow
from omsurrogate.cfd.builtin import levels
from omsurrogate.cfd.parallel import in_parallel
signal.signal(signal.SIGINT, signal.default_int_handler)
solve = lambda: Builtin("euler", "coarse").solve(Airfoil.load("rae2822"), Flow(0.7, 1, 1e7))
solve()
levels.FINAL = levels.FINAL._replace(norm=0, most_steps=10**9)
in_parallel([lambda: pathlib.Path("started").touch() or solve()] * 8)
"""
    run = subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, text=True)
    try:
        while not Path("started").exists():
            assert run.poll() is None
            time.sleep(0.05)
        time.sleep(0.3)
        run.send_signal(signal.SIGINT)
        assert run.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")
    finally:
        run.kill()


def test_kernels_compile_once_outside_the_package_and_nothing_needs_posix():
    shutil.copytree(omsurrogate.__path__[0], "site/omsurrogate", ignore=lambda *_: ["__pycache__"])
    installed = set(Path("site").rglob("*"))
    code = """
import os, signal
from omsurrogate import Airfoil, Builtin, Flow
from omsurrogate.cfd.parallel import in_parallel
del os.killpg, os.wait4, os.sched_getaffinity, os.fork, signal.SIGKILL, signal.SIGHUP
solve = lambda: Builtin("euler", "coarse").solve(Airfoil.load("naca0012"), Flow(0.5, 1, 1e7))
print(in_parallel([solve, solve])[0].cl)
"""
    settings = {"PYTHONPATH": "site", "XDG_CACHE_HOME": str(Path.cwd()), "NUMBA_CACHE_DIR": ""}
    first, second = (
        subprocess.run(
            [sys.executable, "-B", "-c", code],
            env=os.environ | settings,
            capture_output=True,
            text=True,
            check=True,
        )
        for _ in range(2)
    )
    assert (first.stderr.count("Compiling"), second.stderr) == (1, "")
    assert float(first.stdout) == float(second.stdout) == pytest.approx(0.14, abs=0.01)
    assert set(Path("site").rglob("*")) == installed
