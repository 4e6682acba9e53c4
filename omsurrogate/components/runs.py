"""Tell the results of a run from the steps on the way to them.

An optimizer's trial steps and a nonlinear solver's iterates may leave the model's domain, but what
``run_model`` or ``run_driver`` ends on may not. OpenMDAO does not tell a component that a run has
ended, so `Runs` wraps those methods on the one `Problem` that holds the component.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any

import openmdao.api as om

_ATTRIBUTE = "_omsurrogate_runs"


class Runs:
    """Holds each component's latest check until the run in progress ends.

    Attributes
    ----------
    optimizing
        Whether an optimizer is running, so that any evaluation may be a trial step.
    """

    def __init__(self) -> None:
        self.optimizing = False
        self._checks: dict[om.ExplicitComponent, Callable[[], None]] | None = None

    @classmethod
    def of_problem_in_setup(cls) -> Runs:
        """Those of the outermost `Problem` that is being set up. Call it from ``setup``."""
        # A component has no reference to its problem, which is found among the callers instead.
        problem, frame = None, inspect.currentframe()
        while frame := frame and frame.f_back:
            if frame.f_code.co_name in ("setup", "final_setup"):
                caller = frame.f_locals.get("self")
                problem = caller if isinstance(caller, om.Problem) else problem
        if problem is None:
            return cls()
        if not hasattr(problem, _ATTRIBUTE):
            runs = cls()
            setattr(problem, _ATTRIBUTE, runs)
            for name in ("run_model", "run_driver", "find_feasible"):
                if run := getattr(problem, name, None):
                    wrapped = partial(runs._run, problem, name, run)
                    setattr(problem, name, update_wrapper(wrapped, run, updated=()))
        found: Runs = getattr(problem, _ATTRIBUTE)
        return found

    def check_result(self, component: om.ExplicitComponent, check: Callable[[], None]) -> None:
        """Call ``check`` if the evaluation that it judges is the component's last of the run."""
        if self._checks is None:
            check()
        else:
            self._checks[component] = check

    def _run(
        self, problem: om.Problem, name: str, run: Callable[..., Any], *args: Any, **options: Any
    ) -> Any:
        sampling = name == "run_driver" and not problem.driver.supports["optimization"]
        # Each case of a design of experiments is a result, and is checked at once.
        if sampling or self._checks is not None:
            return run(*args, **options)
        checks: dict[om.ExplicitComponent, Callable[[], None]] = {}
        self._checks, self.optimizing = checks, name != "run_model"
        try:
            result = run(*args, **options)
        finally:
            self._checks, self.optimizing = None, False
        try:
            for check in checks.values():
                check()
        except om.AnalysisError:
            if name != "run_model":
                problem.driver.result.success = False
            raise
        return result
