"""Run the worker script on one case, and turn whatever goes wrong into a `SolveError`."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any
from zipfile import BadZipFile

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.adflow import recipe, worker
from omsurrogate.cfd.adflow.cgns import write_cgns
from omsurrogate.cfd.flow import UNSTEADY, Flow
from omsurrogate.cfd.process import run_program, scratch_folder, solver_environment
from omsurrogate.cfd.recipe import Physics
from omsurrogate.errors import Failure, SolveError, SolverMissingError

PYTHON_VARIABLE = "ADFLOW_PYTHON"
_HOW_TO_GET_IT = (
    "Build it as https://github.com/mdolab/adflow describes. If it is in another environment, "
    f"set {PYTHON_VARIABLE} to that one's Python."
)
# The worker ends at its first line of output after this process has gone, so none is held back.
_ENVIRONMENT = {"GFORTRAN_UNBUFFERED_PRECONNECTED": "y", "PYTHONUNBUFFERED": "1"}


def run_worker(
    python: Sequence[str],
    timeout: float,
    physics: Physics,
    flow: Flow,
    arrays: dict[str, Array],
    weights: Sequence[float] = (),
) -> dict[str, Any]:
    """The worker's converged result, with ``cpu_seconds``. ``weights`` ask for an adjoint."""
    settings = {"options": recipe.options(physics), "flow": flow.inputs, "weights": weights}
    with scratch_folder() as folder:
        (folder / "case.json").write_text(json.dumps(settings, default=float))
        np.savez(folder / "case.npz", **arrays)  # type: ignore[arg-type]
        write_cgns(folder / "mesh.cgns", arrays["points"], physics)
        environment = solver_environment(folder, _ENVIRONMENT)
        try:
            end = run_program([*python, worker.__file__], folder, environment, timeout)
        except OSError as error:
            raise SolverMissingError(
                f"ADflow's Python cannot be started ({error}). {_HOW_TO_GET_IT}"
            ) from error

        def failure(reason: Failure, detail: str) -> SolveError:
            return SolveError(reason, detail, end.log, end.cpu_seconds)

        if missing := re.search(f"^{worker.MISSING} .*", end.log, re.MULTILINE):
            raise SolverMissingError(f"{missing[0]}. {_HOW_TO_GET_IT}")
        if end.timed_out:
            raise failure(Failure.TIMEOUT, f"ADflow passed its time limit of {timeout:g} s.")
        if end.killed:
            raise failure(Failure.KILLED, "ADflow was ended by a signal. Run the case again.")
        try:
            result = dict(np.load(folder / "result.npz"))
        except (OSError, ValueError, EOFError, BadZipFile) as error:
            raised = re.search(r"^[\w.]*Error: .+", end.log, re.MULTILINE)
            words = raised[0] if raised else " ".join(end.log[-200:].split())
            detail = f"ADflow exited with code {end.exit_code} and no result: {words}"
            raise failure(Failure.CRASHED, detail) from error

    if result["diverged"] or not all(np.isfinite(values).all() for values in result.values()):
        raise failure(Failure.DIVERGED, f"ADflow's solution broke down. {UNSTEADY}")
    if not result["converged"]:
        raise failure(Failure.NOT_CONVERGED, f"ADflow did not reach its tolerance. {UNSTEADY}")
    return result | {"cpu_seconds": end.cpu_seconds}
