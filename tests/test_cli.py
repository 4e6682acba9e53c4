import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from omsurrogate import Airfoil

POINT = "--mach 0.734 --reynolds 6.5e6"


def test_importing_the_package_and_its_commands_loads_no_torch():
    code = "import sys, omsurrogate.cli.app; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_info(cli):
    found = json.loads(cli("info rae2822 --json"))
    assert (found["thickness"], found["area"], found["te_gap"]) == pytest.approx(
        (0.1211, 0.0779, 0), abs=1e-4
    )


def test_a_prediction_is_labelled_as_one(cli):
    found = json.loads(cli(f"analyze rae2822 {POINT} --cl 0.6 --json"))
    assert found["cl"] == pytest.approx(0.6)
    assert found["verified"] is False
    assert 0 < found["cd_uncertainty"] < 0.1 * found["cd"]
    assert "not verified" in cli(f"analyze rae2822 {POINT} --alpha 1")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"analyze rae2822 {POINT}", "either cl or alpha"),
        ("analyze rae2822 --mach 0.7 --reynolds 6.5 --alpha 1", "such as 6.5e6"),
        ("analyze rae2822 --mach 0.97 --reynolds 6e6 --alpha 1", "--solver builtin"),
        ("info missing.dat", "not a file"),
    ],
)
def test_a_mistake_gets_one_plain_message(cli, line, message):
    (said,) = cli(line, fails=True).strip().splitlines()
    assert message in said


def test_an_unverified_optimum_says_so_everywhere_and_is_not_overwritten(cli, rae):
    Airfoil(rae.coords, "<script>Flügel").save("my wing.dat")
    line = f"optimize {POINT} --cl 0.7 --verify none --columns 6 --out run"
    assert "UNVERIFIED" in cli(line, "my wing.dat")
    result = json.loads(Path("run/result.json").read_text())
    assert result["verified"] is result["optimum"]["verified"] is False
    assert result["optimum"]["cd"] < result["baseline"]["cd"]
    assert "UNVERIFIED" in Airfoil.load("run/optimized.dat").name
    report = Path("run/report.html").read_text(encoding="utf-8")
    assert "UNVERIFIED" in report
    assert "&lt;script&gt;Flügel" in report
    assert "<script>" not in report

    assert "--overwrite" in cli(line, "naca0012", fails=True)
    assert json.loads(Path("run/result.json").read_text()) == result


def test_the_main_job_is_what_su2_and_a_cold_analysis_confirm(cli):
    """ADODG Case 2 on the coarse mesh. It is killed on the way, and goes on."""
    line = f"optimize rae2822 {POINT} --cl 0.824 --cm-min -0.092 --mesh coarse --max-solves 20"
    run = subprocess.Popen([sys.executable, "-m", "omsurrogate", *line.split(), "--out", "run"])
    while not list(Path().glob("run/solves/adjoint-*")):
        assert run.poll() is None
        time.sleep(0.1)
    run.kill()
    run.wait()
    stored = len(list(Path().glob("run/solves/*.safetensors")))
    result = json.loads(cli(line, "--out", "run", "--json", "--confirm", "su2"))
    assert result["reused"] == stored
    optimum = result["optimum"]
    assert result["verified"] is True
    assert result["flow_solves"] > 3
    assert result["adjoint_solves"] >= 1
    assert result["flow_solves"] + result["adjoint_solves"] <= 20
    assert result["baseline"]["cl"] == pytest.approx(0.824, abs=1e-4)
    assert optimum["cd"] < 0.75 * result["baseline"]["cd"]
    assert optimum["nose_radius"] >= result["baseline"]["nose_radius"]
    report = Path("run/report.html").read_text(encoding="utf-8")
    assert report.count("<img") == 7
    assert "fully turbulent" in report
    assert result["recipe"] == "builtin-rans-coarse-v1"
    assert result["confirmation"]["recipe"] == "su2-rans-coarse-v1"
    assert result["confirmation"]["cd"] == pytest.approx(optimum["cd"], abs=0.5e-4)
    assert "Solved cold by su2-rans-coarse-v1" in report
    assert 0 < result["baseline"]["cd_mesh_error"] < 40e-4
    assert optimum["cd_friction"] + optimum["cd_pressure"] == pytest.approx(optimum["cd"])
    assert all(row in report for row in ("Friction drag", "Mesh error in Cd", "Separation"))

    line = f"analyze run/optimized.dat {POINT} --alpha {optimum['alpha']} --solver builtin"
    cold = json.loads(cli(line, "--mesh", "coarse", "--json"))
    assert cold["cd"] == pytest.approx(optimum["cd"], abs=0.01e-4)
    assert cold["cl"] == pytest.approx(0.824, abs=1e-3)
    assert cold["cm"] >= -0.092
    assert json.loads(cli("info run/optimized.dat --json"))["area"] >= result["baseline"]["area"]
