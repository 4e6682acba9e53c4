"""Scripts that stand in for a broken SU2, and the real one when it is interrupted."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import rattler

from omsurrogate import SU2, Flow, SolveError
from omsurrogate.cfd.process import solver_environment
from omsurrogate.cfd.su2 import install
from omsurrogate.errors import SolverMissingError

FLOW = Flow(0.7, 1, 6e6)


def answer(version):
    """The start of a script that gives its version as SU2 does."""
    return f"[ $1 = --help ] && echo 'SU2 v{version} \"Harrier\"' && exit"


@pytest.fixture
def pretend_su2(tmp_path, monkeypatch):
    def write(script):
        program = tmp_path / "my bin" / "SU2_CFD"
        program.parent.mkdir()
        program.write_text(f"#!/bin/sh\n{answer('8.5.0')}\necho starting\n{script}\n")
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
    (said,) = cli(line, "--verify", "su2", fails=True).strip().splitlines()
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


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_run_leaves_neither_su2_nor_its_folder(tmp_path, pretend_su2, signal_number):
    real, note, scratch = install.find_program("SU2_CFD"), tmp_path / "exit.txt", tmp_path / "tmp"
    pretend_su2(f"'{real}' $1\necho $? > '{note}'")
    scratch.mkdir()
    code = "from omsurrogate import *; SU2().solve(Airfoil.load('rae2822'), Flow(0.73, 2, 6e6))"
    environment = os.environ | {"TMPDIR": str(scratch)}
    run = subprocess.Popen([sys.executable, "-c", code], env=environment, start_new_session=True)
    while not list(scratch.glob("omsurrogate-*/history.csv")):
        assert run.poll() is None
        time.sleep(0.1)
    os.killpg(run.pid, signal_number)
    run.wait()
    deadline = time.monotonic() + 60
    while not (note.exists() and note.read_text()) or any(scratch.iterdir()):
        assert time.monotonic() < deadline, list(scratch.iterdir())
        time.sleep(0.1)
    assert int(note.read_text()) == 128 + signal.SIGPIPE, "SU2 ran on to its end"


def test_su2_solves_inside_an_mpi_job():
    launcher = shutil.which("mpirun", path=install.find_installation().folder)
    if launcher is None:
        pytest.skip("this SU2 has no mpirun beside it")
    code = (
        "from omsurrogate import *; solver = SU2('euler', 'coarse');"
        "cl = solver.solve(Airfoil.load('naca0012'), Flow(0.5, 2, 6e6)).cl;"
        "print(f' {cl} ', end='')"  # in one write, since the ranks' outputs interleave
    )
    ranks = [launcher, "-n", "2", "--oversubscribe", "--bind-to", "none", "--allow-run-as-root"]
    done = subprocess.run([*ranks, sys.executable, "-c", code], capture_output=True, timeout=200)
    assert done.returncode == 0, done.stderr
    assert list(map(float, done.stdout.split())) == pytest.approx([0.285, 0.285], abs=0.01)


@pytest.mark.parametrize("rank", ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"])
def test_only_a_launchers_variables_are_kept_from_a_solver(tmp_path, monkeypatch, rank):
    launchers = {"OMPI_MCA_btl", "PMIX_NAMESPACE", "PMI_FD", "PRTE_LAUNCHED", "MPI_LOCALRANKID"}
    users = {"OMPI_ALLOW_RUN_AS_ROOT", "PMIXED", "MPI_HOME"}
    for name in launchers | users:
        monkeypatch.setenv(name, "1")
    assert launchers | users <= solver_environment(tmp_path, {}).keys()
    monkeypatch.setenv(rank, "0")
    assert (launchers | users | {rank}) & solver_environment(tmp_path, {}).keys() == users


@pytest.fixture
def on_path(tmp_path, monkeypatch):
    """Fills the PATH with folders of scripts, each given as its flow solver and its adjoint."""
    monkeypatch.delenv("SU2_RUN", raising=False)
    monkeypatch.setattr(install, "private_prefix", lambda: tmp_path / "private")

    def write(*pairs):
        folders = [tmp_path / f"bin{number}" for number in range(len(pairs))]
        for folder, scripts in zip(folders, pairs, strict=True):
            folder.mkdir()
            for name, script in zip(("SU2_CFD", "SU2_CFD_AD"), scripts, strict=False):
                (folder / name).write_text(f"#!/bin/sh\n{script}\n")
                (folder / name).chmod(0o755)
        monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
        return folders

    return write


GOOD, OLD, BROKEN = answer("8.1.0"), answer("7.5.1"), "echo libmpi.so is missing; exit 127"


@pytest.mark.parametrize(
    "first", [[GOOD], [GOOD, BROKEN], [GOOD, answer("8.0.0")], [BROKEN, GOOD], [OLD, OLD]]
)
def test_both_programs_come_from_the_first_folder_where_both_work(on_path, command, first):
    _, folder = on_path(first, [answer("8.3.0")] * 2)
    assert {install.find_program(name).parent for name in ("SU2_CFD", "SU2_CFD_AD")} == {folder}
    assert SU2().version == "8.3.0"
    assert command("install su2") == f"SU2 is ready: {folder}/SU2_CFD (version 8.3.0)\n"


@pytest.mark.parametrize(
    ("scripts", "message"),
    [([BROKEN, GOOD], "libmpi.so is missing"), ([OLD, OLD], "7.5.1"), ([GOOD], "no SU2_CFD_AD")],
)
def test_the_folder_in_su2_run_is_never_mixed_with_another(on_path, monkeypatch, scripts, message):
    _, chosen = on_path([GOOD, GOOD], scripts)
    monkeypatch.setenv("SU2_RUN", str(chosen))
    for attempt in (install.install, lambda: install.find_program("SU2_CFD_AD")):
        with pytest.raises(SolverMissingError, match=f"{message}.*SU2_RUN"):
            attempt()


def test_a_flow_solver_alone_solves_flows_and_its_log_has_the_version(on_path, rae):
    (folder,) = on_path([f"{GOOD}\nexit 3"])
    with pytest.raises(SolveError) as caught:
        SU2("euler", "coarse").solve(rae, FLOW)
    assert caught.value.log.startswith(f"SU2 8.1.0 in {folder}")


@pytest.mark.parametrize("answers", [True, False])
def test_a_system_without_a_build_is_told_from_a_failed_connection(on_path, monkeypatch, answers):
    channel, solve = Path("channel").absolute(), rattler.solve
    for platform in ("noarch", "linux-64", "linux-aarch64", "osx-64", "osx-arm64") * answers:
        (channel / platform).mkdir(parents=True)
        (channel / platform / "repodata.json").write_text('{"packages": {}}')
    monkeypatch.setattr(rattler, "solve", lambda _, *a, **k: solve([channel.as_uri()], *a, **k))
    on_path([BROKEN, BROKEN])
    with pytest.raises(SolverMissingError) as caught:
        install.install()
    said = str(caught.value)
    assert ("has no build" in said, "Check the connection" in said) == (answers, not answers)


def test_a_missing_su2_says_how_to_get_it(rae, tmp_path, monkeypatch):
    monkeypatch.delenv("SU2_RUN", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(install, "private_prefix", lambda: tmp_path)
    with pytest.raises(SolverMissingError, match="omsurrogate install su2"):
        SU2("euler", "coarse").solve(rae, FLOW)
