"""Bring onsets to rest by turns with the flow, where Newton's method circles about them.

An onset moves the pressure that it depends on, and beside a shock or a bubble it may have a long
way to drift. With the onsets held, each flow takes a step or two.
"""

from __future__ import annotations

import numpy as np

from omsurrogate.cfd.builtin.equations import Iterate
from omsurrogate.cfd.builtin.newton import FINAL, NEAR_TIME_STEP, converge
from omsurrogate.cfd.builtin.run import Run
from omsurrogate.cfd.builtin.transition import TransitionalEquations

HELD = FINAL._replace(norm=3e-5, cl=1e-3, cd=1e-4, most_steps=10)
MOST_TURNS, SHARE = 80, 0.6
MOST_FAILURES = 4  # turns whose flow does not settle
AT_REST = 2e-4  # of place


def relaxed(
    equations: TransitionalEquations, at: Iterate, cl: float | None, run: Run
) -> Iterate | None:
    """A start that is close to a solution, or None if the onsets do not come to rest."""
    onsets, failures = equations.onsets(at), 0
    for _ in range(MOST_TURNS):
        with equations.holding(onsets):
            at, converged = converge(equations, at, NEAR_TIME_STEP, HELD, cl, run)
        failures += not converged
        if failures > MOST_FAILURES:
            return None
        moves = equations.onsets(at) - onsets
        if converged and np.abs(moves).max() < AT_REST:
            return at
        onsets = onsets + SHARE * moves
    return None
