"""The methods that come with the suite, and a user's own by its name."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from omsurrogate.benchmark.methods.direct import ipopt, slsqp
from omsurrogate.benchmark.methods.learned import surrogate, verified
from omsurrogate.benchmark.methods.smt_ego import ego
from omsurrogate.benchmark.task import Task
from omsurrogate.errors import InputError, SolverMissingError

Method = Callable[[Task], Any]
"""Returns the design that it found."""
METHODS: dict[str, Method] = {f.__name__: f for f in (slsqp, ipopt, ego, surrogate, verified)}
_NEEDS = {
    "ipopt": ("pyoptsparse", "conda install -c conda-forge pyoptsparse"),
    "ego": ("smt", "pip install smt"),
}


def lack_of(name: str) -> str | None:
    """What one of the `METHODS` needs and does not have here, in words."""
    if name in _NEEDS and not find_spec(_NEEDS[name][0]):
        return f"The method {name} needs another package: `{_NEEDS[name][1]}`."
    return None


def method_named(text: str) -> tuple[str, Method]:
    """One of the `METHODS`, or ``module:function``, with the name that results give it.

    The module is looked for in the working folder first. It may also be the path of a file.
    """
    if (name := text.lower()) in METHODS:
        if lack := lack_of(name):
            raise SolverMissingError(lack)
        return name, METHODS[name]
    module, _, function = text.rpartition(":")
    if not (module and function):
        raise InputError(
            f"There is no method {text!r}. Choose from {', '.join(METHODS)}, "
            "or give your own as module:function."
        )
    path = Path(module.removesuffix(".py"))
    sys.path.insert(0, str(path.parent.resolve()))
    try:
        method = resolve_name(f"{path.name}:{function}")
    except Exception as error:  # whatever the user's module raises
        raise InputError(f"{text} cannot be loaded: {type(error).__name__}: {error}") from error
    if not callable(method):
        raise InputError(f"{text} is not a function.")
    return text, method
