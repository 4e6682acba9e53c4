"""Where a laminar boundary layer turns turbulent, from the pressure on the wall.

The layer follows the integral equations of momentum and kinetic energy, in compressible flow past
an adiabatic wall. Its waves grow by the e^N envelope. Both use the fits to the Falkner-Skan
profiles of Drela and Giles (AIAA Journal 25, 1987), as Drela later revised them.

A given pressure cannot carry those equations past separation. There the layer keeps its thickness
and does not recover, and the waves grow faster. That ends the laminar part of a bubble within about
100 momentum thicknesses; a longer one would seldom be steady.
"""

from __future__ import annotations

import numpy as np

from omsurrogate.cfd.builtin.kernels.compiling import kernel, subroutine
from omsurrogate.cfd.builtin.kernels.numbers import Number, larger, smaller
from omsurrogate.cfd.flow import GAMMA, SUTHERLAND

SUBSTEPS = 3  # between two nodes
STAGNATION_SHAPE = 2.24
SEPARATING = (3.1, 3.9)  # shape factors, between which the layer comes to count as separated
MOST_RISE = 0.05  # of the shape factor, over one momentum thickness of length
BUBBLE_GROWTH = 0.06  # added to N over such a length, where the layer has separated
N_SPREAD = 1.0
"""The onset is the mean over critical N this far to each side. So it has no jumps, even where the
waves stop growing just short of N."""
RAMP = 0.045
"""Of place, over which the production of turbulence rises from none to all. The ramp ends at the
onset. It was set on the tunnel's drag: see docs/transition.md."""
LAGGING = (0.5, 0.95)  # Mach numbers outside the layer, between which the lag rises to its most
HALVING_FALL = 0.05  # of the speed, over a ramp's length, that halves the lag


@subroutine
def smooth_step(x: Number) -> Number:
    """From 0 at x = 0 to 1 at x = 1, with no jump in slope or curvature."""
    x = smaller(larger(x, 0.0), 1.0)
    return x * x * x * (10 + x * (6 * x - 15))


@subroutine
def _separated(shape: Number) -> Number:
    return smooth_step((shape - SEPARATING[0]) / (SEPARATING[1] - SEPARATING[0]))


@subroutine
def _edge(pressure: Number, mach: Number, reynolds: Number) -> tuple[Number, Number, Number]:
    """The speed, the square of the Mach number, and the kinematic viscosity outside the layer."""
    temperature = (GAMMA * pressure) ** ((GAMMA - 1) / GAMMA)
    square = larger(mach * mach + 2 / (GAMMA - 1) * (1 - temperature), 1e-4 * mach * mach)
    mu = mach / reynolds * temperature**1.5 * (1 + SUTHERLAND) / (temperature + SUTHERLAND)
    return np.sqrt(square), square / temperature, mu * temperature / (GAMMA * pressure)


@subroutine
def _friction(shape: Number) -> Number:
    """Cf / 2, times the Reynolds number on the momentum thickness."""
    return 0.03635 * (5.5 - shape) ** 3 / (shape + 1) - 0.035


@subroutine
def _surplus(shape: Number) -> Number:
    """The dissipation, on the scale of `_friction`, less that friction."""
    short = larger(4 - shape, 1e-9)
    return 0.207 + 0.00205 * short**5 * np.sqrt(short) - _friction(shape)


@subroutine
def _energy_shape(shape: Number) -> Number:
    past = shape - 4.35
    return 1.528 + past * past * ((0.0111 - 0.0278 * past) / (shape + 1) - 0.0002 * shape * shape)


@subroutine
def _growth(shape: Number, reynolds: Number) -> Number:
    """Of N, over one momentum thickness of length, at the Reynolds number on that thickness."""
    h = 1 / (shape - 1)
    critical = 2.492 * h**0.43 + 0.7 * (np.tanh(14 * h - 9.24) + 1)
    per_reynolds = 0.028 * (shape - 1) - 0.0345 * np.exp(-((3.87 * h - 2.52) ** 2))
    unstable = smooth_step((np.log(reynolds) / np.log(10) - critical) / 0.2 + 0.5)
    thickening = -0.05 + h * (2.7 + h * (3 * h - 5.5))
    return unstable * per_reynolds * thickening + BUBBLE_GROWTH * _separated(shape)


@subroutine
def _advance(
    square: Number, shape: Number, length: Number, gain: Number, mach2: Number, reach: Number
) -> tuple[Number, Number]:
    """The square of the momentum thickness and the kinematic shape factor, one step on.

    ``gain`` is the rise in the logarithm of the speed, and ``reach`` is viscosity over speed. The
    step is implicit in the terms that are stiff near the stagnation point.
    """
    separated, attached = _separated(shape), smaller(shape, 4.0)
    true_shape = attached * (1 + 0.113 * mach2) + 0.29 * mach2
    half = np.exp(-(true_shape + 2 - mach2) * gain)
    ahead = (square * half + 2 * _friction(attached) * reach * length) * half
    middle, energy = (square + ahead) / 2, _energy_shape(attached)

    viscous = reach * length / middle
    flux = 2 * (0.064 / (attached - 0.8) + 0.251) * mach2 / energy
    push = _surplus(attached) * viscous - (flux + 1 - true_shape) * gain
    stiffness = (_surplus(attached) - _surplus(attached - 0.01)) * viscous
    rise = -0.01 * push / (_energy_shape(attached - 0.01) / energy - 1 + 0.7 * stiffness)
    limit = MOST_RISE * length / np.sqrt(middle) if rise.real > 0 else 0.5 * (attached - 1.9)
    rise = limit * np.tanh(rise / limit)
    return ahead + separated * (square - ahead), shape + rise - separated * smaller(rise, 0.0)


@subroutine
def _lagged(
    pressures: np.ndarray, places: np.ndarray, mach: Number, reynolds: Number
) -> np.ndarray:
    """For each node, the place of the onset if N is reached there.

    The layer thins along the ramp, which raises the pressure there, and by much in nearly sonic
    flow. Waves that grew on that rise would draw the onset forward, and might hold it anywhere. So
    there the onset lags by up to a whole ramp. A falling speed cuts the lag short, so that the
    layer is still turbulent by the foot of a shock.
    """
    found = places + 0 * pressures
    behind, lag = _edge(pressures[-1], mach, reynolds)[0], 0 * found[0]
    for node in range(len(places) - 2, -1, -1):
        speed, mach2, _ = _edge(pressures[node], mach, reynolds)
        stride = max(places[node + 1] - places[node], 1e-9) / RAMP
        haste = 1 + (larger(np.log(speed / behind), 0.0) / stride / HALVING_FALL) ** 2
        lag = RAMP / haste + (lag - RAMP / haste) * np.exp(-haste * stride)
        share = (mach2 - LAGGING[0] ** 2) / (LAGGING[1] ** 2 - LAGGING[0] ** 2)
        found[node] += smooth_step(share) * lag
        behind = speed
    return found


@kernel
def onset(
    pressures: np.ndarray,
    lengths: np.ndarray,
    places: np.ndarray,
    mach: Number,
    reynolds: Number,
    ncrit: float,
) -> Number:
    """The `_lagged` place at which N reaches ``ncrit``, or the last place if it never does.

    The nodes run downstream from the stagnation point, and ``lengths`` lie between them.
    """
    lagged = _lagged(pressures, places, mach, reynolds)
    speed, mach2, nu = _edge(pressures[1], mach, reynolds)
    square, shape = 0.085 * nu * lengths[0] / speed, STAGNATION_SHAPE + 0 * speed
    grown, rate, place = 0 * speed, 0 * speed, lagged[1]
    for node in range(1, len(pressures) - 1):
        first = speed, mach2, nu
        last = _edge(pressures[node + 1], mach, reynolds)
        length, stride = lengths[node] / SUBSTEPS, (lagged[node + 1] - lagged[node]) / SUBSTEPS
        for _ in range(SUBSTEPS):
            before, reach = speed, nu / speed
            speed += (last[0] - first[0]) / SUBSTEPS
            mach2 += (last[1] - first[1]) / SUBSTEPS
            nu += (last[2] - first[2]) / SUBSTEPS
            gain, reach = np.log(speed / before), (reach + nu / speed) / 2
            square, shape = _advance(square, shape, length, gain, mach2, reach)
            thickness, earlier = np.sqrt(square), rate
            rate = _growth(shape, thickness * speed / nu) / thickness
            more = (earlier + rate) / 2 * length
            for share in (0.125, 0.375, 0.625, 0.875):
                short = (ncrit - grown - share * more) / (2 * N_SPREAD)
                place += stride / 4 * smooth_step(short + 0.5)
            grown += more
            if grown.real > ncrit + N_SPREAD:
                return place
    return place
