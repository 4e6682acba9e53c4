"""Run SU2 on one prepared case until one of several settings converges it."""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import UNSTEADY
from omsurrogate.cfd.process import Finished, run_program
from omsurrogate.cfd.su2 import formats
from omsurrogate.cfd.su2.install import Installation, su2_environment
from omsurrogate.cfd.su2.recipe import Settings
from omsurrogate.errors import Failure, SolveError

History = dict[str, Array]
_Output = TypeVar("_Output")

WORTH_RETRYING = (Failure.DIVERGED, Failure.NOT_CONVERGED)


class Run:
    """The attempts at one solve, in one folder, under one time limit."""

    def __init__(self, folder: Path, installation: Installation, timeout: float) -> None:
        self.folder = folder
        self.log = f"{installation}\n"
        self._installation = installation
        self.cpu_seconds = 0.0
        self.iterations = 0
        self._timeout = timeout
        self._deadline = time.monotonic() + timeout

    def attempt(
        self, program: str, settings: Settings, converged: Callable[[History], bool]
    ) -> History:
        """Run SU2 once. Raises `SolveError` unless its history passes ``converged``."""
        formats.write_config(self.folder, settings)
        path = self._installation.program(program)
        finished = run_program(
            [str(path), formats.CONFIG],
            self.folder,
            su2_environment(self.folder),
            max(self._deadline - time.monotonic(), 0),
        )
        self.log += finished.log
        self.cpu_seconds += finished.cpu_seconds
        self._check_exit(path, finished)
        history = self.read(formats.read_history)
        self.iterations += len(history["Inner_Iter"])
        if not all(np.isfinite(column).all() for column in history.values()):
            raise self.failure(Failure.DIVERGED, f"SU2 wrote NaN. {UNSTEADY}")
        if not converged(history):
            raise self.failure(
                Failure.NOT_CONVERGED, f"no convergence in {self.iterations} steps. {UNSTEADY}"
            )
        return history

    def read(self, reader: Callable[[Path], _Output]) -> _Output:
        """Read one of SU2's output files, which a crash or a full disk may have cut short."""
        try:
            return reader(self.folder)
        except (OSError, ValueError, KeyError) as error:
            detail = (
                f"SU2's output cannot be read ({error}). Check for space in {self.folder.parent}."
            )
            raise self.failure(Failure.CRASHED, detail) from error

    def read_state(self, shape: tuple[int, ...]) -> Array:
        """The flow field that SU2 wrote. Raises `SolveError` if it is not finite."""
        state = self.read(lambda folder: formats.read_state(folder, shape))
        if not np.isfinite(state).all():
            raise self.failure(Failure.DIVERGED, "SU2 wrote NaN into the flow field.")
        return state

    def failure(self, reason: Failure, detail: str) -> SolveError:
        """An error that carries this run's log and cost."""
        return SolveError(reason, detail, self.log, self.cpu_seconds)

    def _check_exit(self, program: Path, finished: Finished) -> None:
        if finished.timed_out:
            raise self.failure(
                Failure.TIMEOUT, f"SU2 passed its time limit of {self._timeout:g} s."
            )
        # SU2 catches SIGTERM, writes what it has and exits as if all were well.
        if finished.killed or "Interrupt signal" in finished.log:
            raise self.failure(Failure.KILLED, "SU2 was ended by a signal. Run the case again.")
        if "SU2 has diverged" in finished.log:
            raise self.failure(Failure.DIVERGED, f"SU2's residual grew without bound. {UNSTEADY}")
        if finished.exit_code != 0:
            said = re.search(r"Error in .*\n-+\n((?s:.+?))\n-+ Error Exit", finished.log)
            words = " ".join((said[1] if said else finished.log[-200:]).split())
            raise self.failure(
                Failure.CRASHED,
                f"{program} exited with code {finished.exit_code}: {words} "
                "Check that it is a working SU2 8.",
            )
