"""Scripts that stand in for a broken SU2, and the real one when it is interrupted."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from omsurrogate import SU2, Flow, SolveError
from omsurrogate.cfd.su2 import install
from omsurrogate.errors import SolverMissingError

FLOW = Flow(0.7, 1, 6e6)


@pytest.fixture
def pretend_su2(tmp_path, monkeypatch):
    def write(script):
        program = tmp_path / "my bin" / "SU2_CFD"
        program.parent.mkdir()
        program.write_text(f"#!/bin/sh\necho starting\n{script}\n")
        program.chmod(0o755)
        monkeypatch.setenv("SU2_RUN", str(program.parent))

    return write


def history(row):
    """A script that writes 20 equal iterations."""
    return f"(echo 'Inner_Iter,rms[Rho],CL,CD,CMz'; yes {row} | head -20) > history.csv"


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("exit 3", "crashed"),
        ("exit 0", "crashed"),
        ("kill -SEGV $$", "crashed"),
        ("kill -9 $$", "killed"),
        ("sleep 600", "timeout"),
        ("echo 'SU2 has diverged (NaN detected).'; exit 1", "diverged"),
        (history("1,-9,nan,0.01,0"), "diverged"),
        (history("1,-4,0.5,0.01,0"), "stalled"),
        (history("1,-9,0.5,0.01,0") + "; echo cut > flow.dat", "crashed"),
    ],
)
def test_a_broken_solve_is_a_failure_with_its_reason_and_log(rae, pretend_su2, script, reason):
    pretend_su2(script)
    with pytest.raises(SolveError) as caught:
        SU2("euler", "coarse", timeout=3).solve(rae, FLOW)
    assert caught.value.reason == reason
    assert "starting" in caught.value.log


@pytest.mark.parametrize("script", ["exit 3", history("1,-9,nan,0.01,0")])
def test_a_command_ends_in_one_message_and_writes_no_result(cli, pretend_su2, script, monkeypatch):
    pretend_su2(script)
    monkeypatch.setenv("TMPDIR", str(Path.cwd()))
    line = "optimize rae2822 --mach 0.7 --reynolds 6e6 --cl 0.5 --mesh coarse --out run"
    (said,) = cli(line, fails=True).strip().splitlines()
    (log,) = Path.cwd().glob("omsurrogate-*.log")
    assert said.endswith(f"log is in {log}.")
    assert not list(Path("run").glob("[a-z]*.*"))


def test_real_su2_ended_politely_gives_no_result(rae, pretend_su2):
    real = install.find_program("SU2_CFD")
    wait_for_steps = (
        "until [ -f history.csv ] && [ $(wc -l < history.csv) -gt 3 ]; do sleep 0.1; done"
    )
    pretend_su2(f"({wait_for_steps}; kill -TERM $$) &\nexec '{real}' $1")
    with pytest.raises(SolveError) as caught:
        SU2().solve(rae, FLOW)
    assert caught.value.reason == "killed"


def test_su2_does_not_outlive_a_killed_run(tmp_path, pretend_su2):
    real, note = install.find_program("SU2_CFD"), tmp_path / "su2.txt"
    pretend_su2(f"echo $$ $PWD > '{note}'\nexec '{real}' $1")
    code = "from omsurrogate import *; SU2().solve(Airfoil.load('rae2822'), Flow(0.73, 2, 6e6))"
    run = subprocess.Popen([sys.executable, "-c", code], env=os.environ | {"TMPDIR": str(tmp_path)})
    while not list(tmp_path.glob("omsurrogate-*/history.csv")):
        assert run.poll() is None
        time.sleep(0.1)
    run.kill()
    run.wait()
    status = ["ps", "-o", "stat=", "-p", note.read_text().split()[0]]
    while subprocess.run(status, capture_output=True, text=True).stdout.strip()[:1] not in (
        "",
        "Z",
    ):
        time.sleep(0.1)
    assert not list(tmp_path.glob("omsurrogate-*/flow.dat")), "SU2 ran on to its end"


def test_a_missing_su2_says_how_to_get_it(rae, tmp_path, monkeypatch):
    monkeypatch.delenv("SU2_RUN", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(install, "private_prefix", lambda: tmp_path)
    with pytest.raises(SolverMissingError, match="omsurrogate install su2"):
        SU2("euler", "coarse").solve(rae, FLOW)
