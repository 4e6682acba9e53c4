"""Where cases are solved: in processes of this machine, or on a Dask cluster."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    wait,
)
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from multiprocessing.connection import Connection
from typing import TypeVar

import torch

from omsurrogate.errors import InputError, OmsurrogateError

CONNECT_SECONDS = 10
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Workers:
    """An executor, and how many jobs it should hold at present to keep busy."""

    executor: Executor
    backlog: Callable[[], int]

    def run(self, jobs: Iterable[Callable[[], _Result]]) -> Iterator[_Result]:
        """Yield each job's result as it ends. Jobs are taken only as there is room for them."""
        jobs = iter(jobs)
        running: set[Future[_Result]] = set()
        while True:
            room = max(self.backlog() - len(running), 0)
            running.update(self.executor.submit(job) for job in islice(jobs, room))
            if not running:
                return
            ended, running = wait(running, return_when=FIRST_COMPLETED)
            for future in sorted(ended, key=lambda future: future.exception() is not None):
                yield future.result()


@contextmanager
def local_workers(count: int) -> Iterator[Workers]:
    """Processes that end with the block, or with this process if it is killed."""
    context = multiprocessing.get_context("spawn")
    watched, lifeline = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(count, context, _start_worker, (watched,))
    try:
        yield Workers(pool, lambda: 3 * count)
    except BrokenProcessPool as error:
        raise OmsurrogateError(
            "A worker process died, perhaps for want of memory. Run the same command to go on."
        ) from error
    finally:
        lifeline.close()
        pool.shutdown()


@contextmanager
def dask_workers(address: str) -> Iterator[Workers]:
    """The cluster of the scheduler at ``address``, which gives a lost worker's jobs to others."""
    try:
        import distributed
    except ImportError:
        raise InputError(
            "A scheduler needs Dask. Install it with `pip install 'dask[distributed]'`."
        ) from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Check the address."
        ) from error
    with client:
        try:
            # Some jobs wait even while there are no workers, so that an adaptive cluster grows.
            yield Workers(
                client.get_executor(pure=False), lambda: 2 * sum(client.nthreads().values()) + 32
            )
        except (
            distributed.KilledWorker,
            distributed.comm.CommClosedError,
            CancelledError,
        ) as error:
            raise OmsurrogateError(
                f"The cluster gave up ({type(error).__name__}). Run the same command to go on."
            ) from error


def _start_worker(watched: Connection) -> None:
    """Leave Ctrl-C to the parent, and exit when it closes its end of the pipe or dies."""

    def exit_with_parent() -> None:
        with suppress(EOFError):
            watched.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    torch.set_num_threads(1)
    threading.Thread(target=exit_with_parent, daemon=True).start()
