"""The problem as seen from one verified design: its natural scales, tolerances and merit."""

from __future__ import annotations

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.optimization.design import Design

FEASIBLE_DISTANCE = 1e-3  # degrees of position from an equality; about 2e-4 in transonic Cl
RANGE_COST = 0.3  # degrees charged for crossing a variable's range, so that no move is free
MULTIPLIER_SAFETY = 1.5
LEAST_WEIGHT = 0.3


class LocalModel:
    """Scales that make a step of length 1 change each response by about 1, whatever its units.

    Parameters
    ----------
    shifts
        Takes a step in ``x`` to the change in position.
    jacobian
        Of the responses at the design.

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

    def __init__(self, design: Design, x: Array, shifts: Array, jacobian: Array) -> None:
        self._design = design
        span = design.x_upper - design.x_lower
        span = np.where(np.isfinite(span), span, np.maximum(np.abs(x), 1))
        free = span > 0
        spans = np.eye(len(x))[:, free] * span[free]
        charge = RANGE_COST * np.linalg.pinv(spans)
        _, gains, mixes = np.linalg.svd(np.vstack([shifts, charge]) @ spans, full_matrices=False)
        self.to_x = spans @ mixes.T / gains
        self.trusted = np.vstack([shifts, charge * shifts.any(axis=0)])
        self.scales = np.maximum(np.linalg.norm(jacobian @ self.to_x, axis=1), 1e-12)

        self._tolerance = FEASIBLE_DISTANCE * self.scales[1:]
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
        beyond = np.abs(responses[1:] - responses[1:].clip(design.lower, design.upper))
        return [design.names[index] for index in np.flatnonzero(~(beyond <= self._allowed))]

    def merit_weights(self, now: Array, then: Array, jacobian: Array) -> Array:
        """What a unit of each constraint's excess costs, for a step between two sets of responses.

        It is a little more than the constraint's multiplier at the step's end, and is raised if
        need be so that a step toward feasibility lowers the merit.
        """
        slopes = jacobian @ self.to_x / self.scales[:, None]
        room = np.minimum(then[1:] - self.lower, self.upper - then[1:])
        active = room < self._tolerance
        multipliers = np.zeros(len(room))
        multipliers[active] = np.linalg.lstsq(slopes[1:][active].T, slopes[0], rcond=1e-2)[0]
        weights = np.maximum(MULTIPLIER_SAFETY * np.abs(multipliers), LEAST_WEIGHT)
        weights *= self.scales[0] / self.scales[1:]
        relief = weights @ (np.abs(self.excess(now)) - np.abs(self.excess(then)))
        return weights * (
            max(1, MULTIPLIER_SAFETY * (then[0] - now[0]) / relief) if relief > 0 else 1
        )

    def merit(self, responses: Array, weights: Array) -> float:
        return float(responses[0] + weights @ np.abs(self.excess(responses)))
