"""The alphas at which a model gives some lifts, all found together."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import torch

from omsurrogate.arrays import Array, Named, Values, in_blocks
from omsurrogate.cfd.trim import estimated_alpha, lift_slope
from omsurrogate.surrogate.inputs import FLOWS_AT_ONCE, some_flows

if TYPE_CHECKING:
    from omsurrogate.surrogate.model import Model

FAR = 5.0  # degrees beyond the trained alphas
MAX_STEP = 2.0  # degrees, so that a step does not pass over the lift's peak
MAX_STEPS = 100
MANY = 50  # more flows than this take their first steps in single precision


def endless_lift(model: Model, alpha: Values, cl: Values) -> Values:
    """The predicted lift, made to rise without limit once ``alpha`` is far outside the domain.

    So every lift has an alpha, and an optimizer's trial step past stall needs no error. That alpha
    is outside the domain, so no result can rest on it.
    """
    low, high = model.alphas
    beyond = alpha - alpha.clip(low - FAR, high + FAR)
    return cl + beyond * abs(beyond)


def alphas_for(model: Model, inputs: Named, cl: Array) -> Array:
    """For each ``cl``, the alpha from the chord at which `endless_lift` rises through it.

    The search starts from thin-airfoil theory, so it ends on the attached part of the lift curve if
    that has the lift. Cl is met to 1e-13, or to about 1e-9 for `MANY` flows.

    Parameters
    ----------
    inputs
        The network's other inputs, for each flow. The ordinates may be one row for all.
    """

    def excess_in(dtype: torch.dtype | None) -> Callable[[Array, np.ndarray], Array]:
        def excess(alpha: Array, rows: np.ndarray) -> Array:
            some = some_flows(inputs, rows) | {"alpha": alpha}

            def of_block(block: slice) -> Named:
                return {"cl": model.evaluate(some_flows(some, block, dtype), brief=True)["cl"]}

            lift = in_blocks(of_block, len(rows), FLOWS_AT_ONCE)["cl"].astype(float)
            return np.asarray(endless_lift(model, alpha, lift) - cl[rows])

        return excess

    alpha = estimated_alpha(inputs["ordinates"], inputs["mach"], cl)
    slope = lift_slope(inputs["mach"])
    if len(cl) <= MANY:
        return _rising_roots(excess_in(None), alpha, slope, 1e-10)[0]
    alpha, slope = _rising_roots(excess_in(torch.float32), alpha, slope, 1e-4)
    return _rising_roots(excess_in(torch.float64), alpha, slope, 1e-6)[0]


def _rising_roots(
    function: Callable[[Array, np.ndarray], Array], x: Array, slope: Array, tolerance: float
) -> tuple[Array, Array]:
    """Secant steps on many functions at once, with bisection where one would leave its bracket.

    Each function is left once it is within ``tolerance`` of zero, after one more step that is not
    checked. Returns the roots and the last slopes.
    """
    x, slope = x.copy(), slope.copy()
    low, high = np.full_like(x, -np.inf), np.full_like(x, np.inf)
    rows, last = np.arange(len(x)), np.full((2, len(x)), np.nan)
    for _ in range(MAX_STEPS):
        at = x[rows]
        value = function(at, rows)
        secant = (value - last[1, rows]) / (at - last[0, rows])
        slope[rows] = np.where(np.isfinite(secant), secant, slope[rows])
        last[:, rows] = at, value
        low[rows] = np.where(value < 0, at, low[rows])
        high[rows] = np.where(value > 0, at, high[rows])
        ahead = at - (value / slope[rows].clip(min=1e-9)).clip(-MAX_STEP, MAX_STEP)
        inside = (low[rows] <= ahead) & (ahead <= high[rows])
        x[rows] = np.where(inside, ahead, (low[rows] + high[rows]) / 2)
        rows = rows[np.abs(value) > tolerance]
        if not rows.size:
            return x, slope
    x[rows] = np.nan
    return x, slope
