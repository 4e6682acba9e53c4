"""Plots, fields and reports, and what becomes of them when things go wrong."""

import json
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from fakes import SkewedSolver, use_in_commands

from omsurrogate import Airfoil, load_model
from omsurrogate.cfd.ledger import Ledger
from omsurrogate.cfd.wall import sonic_cp
from omsurrogate.errors import InputError, OmsurrogateError, OutsideDomainError
from omsurrogate.optimization.case.points import OperatingPoint
from omsurrogate.optimization.case.problem import DesignProblem
from omsurrogate.optimization.case.shapes import Cage
from omsurrogate.optimization.case.solve import solve_verified
from omsurrogate.report.case import page_of
from omsurrogate.storage import sole_use
from omsurrogate.surrogate.files import save_model

POINT = "--mach 0.73 --reynolds 6.5e6"
QUICK = f"optimize {POINT} --cl 0.6 --verify none --columns 5"


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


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


def test_an_infeasible_run_leaves_its_input_and_the_earlier_results(command, released, monkeypatch):
    command(QUICK, "rae2822", "--out", "run")
    before = contents("run")
    use_in_commands(SkewedSolver(), monkeypatch)
    line = f"optimize run/optimized.dat {POINT} --cl 0.6 --cm-min 0.5 --overwrite --out"
    with pytest.raises(OmsurrogateError, match=r"See run/infeasible/report\.html"):
        command(line, "run")
    assert contents("run") == before
    assert json.loads(contents("run/infeasible")["result.json"])["stopped"] == "infeasible"
    with pytest.raises(OmsurrogateError, match=r"See fresh/report\.html"):
        command(line, "fresh")
    assert set(contents("fresh")) - {".lock"} == {"result.json", "report.html"}


def test_an_input_or_a_file_that_nothing_replaces_is_kept_with_its_run(command):
    def results(folder):
        return {name: content for name, content in contents(folder).items() if name != ".lock"}

    line = f"{QUICK} --out run --overwrite"
    command(line, "naca2412")
    command(line, "rae2822")
    assert not list(Path("run").glob("earlier-*"))
    first = results("run")
    command(line, "run/optimized.dat")
    assert results("run/earlier-1") == first != results("run")
    Path("run/point1.vtk").write_text("the flow of the second run")
    second = results("run")
    command(line, "rae2822")
    assert results("run/earlier-2") == second
    assert "point1.vtk" not in results("run")


@pytest.mark.parametrize(
    "line", ["analyze --alpha 1 --plot wing.svg wing.svg", "polar --alpha 0,1 --out . polar.csv"]
)
def test_no_input_is_overwritten(command, rae, line):
    rae.save(line.split()[-1])
    before = contents(".")
    with pytest.raises(InputError, match="is an input"):
        command(f"{line} {POINT} --overwrite")
    assert contents(".") == before


@pytest.mark.parametrize(
    "line",
    [
        f"analyze {POINT} --alpha 1",
        f"polar {POINT} --alpha 0,1",
        f"{QUICK} --out run --overwrite",
    ],
)
def test_a_prediction_names_its_model_its_uncertainty_and_its_flow(command, line):
    model = load_model()
    model.trained_on["table-mine"] = 300
    save_model(model, Path("mine.safetensors"))
    shipped, own = command(line, "rae2822"), command(line, "rae2822", "--model", "mine.safetensors")
    assert "`default`" in shipped
    assert "fully turbulent" in shipped
    assert "within" in shipped or "Uncertainty of Cd, counts" in shipped
    assert "`mine.safetensors`" in own
    assert "turbulent" not in own
    found = json.loads(command(line, "rae2822", "--json"))
    assert (found["model"], found["transition"]) == ("default", "turbulent")


def test_an_unsure_model_promises_nothing_and_the_advice_fits_the_command(command):
    model = load_model()
    model.network.weights["uncertainty"] *= 50**2
    save_model(model, Path("unsure.safetensors"))
    with pytest.raises(OutsideDomainError, match=r"uncertainty of Cl.*--verify") as refusal:
        command(f"{QUICK} rae2822 --out run --model unsure.safetensors")
    assert "--solver" not in str(refusal.value)
    with pytest.raises(OutsideDomainError, match=r"uncertainty of Cl.*--solver"):
        command(f"analyze rae2822 {POINT} --alpha 1 --model unsure.safetensors")


def test_a_second_run_in_one_folder_is_refused(command):
    with sole_use(Path("run")), pytest.raises(InputError, match="Another run"):
        command(QUICK, "rae2822", "--out", "run")
    assert set(contents("run")) <= {".lock"}


def test_the_report_lists_failed_solves_and_keeps_a_name_as_text(rae):
    airfoil = Airfoil(rae.coords, "<img src=x>\n{{ 7 * 7 }}")
    point = OperatingPoint(0.7, alpha=2, altitude="30000 ft", chord=2)
    ledger = Ledger(SkewedSolver(fails=lambda number: number == 2, adjoints=False))
    problem = DesignProblem(airfoil, (point,), cage=Cage(5))
    page = page_of(solve_verified(problem, load_model(), ledger, max_solves=8)).render()
    assert "&lt;img src=x&gt;\n{{ 7 * 7 }}" in page
    assert "Flow at Mach 0.7, alpha 2.000, diverged" in page
    assert "Adjoint at Mach 0.7, alpha 2.000, not converged" in page
    assert "altitude 30000 ft" in page
    assert page.count(' src="') == page.count(' src="data:') == 4
