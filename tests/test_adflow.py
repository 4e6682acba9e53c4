"""Real ADflow on the coarse mesh, where this Python or $ADFLOW_PYTHON has it; and its faults."""

import json
import os
import runpy
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import h5py
import numpy as np
import pytest

from omsurrogate import SU2, ADflow, Airfoil, Flow, SolveError
from omsurrogate.cfd.adflow import recipe
from omsurrogate.cfd.field import Field
from omsurrogate.cfd.variables import CP_X
from omsurrogate.errors import SolverMissingError
from omsurrogate.geometry.ffd import FFD

EULER, RANS = ADflow("euler", "coarse"), ADflow("rans", "coarse")
PYTHON = os.environ.get("ADFLOW_PYTHON", shlex.quote(sys.executable))
FLOW = Flow(0.7, 1.5, 6e6)


@cache
def has_adflow():
    command = [*shlex.split(PYTHON), "-c", "import adflow"]
    return subprocess.run(command, capture_output=True).returncode == 0


@pytest.fixture
def real():
    if not has_adflow():
        pytest.skip("ADflow is not built here; set ADFLOW_PYTHON to a Python that has it")


def test_euler_agrees_with_su2_and_follows_a_slight_turn(real, rae):
    ours, theirs = (solver.solve(rae, FLOW) for solver in (EULER, SU2("euler", "coarse")))
    assert (ours.cl, ours.cm) == pytest.approx((theirs.cl, theirs.cm), rel=0.04)
    assert np.median(np.abs(ours.cp - theirs.cp)) < 0.02
    speeds = [Field.of(solution).scalars["Mach"] for solution in (ours, theirs)]
    assert np.median(np.abs(speeds[0] - speeds[1])) < 0.01
    assert EULER.solve(rae, replace(FLOW, alpha=1.501), ours).cl > ours.cl + 1e-4


def test_rans_pressures_add_up_and_an_adjoint_matches_differences_on_a_blunt_section(real):
    airfoil, flow, weights = Airfoil.load("naca2412"), Flow(0.6, 2, 6e6), (0.01, 1.0, 0.1)
    base = RANS.solve(airfoil, flow)
    x, cp = (CP_X[1:] + CP_X[:-1]) / 2, (base.cp[1:] + base.cp[:-1]) / 2
    assert cp @ np.diff(CP_X) == pytest.approx(base.cl, abs=0.005)
    assert (cp * (0.25 - x)) @ np.diff(CP_X) == pytest.approx(base.cm, abs=0.003)

    gradient = RANS.gradient(base, weights)
    bump = FFD.around(airfoil.coords).deform(np.eye(14)[9] + np.eye(14)[13]) - airfoil.coords
    for wrt, step in (("coords", 1e-3), ("mach", 5e-3), ("alpha", 0.1), ("reynolds", 4e5)):
        ahead, behind = (
            RANS.solve(Airfoil(airfoil.coords + h * bump), flow)
            if wrt == "coords"
            else RANS.solve(airfoil, replace(flow, **{wrt: getattr(flow, wrt) + h}))
            for h in (step, -step)
        )
        change = np.dot(weights, [ahead.cl - behind.cl, ahead.cd - behind.cd, ahead.cm - behind.cm])
        slope = np.sum(getattr(gradient, wrt) * (bump if wrt == "coords" else 1))
        assert 2 * step * slope == pytest.approx(change, rel=0.02), wrt


def test_a_flow_close_to_a_shock_free_design_converges(real, rae):
    """An optimum of ADODG Case 2, where coupling the turbulence too soon stalls."""
    bottom = [1545, 886, -3035, 1301, 3019, -7554, 5347, -5456, 578, 0]
    top = [-1616, -1005, -784, -872, -720, -339, 1914, -594, 1696, 0]
    airfoil = Airfoil(FFD.around(rae.coords, 10).deform(1e-5 * np.array(bottom + top)))
    solution = RANS.solve(airfoil, Flow(0.734, 2.89, 6.5e6))
    assert (solution.cl, solution.cd) == pytest.approx((0.8309, 0.01120), rel=2e-3)


def test_two_ranks_give_what_one_does(real, rae):
    if shutil.which("mpirun") is None:
        pytest.skip("there is no mpirun")
    parallel = replace(EULER, python=f"mpirun -n 2 --oversubscribe --allow-run-as-root {PYTHON}")
    one, two = EULER.solve(rae, FLOW), parallel.solve(rae, FLOW)
    assert two.cp == pytest.approx(one.cp, abs=1e-4)
    alone, shared = (solver.gradient(one, "cd").coords for solver in (EULER, parallel))
    assert shared == pytest.approx(alone, abs=1e-3 * np.abs(alone).max())


@pytest.mark.parametrize("own", ["", "mpirun -n 2 --oversubscribe --allow-run-as-root"])
def test_it_solves_inside_an_mpi_job(real, own):
    if shutil.which("mpirun") is None:
        pytest.skip("there is no mpirun")
    code = (
        "from omsurrogate import *; solver = ADflow('euler', 'coarse');"
        "print(solver.solve(Airfoil.load('naca0012'), Flow(0.5, 2, 6e6)).cl)"
    )
    ranks = ["mpirun", "-n", "2", "--oversubscribe", "--bind-to", "none", "--allow-run-as-root"]
    environment = os.environ | {"ADFLOW_PYTHON": f"{own} {PYTHON}"}
    done = subprocess.run(
        [*ranks, sys.executable, "-c", code], capture_output=True, env=environment
    )
    assert done.returncode == 0, done.stderr
    assert list(map(float, done.stdout.split())) == pytest.approx([0.285, 0.285], abs=0.01)


def test_an_unconverged_flow_or_adjoint_is_a_failure(real, rae, monkeypatch):
    solution, options = EULER.solve(rae, FLOW), recipe.options("euler")
    monkeypatch.setattr(recipe, "options", lambda _: options | {"nCycles": 9, "adjointMaxIter": 2})
    for attempt in (lambda: EULER.solve(rae, FLOW), lambda: EULER.gradient(solution, "cl")):
        with pytest.raises(SolveError) as caught:
            attempt()
        assert caught.value.reason == "stalled"
        assert caught.value.cpu_seconds > 0


@pytest.mark.parametrize("launcher", ["", "mpirun -n 2 --oversubscribe --allow-run-as-root"])
def test_a_killed_run_leaves_neither_adflow_nor_its_folder(real, tmp_path, launcher):
    def workers():
        folders = []
        for link in Path("/proc").glob("[0-9]*/cwd"):
            with suppress(OSError):  # the link names a folder even after that is removed
                folders.append(str(link.readlink()))
        return [folder for folder in folders if folder.startswith(f"{tmp_path}/omsur")]

    code = "from omsurrogate import *; ADflow().solve(Airfoil.load('rae2822'), Flow(0.73, 2, 6e6))"
    own = {"TMPDIR": str(tmp_path), "ADFLOW_PYTHON": f"{launcher} {PYTHON}"}
    run = subprocess.Popen([sys.executable, "-c", code], env=os.environ | own)
    while len(workers()) < (3 if launcher else 1):
        assert run.poll() is None
        time.sleep(0.1)
    run.kill()
    run.wait()
    for _ in range(200):  # a third of the time that the solve would take
        if not workers() and not list(tmp_path.glob("omsurrogate-*")):
            return
        time.sleep(0.1)
    pytest.fail("ADflow is still running, or its folder is left")


def test_the_command(real, command):
    line = "analyze naca0012 --mach 0.5 --reynolds 6e6 --alpha 0 --solver adflow --mesh coarse"
    shown = json.loads(command(line, "--json", "--vtk", "flow.vtk"))
    assert shown["verified"]
    assert (shown["cl"], shown["cd"]) == pytest.approx((0, 0.009), abs=0.003)
    assert Path("flow.vtk").stat().st_size > 0


def test_the_example(real):
    prob = runpy.run_path(Path(__file__).parents[1] / "examples" / "adflow_checks.py")["prob"]
    assert prob.driver.result.success
    assert prob.driver.outcome.recipe == RANS.recipe
    assert prob["cl"] == pytest.approx(0.6, abs=3e-4)


def test_the_mesh_file_is_right_handed_and_closed(rae):
    RANS.write_mesh(rae, 6e6, "mesh.cgns")
    with h5py.File("mesh.cgns") as file:
        zone = file["Base/airfoil"]
        nodes = np.stack([zone[f"GridCoordinates/Coordinate{a}/ data"] for a in "XYZ"], axis=-1)
        assert zone[" data"][0].tolist() == [161, 2, 49] == list(nodes.shape[2::-1])
        assert zone["ZoneBC/wall/PointRange/ data"][:].tolist() == [[1, 1, 1], [161, 2, 1]]
    assert np.array_equal(nodes[:, :, 0], nodes[:, :, -1])
    edges = [np.diff(nodes, axis=axis)[:48, :1, :160] for axis in (2, 1, 0)]
    assert (np.linalg.det(np.stack(edges, axis=-1))[1:] > 0).all()


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("exit 3", "crashed"),
        ("echo cut > result.npz", "crashed"),
        ("kill -9 $$", "killed"),
        ("sleep 600", "timeout"),
        ("save converged=False diverged=False", "stalled"),
        ("save converged=True diverged=True", "diverged"),
        ("save converged=True diverged=False forces=numpy.nan", "diverged"),
    ],
)
def test_a_broken_solve_is_a_failure_with_its_reason_and_log(rae, script, reason):
    if script.startswith("save"):
        values = ", ".join(script.split()[1:])
        script = f"'{sys.executable}' -c \"import numpy; numpy.savez('result.npz', {values})\""
    Path("my python").write_text(f"#!/bin/sh\necho starting\n{script}\n")
    Path("my python").chmod(0o755)
    solver = replace(EULER, python="'./my python'", timeout=1 if reason == "timeout" else 60)
    with pytest.raises(SolveError) as caught:
        solver.solve(rae, FLOW)
    assert caught.value.reason == reason
    assert "starting" in caught.value.log


def test_without_adflow_the_message_says_how_to_get_it(cli, rae, monkeypatch):
    Path("adflow.py").write_text("raise ImportError('it is not here')")
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()), prepend=os.pathsep)
    monkeypatch.delenv("ADFLOW_PYTHON", raising=False)
    line = "optimize rae2822 --mach 0.7 --reynolds 6e6 --cl 0.5 --verify adflow --out run"
    (said,) = cli(line, fails=True).strip().splitlines()
    assert "it is not here" in said
    assert "mdolab/adflow" in said
    with pytest.raises(SolverMissingError, match="ADFLOW_PYTHON"):
        replace(EULER, python="./nothing").solve(rae, FLOW)
