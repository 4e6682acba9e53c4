"""Plots, fields and reports, and what becomes of them when things go wrong."""

import json
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from fakes import SkewedSolver

from omsurrogate import Airfoil, load_model
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.cfd.wall import sonic_cp
from omsurrogate.errors import InputError
from omsurrogate.optimization.drag.minimize import minimize_verified
from omsurrogate.optimization.drag.problem import Cage, DragProblem, OperatingPoint
from omsurrogate.report.drag import page_of
from omsurrogate.storage import sole_use

POINT = "--mach 0.73 --reynolds 6.5e6"
QUICK = f"optimize {POINT} --cl 0.6 --verify none --columns 5"


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_a_solved_flow_is_plotted_and_kept_in_an_awkward_folder(command, rae, monkeypatch):
    folder = Path("Flügel 翼 $HOME; 'x'").absolute()
    folder.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    Airfoil(rae.coords, "翼<b>$\\frac{\nAOA= 9$ [red]").save(folder / "a b.dat")
    files = [folder / name for name in ("a b.dat", "cp.SVG", "flow.vtk")]
    line = f"analyze {POINT} --alpha 2.79 --solver su2 --mesh coarse --json"
    found = json.loads(command(line, files[0], "--plot", files[1], "--vtk", files[2]))
    assert found["cl"] == pytest.approx(0.8, abs=0.01)
    drawn = files[1].read_text(encoding="utf-8")
    assert all(label in drawn for label in ("RANS", "surrogate, unverified", "sonic, Cp -0.66"))

    lines, nodes = files[2].read_text().splitlines(), 161 * 49
    assert lines[4:6] == ["DIMENSIONS 161 49 1", f"POINTS {nodes} double"]
    mach, cp = (
        np.loadtxt(lines[lines.index(f"SCALARS {name} double") + 2 :][:nodes]).reshape(49, 161)
        for name in ("Mach", "Cp")
    )
    assert (mach[0], mach[-1]) == (pytest.approx(0, abs=1e-6), pytest.approx(0.73, abs=1e-3))
    ahead_of_shock = np.s_[20:, 55:70]
    nearest = np.abs(mach[ahead_of_shock] - 1).argmin()
    assert cp[ahead_of_shock].flat[nearest] == pytest.approx(sonic_cp(0.73), abs=0.03)


@pytest.mark.parametrize(
    ("more", "message"),
    [("--plot mine.png", "exists"), ("--plot cp.txt", "must end in"), ("--vtk a.vtk", "--solver")],
)
def test_analyze_overwrites_nothing(command, more, message):
    Path("mine.png").write_text("mine")
    with pytest.raises(InputError, match=message):
        command(f"analyze rae2822 {POINT} --alpha 1 {more}")
    assert contents(".") == {"mine.png": b"mine"}


def test_a_full_disk_leaves_the_earlier_results_whole(command):
    command(QUICK, "rae2822", "--out", "run")
    Path("run/notes.txt").write_text("mine")
    before = contents("run")
    line = [sys.executable, "-B", "-m", "omsurrogate", *QUICK.split(), "naca2412", "--out", "run"]
    room = len(before["report.html"]) // 2  # enough for each of the other files
    done = subprocess.run(
        [*line, "--overwrite"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    (said,) = done.stderr.strip().splitlines()
    assert done.returncode != 0
    assert "report.html" in said
    assert "Make room" in said
    assert contents("run") == before


def test_a_second_run_in_one_folder_is_refused(command):
    with sole_use(Path("run")), pytest.raises(InputError, match="Another run"):
        command(QUICK, "rae2822", "--out", "run")
    assert set(contents("run")) <= {".lock"}


def test_the_report_lists_failed_solves_and_keeps_a_name_as_text(rae):
    airfoil = Airfoil(rae.coords, "<img src=x>\n{{ 7 * 7 }}")
    point = OperatingPoint(0.7, alpha=2, altitude="30000 ft", chord=2)
    ledger = Ledger(SkewedSolver(fails=lambda number: number == 2, adjoints=False))
    problem = DragProblem(airfoil, (point,), cage=Cage(5))
    page = page_of(minimize_verified(problem, load_model(), ledger, max_solves=8)).render()
    assert "&lt;img src=x&gt;\n{{ 7 * 7 }}" in page
    assert "Flow at Mach 0.7, alpha 2.000, diverged" in page
    assert "Adjoint at Mach 0.7, alpha 2.000, stalled" in page
    assert "altitude 30000 ft" in page
    assert page.count(' src="') == page.count(' src="data:') == 3
