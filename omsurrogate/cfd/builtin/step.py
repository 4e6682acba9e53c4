"""One step of Newton's method with a pseudo time step.

It solves (M / dt + J) x = -R, where R is the weighted residual, J its Jacobian and M the inertia. A
step is one flat vector: the change of the state, and then that of alpha. Alpha changes only at a
target lift, which adds the linearized lift as one more equation.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from omsurrogate.cfd.builtin.equations import Cells, Equations, Evaluated, Iterate
from omsurrogate.cfd.builtin.gmres import Found, gmres
from omsurrogate.cfd.builtin.kernels.differences import displaced, shifted_change
from omsurrogate.cfd.builtin.kernels.update import limited_update
from omsurrogate.cfd.builtin.preconditioner import Preconditioner

LINEAR_TOLERANCE, MOST_ITERATIONS = 0.05, 15
MOST_CHANGE = 0.3  # of density, pressure or speed at a node in one step, as a share
MOST_TURN = 1.0  # of alpha in one step, in degrees
RESPONSE_TOLERANCE = 0.2  # of the flow's response to alpha, which only guides GMRES
_DIFFERENCE = 1e-7  # the greatest change of an unknown, in a product with the Jacobian


class Trial(NamedTuple):
    """Where a step leads, the greatest change that it asked for, and the nodes held back."""

    point: Evaluated
    change: float
    held: int


class Stepper:
    """Finds steps. It keeps its preconditioner until it is told to `refresh` it."""

    def __init__(self, cells: Cells) -> None:
        self._cells, self._preconditioner = cells, Preconditioner(cells)
        self._response: np.ndarray | None = None

    def refresh(self, at: Iterate, time_step: float) -> None:
        self._preconditioner.factor(at, time_step)
        self._response = None

    def step(
        self, at: Evaluated, time_step: float, cl: float | None = None, least_slope: float = 0.0
    ) -> Found:
        """With a ``cl``, the cells must be whole `Equations`.

        Alpha is held all the same if a degree of it would add less than ``least_slope`` to Cl.
        """
        multiply, right = partial(self._multiply, at, time_step), (-at.residual).astype(np.float32)
        solve = partial(gmres, multiply, tolerance=LINEAR_TOLERANCE, most=MOST_ITERATIONS)
        if cl is None:
            return solve(self._precondition, right)

        # The response to a degree of alpha is added to each direction, so that it keeps the lift.
        if self._response is None:
            turn = np.append(np.zeros(right.size, np.float32), np.float32(1))
            pushed = solve(self._precondition, multiply(turn), tolerance=RESPONSE_TOLERANCE)
            self._response = turn - pushed.x
        response, (lift, lift_change) = self._response, self._linearized_lift(at)
        slope = lift_change(response)
        if not slope > least_slope:
            return solve(self._precondition, right)

        def at_equal_lift(vector: np.ndarray) -> np.ndarray:
            direction = self._precondition(vector)
            return direction - lift_change(direction) / slope * response

        first = min(max((cl - lift) / slope, -MOST_TURN), MOST_TURN) * response
        found = solve(at_equal_lift, right - multiply(first))
        x = first + found.x
        return found._replace(x=x * (MOST_TURN / max(abs(float(x[-1])), MOST_TURN)))

    def take(self, at: Iterate, x: np.ndarray) -> Trial:
        step = x[:-1].reshape(at.state.shape)
        state, change, held = limited_update(at.state, step, MOST_CHANGE, self._cells.mach)
        return Trial(self._cells.evaluate(Iterate(state, at.alpha + float(x[-1]))), change, held)

    def _precondition(self, vector: np.ndarray) -> np.ndarray:
        x = np.empty(vector.size + 1, np.float32)
        self._preconditioner.solve(vector, x[:-1].reshape(vector.shape))
        x[-1] = 0
        return x

    def _multiply(self, at: Evaluated, time_step: float, x: np.ndarray) -> np.ndarray:
        """By a difference of the residual."""
        size = _DIFFERENCE / max(float(np.abs(x).max()), 1e-30)
        step, shares = x[:-1].reshape(at.state.shape), np.full(at.state.shape[1], size)
        moved = Iterate(displaced(at.state, step, shares), at.alpha + size * float(x[-1]))
        after, inertia = self._cells.residual(moved), self._cells.inertia
        return shifted_change(at.residual, after, inertia, time_step, step, shares, size)

    def _linearized_lift(self, at: Iterate) -> tuple[float, Callable[[np.ndarray], float]]:
        """The lift, and the function that gives its change over a step."""
        whole = self._cells
        assert isinstance(whole, Equations)
        with torch.enable_grad():
            state = torch.tensor(whole.near_wall(at.state), requires_grad=True)
            alpha = state.new_tensor(at.alpha, requires_grad=True)
            lift = whole.wall.loads(state, whole.mach, alpha, whole.reynolds).cl
            by_state, by_alpha = (
                slope.numpy() for slope in torch.autograd.grad(lift, [state, alpha])
            )

        def change(x: np.ndarray) -> float:
            near_wall = whole.near_wall(x[:-1].reshape(at.state.shape))
            return float(np.vdot(by_state, near_wall) + by_alpha * x[-1])

        return lift.item(), change
