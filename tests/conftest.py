import os
import subprocess
import sys
from contextlib import chdir

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ["OPENMDAO_REPORTS"] = "0"

import pytest
from drag_models import drag_problem
from fakes import RELEASED, SkewedSolver
from hypothesis import settings
from typer.testing import CliRunner

from omsurrogate import Airfoil, RANSAero, slsqp
from omsurrogate.cli.app import app

settings.register_profile("quick", max_examples=10, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def rae():
    return Airfoil.load("rae2822")


def ship_the_released_model(patch):
    patch.setattr("omsurrogate.surrogate.files.SHIPPED", RELEASED.parent)


@pytest.fixture
def released(monkeypatch):
    """Make the model of 0.1.0 the default, for tests whose numbers must outlast retraining."""
    ship_the_released_model(monkeypatch)


@pytest.fixture(scope="session")
def released_optimum(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("direct")), pytest.MonkeyPatch.context() as patch:
        ship_the_released_model(patch)
        prob = drag_problem(slsqp(), RANSAero(solver=SkewedSolver()))
    assert prob.driver.result.success
    return prob["cd"].item()


@pytest.fixture
def true_optimum(released, released_optimum):
    """The least drag of `drag_problem` by `SkewedSolver`, from a plain adjoint optimization."""
    return released_optimum


@pytest.fixture
def cli():
    """Runs the command as a user would, and checks that it never ends in a traceback."""

    def run(line, *more, fails=False):
        command = [sys.executable, "-m", "omsurrogate", *line.split(), *more]
        done = subprocess.run(command, capture_output=True, text=True)
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode != 0) == fails, done.stderr
        return done.stderr if fails else done.stdout

    return run


@pytest.fixture
def command():
    """Runs the command in this process, which is quicker. Its errors are raised."""

    def run(line, *more):
        done = CliRunner().invoke(app, [*line.split(), *map(str, more)], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    return run
