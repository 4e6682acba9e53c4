"""The user's problem as flat arrays."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from openmdao.core.driver import Driver

from omsurrogate.arrays import Array
from omsurrogate.components.internals import DriverAccess, problem_of
from omsurrogate.components.order import check_order
from omsurrogate.errors import InputError
from omsurrogate.optimization.outcome import ConstraintValue

_NO_BOUND = 1e30  # as OpenMDAO writes one


class Design:
    """Variables ``x``, and *responses*: the objective and then the constraints. All are scaled.

    Attributes
    ----------
    start
        The variables as the run found them, moved inside their bounds.
    x_lower, x_upper, lower, upper
        Bounds of the variables and of the constraints, infinite where there is none.
    names, x_names
        The name of each constraint's entry, and of the variable that each entry of ``x`` is of.
    """

    def __init__(self, driver: Driver) -> None:
        self._driver, self._access = driver, (access := DriverAccess(driver))
        if sum(meta["size"] for meta in access.objectives.values()) != 1 or not access.design_vars:
            raise InputError("VerifiedDriver needs one scalar objective and some design variables.")
        self.model = problem_of(driver).model
        check_order(self.model)
        self.x_lower, self.x_upper = self._bounds("design_var", access.design_vars)
        self.lower, self.upper = self._bounds("constraint", access.constraints)
        given = np.hstack([np.ravel(value) for value in driver.get_design_var_values().values()])
        self.start: Array = given.clip(self.x_lower, self.x_upper)
        (self.objective_name,) = access.objectives
        self.x_names = [
            name for name, meta in access.design_vars.items() for _ in range(meta["size"])
        ]
        self.names = [
            name if meta["size"] == 1 else f"{name}[{index}]"
            for name, meta in access.constraints.items()
            for index in range(meta["size"])
        ]

    def evaluate(self, x: Array) -> Array:
        """Run the model at ``x``, and give its responses."""
        self._access.run_model(x)
        values = self._driver.get_objective_values() | self._driver.get_constraint_values()
        return np.hstack([np.ravel(value) for value in values.values()])

    def jacobian(self) -> Array:
        """The responses' derivatives where the model last ran."""
        return self._access.totals()

    def objective(self) -> float:
        """The objective where the model last ran, in the user's own units."""
        return self._access.unscaled_objective()

    def excess(self, responses: Array) -> Array:
        """How far each constraint is past its bounds, with its sign."""
        return responses[1:] - responses[1:].clip(self.lower, self.upper)

    def recorded(self) -> AbstractContextManager[None]:
        """Count one iteration, and give the model's state at the end of it to the recorders."""
        return self._access.recorded()

    def constraint_values(self, responses: Array) -> list[ConstraintValue]:
        """Each constraint's entry, with these responses, in the user's own units."""
        scalings = map(self._access.scaling, self._access.constraints.values())
        scalers, adders = np.hstack([np.empty((2, 0)), *scalings])
        table = np.array([self.lower, responses[1:], self.upper]) / scalers - adders
        table = np.where(scalers < 0, table[::-1], table)
        return [
            ConstraintValue(
                name, None if np.isinf(low) else low, value, None if np.isinf(high) else high
            )
            for name, (low, value, high) in zip(self.names, table.T.tolist(), strict=True)
        ]

    def _bounds(self, kind: str, variables: dict[str, Any]) -> tuple[Array, Array]:
        pairs = [np.empty((2, 0))]
        for name, meta in variables.items():
            low, high, equals = self._access.limits(kind, name)
            if meta.get("equals") is not None:
                low = high = equals
            pair = np.empty((2, meta["size"]))
            pair[0] = -np.inf if low is None else low
            pair[1] = np.inf if high is None else high
            pair = np.where(np.abs(pair) < _NO_BOUND, pair, [[-np.inf], [np.inf]])
            # A negative scaler turns a lower bound into an upper one.
            flipped = self._access.scaling(meta)[0] < 0
            pairs.append(np.where(flipped, np.where(np.isinf(pair), -pair, pair)[::-1], pair))
        lower, upper = np.hstack(pairs)
        return lower, upper
