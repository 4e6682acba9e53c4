import runpy
import sys
from pathlib import Path

import pytest
from fakes import SkewedSolver

from omsurrogate import VerifiedDriver, ipopt, slsqp, snopt
from omsurrogate.errors import SolverMissingError

EXAMPLES = Path(__file__).parents[1] / "examples"


def verified(optimizer):
    return VerifiedDriver(solver=SkewedSolver(), optimizer=optimizer)


@pytest.mark.parametrize("wrap", [lambda optimizer: optimizer, verified], ids=["alone", "verified"])
@pytest.mark.parametrize(
    ("name", "objective"), [("minimize_drag", "cd"), ("maximize_range", "distance")]
)
def test_ipopt_reaches_slsqps_optimum_and_leaves_no_litter(name, objective, wrap):
    pytest.importorskip("pyoptsparse", reason="pyOptSparse comes with environment.yml")
    example = runpy.run_path(EXAMPLES / f"{name}.py")[name]
    theirs, ours = (example(wrap(optimizer())) for optimizer in (slsqp, ipopt))
    assert ours.driver.result.success
    assert ours[objective] == pytest.approx(theirs[objective], rel=2e-3)
    assert len(list(Path().iterdir())) <= 2  # the two problems' own folders


@pytest.mark.parametrize("optimizer", [ipopt, snopt])
def test_without_pyoptsparse_the_message_says_where_it_is(optimizer, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyoptsparse", None)
    with pytest.raises(SolverMissingError, match="conda install"):
        optimizer()
