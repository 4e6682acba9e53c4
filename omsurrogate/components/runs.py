"""Tell the results of a run from the steps on the way to them.

An optimizer's trial steps and a nonlinear solver's iterates may leave the model's domain, but what
``run_model`` or ``run_driver`` ends on may not. OpenMDAO does not tell a component that a run has
ended, so `Runs` wraps those methods on the one `Problem` that holds the component.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import openmdao.api as om

from omsurrogate.components.internals import problems_in_setup, wrap_methods


class Runs:
    """Holds each component's latest check until the problem's run in progress ends.

    Attributes
    ----------
    optimizing
        Whether an optimizer is running, so that any evaluation may be a trial step.
    """

    def __init__(self, problem: om.Problem) -> None:
        self.optimizing = False
        self._problem = problem
        self._checks: dict[om.ExplicitComponent, Callable[[], None]] | None = None
        wrap_methods(problem, ("run_model", "run_driver", "find_feasible"), self._run)

    @classmethod
    def of_problem_in_setup(cls) -> Runs:
        """Those of the outermost `Problem` that is being set up. Call it from ``setup``."""
        problem = problems_in_setup()[-1]
        if not hasattr(problem, "omsurrogate_runs"):
            problem.omsurrogate_runs = cls(problem)
        runs: Runs = problem.omsurrogate_runs
        return runs

    def check_result(self, component: om.ExplicitComponent, check: Callable[[], None]) -> None:
        """Call ``check`` if the evaluation that it judges is the component's last of the run."""
        if self._checks is None:
            check()
        else:
            self._checks[component] = check

    def _run(self, name: str, run: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
        driver = self._problem.driver
        sampling = name == "run_driver" and not driver.supports["optimization"]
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
                driver.result.success = False
            raise
        return result
