"""Run an OpenMDAO driver on a problem's functions."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import openmdao.api as om
from openmdao.core.driver import Driver

from omsurrogate.arrays import Array
from omsurrogate.benchmark.functions import Functions
from omsurrogate.benchmark.task import Task
from omsurrogate.errors import SolveError

FAILED = 1e3  # added to the scaled objective of a design with no values, so that the step is cut


@dataclass(frozen=True)
class Program:
    """An optimization problem, with the names of `Task` and `Functions`."""

    values: Callable[[Array], Array]
    jacobian: Callable[[Array], Array]
    start: Array
    x_lower: Array
    x_upper: Array
    lower: Array
    upper: Array

    @classmethod
    def of(cls, task: Task, functions: Functions) -> Program:
        limits = task.x_lower, task.x_upper, task.lower, task.upper
        return cls(functions.values, functions.jacobian, task.start, *limits)


def drive(
    program: Program,
    driver: Driver,
    unit: float = 1.0,
    step_limit: float = np.inf,
    is_done: Callable[[], bool] = lambda: False,
) -> Array:
    """The design at which the optimizer ends. It also ends if an adjoint fails.

    Parameters
    ----------
    unit
        The objective that the optimizer sees as 1.
    step_limit
        A step that moves a variable farther is cut short with no solve, as one that fails is.
    is_done
        Asked at each iteration.
    """
    whole = _Whole(program, unit, step_limit, is_done)
    with TemporaryDirectory() as folder, warnings.catch_warnings(), redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        setup = om.Problem(driver=driver, reports=False, work_dir=folder)
        setup.model.add_subsystem("whole", whole, promotes=["*"])
        setup.setup().run_driver()
        setup.cleanup()
    if whole.error and not isinstance(whole.error, SolveError | _Done):
        raise whole.error
    return whole.iterate if whole.error else np.array(setup.get_val("x"))


class _Done(Exception):
    """The run has gone on for long enough."""


class _Whole(om.ExplicitComponent):
    """Not every optimizer passes an exception on. So after an ``error``, the problem is flat and
    feasible everywhere, at which they all stop."""

    def __init__(
        self, program: Program, unit: float, step_limit: float, is_done: Callable[[], bool]
    ) -> None:
        super().__init__()
        self._program, self._step_limit, self._is_done = program, step_limit, is_done
        self._scales = np.append(unit, np.ones(len(program.lower)))
        self.iterate, self._values = program.start.copy(), program.values(program.start)
        self.error: BaseException | None = None
        lower, upper = program.lower, program.upper
        kinds = {
            "equals": (lower == upper, lower),
            "lower": ((lower < upper) & np.isfinite(lower), lower),
            "upper": ((lower < upper) & np.isfinite(upper), upper),
        }
        self._limits = {kind: ends[rows] for kind, (rows, ends) in kinds.items() if rows.any()}
        self._rows = {kind: 1 + np.flatnonzero(kinds[kind][0]) for kind in self._limits}
        self._rows["objective"] = np.array([0])

    def setup(self) -> None:
        program = self._program
        self.add_input("x", program.start)
        self.add_design_var("x", lower=program.x_lower, upper=program.x_upper)
        for name, rows in self._rows.items():
            self.add_output(name, shape=len(rows))
        for kind, ends in self._limits.items():
            self.add_constraint(kind, **{kind: ends})
        self.add_objective("objective")
        self.declare_partials("*", "x")

    def compute(self, inputs: Any, outputs: Any) -> None:
        program, values = self._program, self._values / self._scales
        values[0] += FAILED
        if not self.error and np.abs(inputs["x"] - self.iterate).max() <= self._step_limit:
            with self._keeping_errors(), suppress(SolveError):
                values = program.values(inputs["x"]) / self._scales
        if self.error:
            values = np.append(-FAILED, values[1:].clip(program.lower, program.upper))
        for name, rows in self._rows.items():
            outputs[name] = values[rows]

    def compute_partials(self, inputs: Any, partials: Any) -> None:
        x, slopes = inputs["x"].copy(), np.zeros((len(self._scales), len(self.iterate)))
        if not self.error:
            with self._keeping_errors():
                self._values, self.iterate = self._program.values(x), x
                if self._is_done():
                    raise _Done
                slopes = self._program.jacobian(x) / self._scales[:, None]
        for name, rows in self._rows.items():
            partials[name, "x"] = slopes[rows]

    @contextmanager
    def _keeping_errors(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.error = error
