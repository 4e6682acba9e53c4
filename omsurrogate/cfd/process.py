"""Run solvers' programs: under a time limit, side by side, and with their CPU time counted."""

from __future__ import annotations

import os
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

_Result = TypeVar("_Result")
_running: dict[int, int] = {}  # the process that each thread is waiting for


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


def solver_environment(settings: Mapping[str, str]) -> dict[str, str]:
    """This process's environment, for a program that keeps to one thread."""
    return {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **settings}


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
        _running[threading.get_ident()] = process.pid
        try:
            assert process.stdout is not None
            log = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
        finally:
            timer.cancel()
            del _running[threading.get_ident()]
        process.returncode = os.waitstatus_to_exitcode(status)
    return Finished(process.returncode, timed_out.is_set(), log, usage.ru_utime + usage.ru_stime)


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_parallel(jobs: Sequence[Callable[[], _Result]]) -> list[_Result]:
    """One job a core. All run to their end before the first failure, if any, is raised.

    Ctrl-C ends their programs at once.
    """
    if len(jobs) < 2:
        return [job() for job in jobs]
    threads: list[int] = []
    with ThreadPoolExecutor(
        available_cores(), initializer=lambda: threads.append(threading.get_ident())
    ) as pool:
        futures = [pool.submit(job) for job in jobs]
        try:
            wait(futures)
        except BaseException:
            started = [future for future in futures if not future.cancel()]
            while wait(started, timeout=0.05).not_done:
                for thread in threads:
                    with suppress(KeyError, ProcessLookupError):
                        os.killpg(_running[thread], signal.SIGKILL)
            raise
    return [future.result() for future in futures]
