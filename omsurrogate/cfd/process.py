"""Run a solver's program with a time limit, and account for its CPU time."""

from __future__ import annotations

import os
import signal
import subprocess
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Finished:
    """How a program ended. A negative ``exit_code`` is the signal that killed it."""

    exit_code: int
    timed_out: bool
    log: str
    cpu_seconds: float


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

        def expire() -> None:
            timed_out.set()
            os.killpg(process.pid, signal.SIGKILL)

        timer = threading.Timer(timeout, expire)
        timer.daemon = True
        timer.start()
        try:
            assert process.stdout is not None
            log = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
        finally:
            timer.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
    return Finished(process.returncode, timed_out.is_set(), log, usage.ru_utime + usage.ru_stime)
