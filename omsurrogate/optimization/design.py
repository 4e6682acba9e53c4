"""The user's problem as flat arrays. All use of OpenMDAO's driver internals is here."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from openmdao.core.driver import Driver, RecordingDebugging

from omsurrogate.arrays import Array
from omsurrogate.components.order import check_order
from omsurrogate.errors import InputError
from omsurrogate.optimization.outcome import Standing

HAS_AUTOSCALER = hasattr(Driver, "autoscaler")  # since OpenMDAO 3.44
NO_BOUND = 1e30
_LIMITS = ("lower", "upper", "equals")


class Design:
    """Variables ``x`` and responses, in the driver's scaling. Response 0 is the objective.

    Attributes
    ----------
    x_lower, x_upper, lower, upper
        Bounds of the variables and of the constraints, infinite where there is none.
    names, x_names
        The name of each constraint's entry, and of the variable that each entry of ``x`` is of.
    """

    def __init__(self, driver: Driver) -> None:
        if sum(meta["size"] for meta in driver._objs.values()) != 1 or not driver._designvars:
            raise InputError("VerifiedDriver needs one scalar objective and some design variables.")
        driver._check_for_invalid_desvar_values()
        driver._total_jac = None
        self._driver = driver
        self.model = driver._problem().model
        check_order(self.model)
        self.start = np.hstack([np.ravel(v) for v in driver.get_design_var_values().values()])
        self.x_lower, self.x_upper = self._bounds("design_var", driver._designvars)
        self.lower, self.upper = self._bounds("constraint", driver._cons)
        ((self.objective_name, objective),) = driver._objs.items()
        self._objective_scaling = _scaling(objective).ravel()
        self.x_names = [
            name for name, meta in driver._designvars.items() for _ in range(meta["size"])
        ]
        self.names = [
            name if meta["size"] == 1 else f"{name}[{index}]"
            for name, meta in driver._cons.items()
            for index in range(meta["size"])
        ]

    def evaluate(self, x: Array) -> Array:
        """Run the model at ``x``, and give its responses."""
        driver = self._driver
        if HAS_AUTOSCALER:
            driver._vectors["design_var"].set_data(x, driver_scaling=True)
            driver._set_design_vars(driver_scaling=True)
        else:
            for name in driver._designvars:
                driver.set_design_var(name, x[np.equal(self.x_names, name)])
        driver._run_solve_nonlinear()
        values = driver.get_objective_values() | driver.get_constraint_values()
        return np.hstack([np.ravel(value) for value in values.values()])

    def jacobian(self) -> Array:
        """The responses' derivatives where the model last ran."""
        driver = self._driver
        of, wrt = [*driver._objs, *driver._cons], list(driver._designvars)
        return np.array(driver._compute_totals(of, wrt, return_format="array"))

    def objective(self) -> float:
        """The objective where the model last ran, in the user's own units."""
        # Before 3.44, OpenMDAO converts to the declared units only as part of the scaling.
        (value,) = self._driver.get_objective_values(driver_scaling=not HAS_AUTOSCALER).values()
        scaler, adder = (1, 0) if HAS_AUTOSCALER else self._objective_scaling
        return float(np.ravel(value)[0] / scaler - adder)

    def standings(self, responses: Array) -> list[Standing]:
        """Each constraint's entry, with these responses, in the user's own units."""
        scalers, adders = np.hstack(
            [np.empty((2, 0)), *(_scaling(meta) for meta in self._driver._cons.values())]
        )
        table = np.array([self.lower, responses[1:], self.upper]) / scalers - adders
        table = np.where(scalers < 0, table[::-1], table)
        return [
            (name, None if np.isinf(low) else low, value, None if np.isinf(high) else high)
            for name, (low, value, high) in zip(self.names, table.T.tolist(), strict=True)
        ]

    @contextmanager
    def recorded(self) -> Iterator[None]:
        """Count one iteration, and give the model's state at the end of it to the recorders."""
        with RecordingDebugging(self._driver._get_name(), self._driver.iter_count, self._driver):
            yield
        self._driver.iter_count += 1

    def _bounds(self, kind: str, variables: dict[str, Any]) -> tuple[Array, Array]:
        pairs = [np.empty((2, 0))]
        for name, meta in variables.items():
            low, high, equals = self._scaled_limits(kind, name, meta)
            if meta.get("equals") is not None:
                low = high = equals
            pair = np.empty((2, meta["size"]))
            pair[0] = -np.inf if low is None else low
            pair[1] = np.inf if high is None else high
            pair = np.where(np.abs(pair) < NO_BOUND, pair, [[-np.inf], [np.inf]])
            # A negative scaler turns a lower bound into an upper one.
            flipped = _scaling(meta)[0] < 0
            pairs.append(np.where(flipped, np.where(np.isinf(pair), -pair, pair)[::-1], pair))
        lower, upper = np.hstack(pairs)
        return lower, upper

    def _scaled_limits(self, kind: str, name: str, meta: dict[str, Any]) -> list[Any]:
        """A variable's ``lower``, ``upper`` and ``equals``, in the driver's scaling."""
        if not HAS_AUTOSCALER:
            return [meta.get(limit) for limit in _LIMITS]
        bounds = self._driver.autoscaler.get_bounds_scaling(kind)
        if isinstance(bounds, tuple):  # OpenMDAO 3.44.0 and 3.45.0 give a vector for each limit
            return [None if vector is None else vector[name] for vector in bounds]
        return [getattr(bounds[name], limit) for limit in _LIMITS]


def _scaling(meta: dict[str, Any]) -> Array:
    """The scaler and the adder that take each entry from its declared units to the driver's."""
    # Before OpenMDAO 3.44, the totals also hold the conversion from the model's units.
    prefix = "total_" if HAS_AUTOSCALER else ""
    scaler, adder = meta[f"{prefix}scaler"], meta[f"{prefix}adder"]
    pair = np.empty((2, meta["size"]))
    pair[0] = 1 if scaler is None else np.ravel(scaler)
    pair[1] = 0 if adder is None else np.ravel(adder)
    return pair
