"""Exact mirror symmetry: a section upside down at minus alpha has the mirrored answer.

A symmetric network learns only *upright* flows: those whose lift is about zero or more by thin-
airfoil theory. It is asked about the mirror image of any other. So each case teaches both ways up,
and none of the network is spent on learning the same flow twice. Near zero lift the two answers are
blended, which keeps the result smooth.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import permutations

import numpy as np

from omsurrogate.arrays import Named, Values, library_of
from omsurrogate.cfd.variables import CP_X, OUTPUTS
from omsurrogate.geometry.encoding import SIZE, ZERO_LIFT_ANGLE

BLEND = 0.75  # degrees to each side of zero lift
_OTHER_SIDE = np.roll(np.arange(SIZE), SIZE // 2)
_SIDED = ("trip_{}", "xtr_{}", "xtr_{}_uncertainty")
_TWINS = {k.format(a): k.format(b) for k in _SIDED for a, b in permutations(("upper", "lower"))}
_REVERSED = np.arange(len(CP_X))[::-1].copy()


def mirrored_inputs(inputs: Named) -> Named:
    turned = {"ordinates": -inputs["ordinates"][..., _OTHER_SIDE], "alpha": -inputs["alpha"]}
    return _swapped(inputs) | turned


def mirrored_outputs(outputs: Named) -> Named:
    """Values that are not among the `OUTPUTS`, such as uncertainties, keep their signs."""
    mirrored = _swapped(outputs)
    for name in outputs.keys() & OUTPUTS.keys():
        if OUTPUTS[name].along_surface:
            mirrored[name] = outputs[name][..., _REVERSED]
        elif OUTPUTS[name].is_odd:
            mirrored[name] = -outputs[name]
    return mirrored


def lifting_angle(inputs: Named) -> Values:
    """Alpha from thin-airfoil theory's zero-lift line, in degrees. A mirror changes its sign."""
    ordinates = inputs["ordinates"]
    weights = library_of(ordinates).asarray(ZERO_LIFT_ANGLE, dtype=ordinates.dtype)
    return inputs["alpha"] - ordinates @ weights


def either_way_up(function: Callable[[Named], Named], inputs: Named) -> Named:
    """What a ``function`` of upright flows implies for any flows."""
    angle = lifting_angle(inputs)
    if (angle >= BLEND).all():
        return function(inputs)
    turned = mirrored_outputs(function(mirrored_inputs(inputs)))
    if (angle <= -BLEND).all():
        return turned
    t = (angle / BLEND).clip(-1, 1)
    share = 0.5 + t * (15 - t * t * (10 - 3 * t * t)) / 16  # its first two derivatives end at zero
    blended = {}
    for name, upright in function(inputs).items():
        own = share[..., None] if upright.ndim > share.ndim else share
        blended[name] = own * upright + (1 - own) * turned[name]
    return blended


def _swapped(named: Named) -> Named:
    """With those of the upper surface and of the lower one in each other's place."""
    return named | {_TWINS[name]: named[name] for name in _TWINS if name in named}
