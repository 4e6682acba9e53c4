"""Which outputs of a problem's components need derivatives.

Cp has 129 values a flow, each with a derivative by every coordinate. Merely declaring those would
be most of the time and memory of a Jacobian, so an output's partials are declared in full only once
it is used: connected to an input, named as an objective or a constraint, or asked about in a call
such as ``compute_totals``. `Usage` wraps those calls on the one `Problem` that holds the component.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, Protocol

import openmdao.api as om

from omsurrogate.components.internals import connections, problems_in_setup, wrap_methods


class Listener(Protocol):
    pathname: str

    def use_outputs(self, names: set[str]) -> bool:
        """Take these outputs as used from now on. Returns whether any of them was not before."""


class Usage:
    """The outputs that are used in one `Problem`, as it was last set up."""

    def __init__(self, problem: om.Problem) -> None:
        self._problem = problem
        self._listeners: dict[str, Listener] = {}
        calls = ("compute_totals", "check_totals", "compute_jacvec_product")
        wrap_methods(problem, calls, self._ask)

    @classmethod
    def watch(cls, component: Listener) -> Usage:
        """Have a component told of the outputs that are asked about. Call it from ``setup``."""
        problem = problems_in_setup()[0]
        if not hasattr(problem, "omsurrogate_usage"):
            problem.omsurrogate_usage = cls(problem)
        usage: Usage = problem.omsurrogate_usage
        vars(usage).pop("in_model", None)
        usage._listeners[component.pathname] = component
        return usage

    @cached_property
    def in_model(self) -> set[str]:
        """The full paths of the outputs that are connected, or are responses."""
        model = self._problem.model
        responses = model.get_responses(get_sizes=False, use_prom_ivc=True).values()
        return {*connections(model).values(), *(meta["source"] for meta in responses)}

    def _ask(self, method: str, call: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
        of = args[0] if args else options.get("of")
        asked: dict[str, set[str]] = {}
        for name in [of] if isinstance(of, str) else of or ():
            # Any other name is a response's alias, or is a mistake that the call itself will name.
            with suppress(KeyError, RuntimeError):
                path, _, output = self._problem.model.get_source(name).rpartition(".")
                asked.setdefault(path, set()).add(output)
        listeners = asked.keys() & self._listeners.keys()
        new = [self._listeners[path].use_outputs(asked[path]) for path in listeners]
        if any(new) and method == "compute_jacvec_product":  # it does not linearize by itself
            self._problem.model.run_linearize()
        return call(*args, **options)
