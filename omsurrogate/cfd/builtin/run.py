"""The time limit, the cost and the log of one solve."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
import torch
from threadpoolctl import ThreadpoolController

from omsurrogate.cfd.builtin.equations import Evaluated
from omsurrogate.cfd.builtin.stencil import Layout
from omsurrogate.cfd.parallel import stop_if_interrupted
from omsurrogate.errors import Failure, SolveError

LOG_HEADING = "    mesh time step  new LU  GMRES  residual     alpha         cl          cd"
_BLAS, _OPENMP = (ThreadpoolController().select(user_api=api) for api in ("blas", "openmp"))


class Run:
    """Belongs to the thread that made it, whose CPU time it counts."""

    def __init__(self, timeout: float) -> None:
        self.steps = 0
        self._timeout, self._deadline = timeout, time.monotonic() + timeout
        self._started, self._log = time.thread_time(), [LOG_HEADING]

    @property
    def cpu_seconds(self) -> float:
        return time.thread_time() - self._started

    def check(self) -> None:
        """Raise if the time is up, or if the user has pressed Ctrl-C."""
        stop_if_interrupted()
        if time.monotonic() > self._deadline:
            detail = f"The built-in solver passed its time limit of {self._timeout:g} s."
            raise self.failure(Failure.TIMEOUT, detail)

    def count_step(
        self,
        layout: Layout,
        time_step: float,
        factored: bool,
        iterations: int,
        reached: Evaluated,
        forces: np.ndarray,
    ) -> None:
        self.steps += 1
        self._log.append(
            f"{layout.lines:4d}x{layout.layers - 1:<3d} {time_step:9.2e} {factored:7d} "
            f"{iterations:6d} {reached.norm:9.2e} {reached.alpha:9.4f} {forces[0]:10.6f} "
            f"{forces[1]:11.7f}"
        )
        self.check()

    def failure(self, reason: Failure, detail: str) -> SolveError:
        return SolveError(reason, detail, "\n".join(self._log), self.cpu_seconds)

    @contextmanager
    def holding(self, lock: threading.Lock) -> Iterator[None]:
        """Wait for a lock, but not past the time limit or Ctrl-C."""
        while not lock.acquire(timeout=0.05):
            self.check()
        try:
            yield
        finally:
            lock.release()


class _OneBlasThread:
    """Holds BLAS to one thread while any solve runs, since its limit is the whole process's."""

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_BLAS.limit(limits=1))
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


_one_blas_thread = _OneBlasThread()


@contextmanager
def running(timeout: float) -> Iterator[Run]:
    """Keep the libraries to one core. Their spare threads only spin, and slow other solves."""
    torch.get_num_threads()  # torch sets this thread's OpenMP limit at its first call
    # A trial step may leave the physical range. That shows in its residual, and it is rejected.
    with _one_blas_thread, _OPENMP.limit(limits=1), np.errstate(all="ignore"):
        yield Run(timeout)
