"""Run solvers' programs: under a time limit, and with their CPU time counted."""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from omsurrogate.cfd.parallel import stopped_by

_RANK_VARIABLES = ("OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_ID")
_LAUNCHER_VARIABLE = re.compile(
    r"(?!OMPI_ALLOW_RUN_AS_ROOT)(OMPI|OPAL_USER|ORTE|PMIX?|PRTE|HYDI|HYDRA|MPI_LOCAL[A-Z]+$)(_|$)"
)
# A solver runs on until its next line of output, and MPI may make the folder again before that.
_REMOVE_AT_END = 'read -r line; for pause in 0 1 2 4 8 16; do sleep $pause; rm -rf "$1"; done'


@dataclass(frozen=True)
class Finished:
    """How a program ended. A negative ``exit_code`` is the signal that killed it."""

    exit_code: int
    timed_out: bool
    log: str
    cpu_seconds: float

    @property
    def killed(self) -> bool:
        return -self.exit_code in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def solver_environment(folder: Path, settings: Mapping[str, str]) -> dict[str, str]:
    """This process's environment, for a program that keeps to one thread and to its ``folder``.

    Under ``mpirun`` the launcher's variables are left out. With them the program would join the
    user's job as a second copy of this rank, and MPI would abort the job.
    """
    inherited = dict(os.environ)
    if any(name in inherited for name in _RANK_VARIABLES):
        inherited = {k: v for k, v in inherited.items() if not _LAUNCHER_VARIABLE.match(k)}
    own = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TMPDIR": str(folder)}
    return {**inherited, **own, **settings}


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder that is removed afterwards, even if this process is killed.

    A small shell process removes it when its input closes, which this process's end also does.
    """
    folder = tempfile.mkdtemp(prefix="omsurrogate-")
    with subprocess.Popen(
        ["/bin/sh", "-c", _REMOVE_AT_END, "omsurrogate-cleanup", folder],
        cwd="/",
        env={"PATH": os.pathsep.join([os.defpath, *os.get_exec_path()])},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # out of reach of a signal to this process's group
    ) as remover:
        try:
            yield Path(folder)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            remover.kill()


def run_program(
    command: Sequence[str], folder: Path, environment: Mapping[str, str], timeout: float
) -> Finished:
    """Run ``command`` in ``folder`` until it ends, or for ``timeout`` seconds.

    The program prints into a pipe. If this process is killed, the pipe breaks and the program's
    next line of output ends it, so no solver is left running.
    """
    timed_out = threading.Event()
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,  # a group of its own, in case the program is a wrapper script
    ) as process:

        def kill() -> None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        def expire() -> None:
            timed_out.set()
            kill()

        timer = threading.Timer(timeout, expire)
        timer.daemon = True
        timer.start()
        try:
            assert process.stdout is not None
            with stopped_by(kill):
                log = process.stdout.read()
                _, status, usage = os.wait4(process.pid, 0)
        except BaseException:
            kill()
            raise
        finally:
            timer.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
    return Finished(process.returncode, timed_out.is_set(), log, usage.ru_utime + usage.ru_stime)
