"""All of omsurrogate's use of OpenMDAO's private parts. It loads nothing else of omsurrogate.

The tests marked ``internals`` run on the oldest supported OpenMDAO as well as on the newest.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial, update_wrapper
from typing import TYPE_CHECKING, Any

import numpy as np
from openmdao.core.driver import Driver, RecordingDebugging
from openmdao.utils import reports_system

if TYPE_CHECKING:
    import openmdao.api as om

    from omsurrogate.arrays import Array

HAS_AUTOSCALER = hasattr(Driver, "autoscaler")  # since OpenMDAO 3.44
_LIMITS = ("lower", "upper", "equals")


def model_of(component: om.ExplicitComponent) -> om.Group:
    """The top of the tree that holds a component."""
    return component._problem_meta["model_ref"]()


def connections(model: om.Group) -> dict[str, str]:
    """The source of each input, both by their full paths."""
    sources: dict[str, str] = model._conn_global_abs_in2out
    return sources


def needed_by_totals(component: om.ExplicitComponent, outputs: Iterable[str]) -> list[str] | None:
    """The ``outputs`` that the totals now being computed depend on; None outside of totals."""
    if model_of(component)._tot_jac is None:
        return None
    relevance = component._relevance
    # A DirectSolver turns relevance off, but the partials that it would skip still do not matter.
    was_active, relevance._active = relevance._active, None
    try:
        with relevance.all_seeds_active():
            return [
                name for name in outputs if relevance.is_relevant(f"{component.pathname}.{name}")
            ]
    finally:
        relevance._active = was_active


def declare_partials_again(component: om.ExplicitComponent) -> None:
    """Run a component's ``setup_partials`` again, and drop the Jacobians that held the old ones."""
    component._declared_partials_patterns = {}
    component._setup_partials()
    for system in model_of(component).system_iter(include_self=True):
        if not system.pathname or f"{component.pathname}.".startswith(f"{system.pathname}."):
            system._subjacs_info.update(component._subjacs_info)
            system._jacobian = system._assembled_jac = None
            system._get_jacobian()


def problems_in_setup() -> list[om.Problem]:
    """From a component's ``setup``: the problem that holds it, and then any that hold that one.

    A component has no reference to its problem, so they are found among the callers.
    """
    from openmdao.core.problem import Problem

    problems, frame = [], inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name in ("setup", "final_setup"):
            problems.append(frame.f_locals.get("self"))
    return [caller for caller in problems if isinstance(caller, Problem)]


def wrap_methods(problem: om.Problem, names: Iterable[str], wrapper: Callable[..., Any]) -> None:
    """Make this one problem call ``wrapper(name, method, *args, **options)`` for these methods."""
    for name in names:
        if method := getattr(problem, name, None):
            setattr(
                problem, name, update_wrapper(partial(wrapper, name, method), method, updated=())
            )


def problem_of(driver: Driver) -> om.Problem:
    return driver._problem()


def name_of(problem: om.Problem) -> str:
    return str(problem._name)


def report_by_default(name: str) -> None:
    """Turn a registered report on, unless the user lists the reports that they want."""
    reports_system._default_reports.append(name)


class NamedDriver(Driver):
    """A driver that goes by its class's name, and declares its options in `initialize`."""

    def initialize(self) -> None:
        """Declare the options."""

    def _declare_options(self) -> None:
        self.initialize()

    def _get_name(self) -> str:
        return type(self).__name__


class DriverAccess:
    """What a driver's ``run`` needs of its problem, alike in every supported OpenMDAO.

    Values are in the driver's scaling, and flat in the order of their variables.

    Attributes
    ----------
    design_vars, constraints, objectives
        OpenMDAO's description of each, by its name.
    """

    def __init__(self, driver: Driver) -> None:
        driver._check_for_invalid_desvar_values()
        driver._total_jac = None
        self._driver = driver
        self.design_vars: dict[str, dict[str, Any]] = driver._designvars
        self.constraints: dict[str, dict[str, Any]] = driver._cons
        self.objectives: dict[str, dict[str, Any]] = driver._objs

    def run_model(self, x: Array) -> None:
        """Set the design variables, and run the model."""
        driver = self._driver
        if HAS_AUTOSCALER:
            driver._vectors["design_var"].set_data(x, driver_scaling=True)
            driver._set_design_vars(driver_scaling=True)
        else:
            ends = np.cumsum([meta["size"] for meta in self.design_vars.values()])
            for name, values in zip(self.design_vars, np.split(x, ends[:-1]), strict=True):
                driver.set_design_var(name, values)
        driver._run_solve_nonlinear()

    def totals(self) -> Array:
        """The derivatives of the objective and then the constraints, where the model last ran."""
        of, wrt = [*self.objectives, *self.constraints], list(self.design_vars)
        return np.array(self._driver._compute_totals(of, wrt, return_format="array"))

    def unscaled_objective(self) -> float:
        """The objective where the model last ran, in the units that it was declared in."""
        # Before 3.44, OpenMDAO converts to the declared units only as part of the scaling.
        (value,) = self._driver.get_objective_values(driver_scaling=not HAS_AUTOSCALER).values()
        scaler, adder = (1, 0) if HAS_AUTOSCALER else self.scaling(*self.objectives.values())[:, 0]
        return float(np.ravel(value)[0] / scaler - adder)

    def limits(self, kind: str, name: str) -> list[Any]:
        """The ``lower``, ``upper`` and ``equals`` of a ``design_var`` or a ``constraint``."""
        if not HAS_AUTOSCALER:
            variables = self.design_vars if kind == "design_var" else self.constraints
            return [variables[name].get(limit) for limit in _LIMITS]
        bounds = self._driver.autoscaler.get_bounds_scaling(kind)
        if isinstance(bounds, tuple):  # OpenMDAO 3.44.0 and 3.45.0 give a vector for each limit
            return [None if vector is None else vector[name] for vector in bounds]
        return [getattr(bounds[name], limit) for limit in _LIMITS]

    @staticmethod
    def scaling(meta: dict[str, Any]) -> Array:
        """The scaler and the adder that take each entry from its declared units to the driver's."""
        # Before OpenMDAO 3.44, the totals also hold the conversion from the model's units.
        prefix = "total_" if HAS_AUTOSCALER else ""
        scaler, adder = meta[f"{prefix}scaler"], meta[f"{prefix}adder"]
        pair = np.empty((2, meta["size"]))
        pair[0] = 1 if scaler is None else np.ravel(scaler)
        pair[1] = 0 if adder is None else np.ravel(adder)
        return pair

    @contextmanager
    def recorded(self) -> Iterator[None]:
        """Count one iteration, and give the model's state at the end of it to the recorders."""
        with RecordingDebugging(self._driver._get_name(), self._driver.iter_count, self._driver):
            yield
        self._driver.iter_count += 1
