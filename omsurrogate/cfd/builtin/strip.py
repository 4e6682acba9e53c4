"""Settle a shock or a trailing edge by itself, while the rest of the flow is held.

After a step, or a move to a finer mesh, most of the residual often lies in a few lines of cells.
There the equations are far from linear, and a few steps on those lines alone cost a fraction
of the steps on the whole mesh that they save.
"""

from __future__ import annotations

import numpy as np
from scipy.ndimage import convolve1d

from omsurrogate.cfd.builtin.equations import Cells, Evaluated, Iterate
from omsurrogate.cfd.builtin.stencil import HALO, Layout
from omsurrogate.cfd.builtin.step import Stepper

LINES = 44
LEAST_LINES = 150  # of a mesh on which this pays
LEAST_NORM, LEAST_SHARE = 1e-3, 0.4  # of the residual in the strip; the share is of its square
TIME_STEP, STEPS = 100.0, 6
ENOUGH = 0.05  # of the strip's first residual
STALE = 5  # iterations of GMRES, after which the preconditioner is made again


def settle_worst_strip(cells: Cells, at: Evaluated) -> Evaluated:
    """``at`` itself, unless much of its residual lies in one strip."""
    layout = cells.layout
    if layout.lines < LEAST_LINES or not LEAST_NORM < at.norm < np.inf:
        return at
    by_line = (layout.unpadded(at.residual) ** 2).sum(axis=(0, 1))
    by_strip = convolve1d(by_line, np.hanning(LINES - 1), mode="wrap")
    if by_strip.max() < max(LEAST_SHARE * by_line.sum(), LEAST_NORM**2 * layout.layers):
        return at

    narrow = Layout(layout.layers, LINES, closed=False)
    lines = (by_strip.argmax() + np.arange(narrow.width) - narrow.width // 2) % layout.lines
    places = (np.arange(layout.layers + 2)[:, None] * layout.width + lines + HALO).ravel()
    weights = np.zeros((len(at.state), narrow.size))
    narrow.unpadded(weights)[:] = narrow.unpadded(cells.weights.take(places, axis=1))
    strip = Cells(narrow, cells.metrics.take(places, axis=1), weights, cells.mach, cells.reynolds)
    state = at.state.copy()
    state[:, places] = _settled(strip, Iterate(state.take(places, axis=1), at.alpha)).state
    return cells.evaluate(Iterate(layout.padded(layout.unpadded(state)), at.alpha))


def _settled(strip: Cells, start: Iterate) -> Iterate:
    stepper, time_step, stale = Stepper(strip), TIME_STEP, True
    at = first = strip.evaluate(start)
    for _ in range(STEPS):
        if stale:
            stepper.refresh(at, time_step)
        found = stepper.step(at, time_step)
        trial = stepper.take(at, found.x).point
        if trial.norm < 1.2 * at.norm:
            at, stale = trial, found.iterations > STALE
        else:
            time_step, stale = time_step / 4, True
        if at.norm < ENOUGH * first.norm:
            break
    return at
