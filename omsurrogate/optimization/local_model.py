"""The problem as seen from one verified design: its natural scales, tolerances and merit."""

from __future__ import annotations

import numpy as np
from scipy.optimize import nnls

from omsurrogate.arrays import Array
from omsurrogate.optimization.design import Design
from omsurrogate.optimization.tuning import MERIT

STATIONARY = 0.02  # the slope toward feasibility, of a usual 1, that counts as none


class LocalModel:
    """Scales that make a step of length 1 change each response by about 1, whatever its units.

    Parameters
    ----------
    shifts
        Takes a step in ``x`` to the change in position.
    jacobian
        Of the responses at the design.
    flows
        The number of them that ``shifts`` is a root mean square over.

    Attributes
    ----------
    to_x
        Takes a step in scaled variables to one in ``x``.
    trusted
        Takes a step in ``x`` to the vector whose length the trust region limits. Variables that do
        not reach the flow are exact in the model, and are not limited.
    scales
        The slope of each response in the scaled variables.
    lower, upper
        The constraints' bounds, with inequalities drawn in, so that a design that is slightly off
        its target, or is solved again from a cold start, still meets the user's own.
    """

    def __init__(
        self, design: Design, x: Array, shifts: Array, jacobian: Array, flows: int = 1
    ) -> None:
        self._design = design
        span = design.x_upper - design.x_lower
        span = np.where(np.isfinite(span), span, np.maximum(np.abs(x), 1))
        free = span > 0
        spans = np.eye(len(x))[:, free] * span[free]
        travel = MERIT.range_cost * np.linalg.pinv(spans)
        _, gains, mixes = np.linalg.svd(np.vstack([shifts, travel]) @ spans, full_matrices=False)
        self.to_x = spans @ mixes.T / gains
        self.trusted = np.vstack([shifts, travel * shifts.any(axis=0)])
        self.scales = np.maximum(np.linalg.norm(jacobian @ self.to_x, axis=1), 1e-12)

        # One flow's own alpha counts for less in the mean of many, but its lift is held as closely.
        self._tolerance = MERIT.feasible_distance * self.scales[1:] / flows**0.5
        room = design.upper - design.lower
        margin = np.minimum(2 * self._tolerance, room / 2)
        self.lower, self.upper = design.lower + margin, design.upper - margin
        self._allowed = np.where(
            room < 2 * self._tolerance, self._tolerance, 1e-6 * self._tolerance
        )

    def length(self, step: Array) -> float:
        return float(np.linalg.norm(self.trusted @ step))

    def excess(self, responses: Array) -> Array:
        """How far each constraint is past its drawn-in bounds, with its sign."""
        return responses[1:] - responses[1:].clip(self.lower, self.upper)

    def distance(self, responses: Array) -> float:
        """From the drawn-in bounds, roughly in degrees of position."""
        return float(np.linalg.norm(self.excess(responses) / self.scales[1:]))

    def violated(self, responses: Array) -> list[str]:
        """The names of the user's constraints that do not hold."""
        design = self._design
        beyond = np.abs(design.excess(responses))
        return [design.names[index] for index in np.flatnonzero(~(beyond <= self._allowed))]

    def multipliers(self, x: Array, responses: Array, jacobian: Array) -> Array:
        """The weight of each response in the Lagrangian at ``x``. The objective's is 1."""
        normals, entries, signs = self._active(x, responses, jacobian)
        weights = _non_negative_mix(normals, -jacobian[0] @ self.to_x / self.scales[0])
        multipliers = np.zeros(len(responses) - 1 + len(x))
        np.add.at(multipliers, entries, signs * weights)
        return np.append(1, multipliers[: len(responses) - 1] * self.scales[0] / self.scales[1:])

    def conflict(self, x: Array, responses: Array, jacobian: Array) -> tuple[np.ndarray, list[str]]:
        """If no step from ``x`` nears the violated constraints: the ones involved, and their names.

        Then some of the normals there, with one of a violated constraint, add up to nothing.
        """
        normals, entries, _ = self._active(x, responses, jacobian)
        excess = np.append(self.excess(responses), 0 * x)[entries]
        violated = np.abs(excess) > np.append(self._tolerance, np.ones(len(x)))[entries]
        system = np.column_stack([normals, violated])
        weights = _non_negative_mix(system, np.append(0 * normals[0], 1))
        if np.linalg.norm(weights @ normals) > STATIONARY or not violated.any():
            return np.empty(0, int), []
        involved = np.unique(entries[weights > 0.01 * weights.max()])
        names = [*self._design.names, *(f"the bounds of {name}" for name in self._design.x_names)]
        return involved[involved < len(self.lower)], list(dict.fromkeys(names[n] for n in involved))

    def penalties(self, now: Array, then: Array, multipliers: Array) -> Array:
        """What the merit adds for a unit of each constraint's excess, on a step from ``now``.

        It is a little more than the constraint's multiplier at the step's end, and is raised if
        need be so that a step toward feasibility lowers the merit.
        """
        least = MERIT.least_penalty * self.scales[0] / self.scales[1:]
        penalties = np.maximum(MERIT.multiplier_factor * np.abs(multipliers[1:]), least)
        relief = penalties @ (np.abs(self.excess(now)) - np.abs(self.excess(then)))
        return penalties * (
            max(1, MERIT.multiplier_factor * (then[0] - now[0]) / relief) if relief > 0 else 1
        )

    def merit(self, responses: Array, penalties: Array) -> float:
        """The objective, plus each constraint's excess times its penalty."""
        return float(responses[0] + penalties @ np.abs(self.excess(responses)))

    def _active(
        self, x: Array, responses: Array, jacobian: Array
    ) -> tuple[Array, np.ndarray, np.ndarray]:
        """The outward normal of each limit that is reached, its entry, and -1 for a lower one.

        Entries number the constraints, and then the variables.
        """
        design = self._design
        widths = np.linalg.norm(self.to_x, axis=1).clip(min=1e-300)
        scales = np.append(self.scales[1:], widths)
        slopes = np.vstack([jacobian[1:] @ self.to_x, self.to_x]) / scales[:, None]
        values = np.append(responses[1:], x)
        rooms = (
            values - np.append(self.lower, design.x_lower),
            np.append(self.upper, design.x_upper) - values,
        )
        sides, entries = np.nonzero(np.array(rooms) / scales < MERIT.feasible_distance)
        signs = 2 * sides - 1
        return signs[:, None] * slopes[entries], entries, signs


def _non_negative_mix(rows: Array, target: Array) -> Array:
    """The mix of ``rows`` that is nearest to ``target``. Of several, a small one."""
    if not len(rows):
        return np.empty(0)
    system = np.vstack([rows.T, 1e-3 * np.eye(len(rows))])
    return np.asarray(
        nnls(system, np.append(target, np.zeros(len(rows))), maxiter=100 * len(rows))[0]
    )
