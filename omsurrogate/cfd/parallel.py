"""Solves side by side, on threads that Ctrl-C stops."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

_Result = TypeVar("_Result")
_thread = threading.local()


@dataclass
class _Batch:
    """What the threads of one `in_parallel` share. ``stops`` end the programs that they run."""

    interrupted: bool = False
    stops: set[Callable[[], None]] = field(default_factory=set)


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_parallel(jobs: Sequence[Callable[[], _Result]]) -> list[_Result]:
    """One job a core. All run to their end before the first failure, if any, is raised.

    Ctrl-C ends their solves at once.
    """
    if len(jobs) < 2:
        return [job() for job in jobs]
    batch = _own_batch()
    with ThreadPoolExecutor(
        available_cores(), initializer=setattr, initargs=(_thread, "batch", batch)
    ) as pool:
        futures = [pool.submit(job) for job in jobs]
        try:
            # In short waits, since on Windows Ctrl-C does not end a long one.
            while wait(futures, timeout=0.1).not_done:
                pass
        except BaseException:
            batch.interrupted = True
            started = [future for future in futures if not future.cancel()]
            while wait(started, timeout=0.05).not_done:
                for stop in list(batch.stops):
                    stop()
            raise
    return [future.result() for future in futures]


def stop_if_interrupted() -> None:
    """For a solver in Python to call often, since Ctrl-C itself reaches only the main thread."""
    if _own_batch().interrupted:
        raise KeyboardInterrupt


@contextmanager
def stopped_by(stop: Callable[[], None]) -> Iterator[None]:
    """For a solver that waits for a program: Ctrl-C calls ``stop``, from another thread."""
    batch = _own_batch()
    batch.stops.add(stop)
    try:
        yield
    finally:
        batch.stops.discard(stop)


def _own_batch() -> _Batch:
    return getattr(_thread, "batch", None) or _Batch()
