"""OpenMDAO drivers with options that suit a surrogate: values and slopes are cheap and smooth.

Each works as a problem's driver, and as the ``optimizer`` of `VerifiedDriver`. The tolerances are
for an objective and constraints that are scaled to about 1, as `VerifiedDriver` does by itself.
"""

from __future__ import annotations

from typing import Any

import openmdao.api as om
from openmdao.core.driver import Driver

from omsurrogate.errors import SolverMissingError

MAX_ITERATIONS = 200
TOLERANCE = 1e-6


def slsqp() -> Driver:
    """A new ``ScipyOptimizeDriver`` with SLSQP, which prints nothing."""
    return om.ScipyOptimizeDriver(
        optimizer="SLSQP", maxiter=MAX_ITERATIONS, tol=TOLERANCE, disp=False
    )


def ipopt(**settings: Any) -> Driver:
    """A new ``pyOptSparseDriver`` with IPOPT. Raises `SolverMissingError` if that is not installed.

    Parameters
    ----------
    **settings
        IPOPT's own options, such as ``max_iter=50``. They replace our defaults.
    """
    defaults = {
        "max_iter": MAX_ITERATIONS,
        "tol": 10 * TOLERANCE,
        "constr_viol_tol": TOLERANCE / 10,
        "acceptable_tol": 1e-3,
        "acceptable_constr_viol_tol": TOLERANCE,
        "mu_strategy": "adaptive",
        "limited_memory_max_history": 50,  # there are few variables, so this is full BFGS
        "bound_relax_factor": 0.0,
        "nlp_scaling_method": "none",
        "print_level": 0,
        "file_print_level": 0,
    }
    return _pyoptsparse("IPOPT", defaults | settings)


def snopt(**settings: Any) -> Driver:
    """A new ``pyOptSparseDriver`` with SNOPT. Raises `SolverMissingError` if that is not installed.

    Parameters
    ----------
    **settings
        SNOPT's own options. They replace our defaults, which are untested for want of a licence.
    """
    defaults = {
        "Major iterations limit": MAX_ITERATIONS,
        "Major optimality tolerance": 10 * TOLERANCE,
        "Major feasibility tolerance": TOLERANCE / 10,
        "Function precision": 1e-12,
        "Major step limit": 0.5,  # so that early steps stay near the model's domain
        "Hessian": "full memory",
        "Hessian frequency": MAX_ITERATIONS,
        "Verify level": -1,
        "iPrint": 0,
        "iSumm": 0,
    }
    return _pyoptsparse("SNOPT", defaults | settings)


def _pyoptsparse(name: str, settings: dict[str, Any]) -> Driver:
    try:
        import pyoptsparse

        pyoptsparse.OPT(name)
    except Exception as error:  # pyOptSparse's errors share no base class
        licence = " SNOPT must be licensed and built into it." * (name == "SNOPT")
        raise SolverMissingError(
            f"{name} cannot be loaded ({error}). It comes with pyOptSparse: "
            f"`conda install -c conda-forge pyoptsparse`.{licence}"
        ) from error
    driver = om.pyOptSparseDriver(optimizer=name, print_results=False)
    driver.opt_settings.update(settings)
    return driver
