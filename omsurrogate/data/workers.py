"""A pool of worker processes that do not outlive the run that started them."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import torch

from omsurrogate.errors import OmsurrogateError

_Result = TypeVar("_Result")


def run_unordered(
    function: Callable[..., _Result], jobs: Iterable[tuple[Any, ...]], workers: int
) -> Generator[_Result, None, None]:
    """Yield ``function(*job)`` for each job as it ends. Closing the generator ends the workers."""
    context = multiprocessing.get_context("spawn")
    watched, lifeline = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(workers, context, _start_worker, (watched,))
    try:
        for future in as_completed([pool.submit(function, *job) for job in jobs]):
            yield future.result()
    except BrokenProcessPool as error:
        raise OmsurrogateError(
            "A worker process died, perhaps for want of memory. Run the same command to go on."
        ) from error
    finally:
        lifeline.close()
        pool.shutdown()


def _start_worker(watched: Connection) -> None:
    """Leave Ctrl-C to the parent, and exit when it closes its end of the pipe or dies."""

    def exit_with_parent() -> None:
        with suppress(EOFError):
            watched.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    torch.set_num_threads(1)
    threading.Thread(target=exit_with_parent, daemon=True).start()
