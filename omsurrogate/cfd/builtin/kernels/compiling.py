"""How kernels are compiled, and where their machine code is kept."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import config, event
from platformdirs import user_cache_path

_Function = TypeVar("_Function", bound=Callable[..., Any])
# Arithmetic may be reordered, so that loops vectorize. Dividing by zero gives infinity.
OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy"}
INLINED: Any = OPTIONS | {"forceinline": True, "_nrt": False}  # and with no counting of references
_INNER: Any = {"no_cpython_wrapper": True}
_CHUNK = 64


@cache
def cache_folder() -> Path:
    """A folder of the user's, named after the source of all the kernels.

    Numba alone notices a change only in a kernel's own file, and not in those that it calls.
    """
    source = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    root = vars(config)["CACHE_DIR"] or user_cache_path("omsurrogate")
    return Path(root, f"kernels-{hashlib.sha256(source).hexdigest()[:16]}")


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls. It is cached, and lets other threads run."""
    settings = vars(config)
    usual, settings["CACHE_DIR"] = settings["CACHE_DIR"], str(cache_folder())
    try:
        return cast(_Function, numba.njit(cache=True, nogil=True, **OPTIONS)(function))
    except RuntimeError:  # no folder at all can be written to, so each process compiles
        return cast(_Function, numba.njit(nogil=True, **OPTIONS)(function))
    finally:
        settings["CACHE_DIR"] = usual


def subroutine(function: _Function) -> _Function:
    """Compile a function that only kernels call."""
    return cast(_Function, numba.njit(**_INNER, **OPTIONS)(function))


def formula(function: _Function) -> _Function:
    """Compile a function into each loop that calls it. It may neither make nor return arrays."""
    return cast(_Function, numba.njit(**_INNER, **INLINED)(function))


def at_each_node(function: Callable[..., tuple[Any, ...]]) -> Callable[..., None]:
    """Turn ``function(node, *arguments)``, which gives a tuple, into a vectorized loop.

    The loop is called as ``loop(out, first, last, arguments)``, and fills ``out[:, first:last]``.
    """
    values_at = formula(function)

    @subroutine
    def loop(out: Any, first: int, last: int, arguments: tuple[Any, ...]) -> None:
        # The compiler vectorizes only if it knows that the results overlap none of the inputs.
        rows = len(out.real)
        buffer = np.full(rows * _CHUNK, out[0, 0])
        for start in range(first, last, _CHUNK):
            count = min(_CHUNK, last - start)
            for n in range(count):
                values = values_at(np.uint64(start + n), *arguments)
                for row in range(len(values)):
                    buffer[np.uint64(row * _CHUNK + n)] = values[row]
            for row in range(rows):
                for n in range(count):
                    out[row, np.uint64(start + n)] = buffer[np.uint64(row * _CHUNK + n)]

    return loop


class _Announcer(event.Listener):
    """Says, once, why the first solve on a machine is slow."""

    announced = False

    def on_start(self, compiling: event.Event) -> None:
        if not self.announced and compiling.data["dispatcher"].__module__.startswith(__package__):
            self.announced = True
            logging.getLogger("omsurrogate").warning(
                "Compiling the built-in solver. This takes up to a minute, and is done only once."
            )

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
