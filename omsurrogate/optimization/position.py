"""Position: surface slopes and flow, all in degrees of an equally telling change of alpha.

It does not depend on how the user has parameterized or scaled the design. The corrections are
functions of it, and the trust region is measured in it. *Inputs* are an aero component's, as one
vector: the points, Mach, alpha and the Reynolds number.
"""

from __future__ import annotations

import numpy as np
import torch
from scipy.linalg import block_diag
from torch import Tensor

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import Gradient, Solution
from omsurrogate.components.variables import AERO_INPUTS
from omsurrogate.geometry.encoding import SLOPES
from omsurrogate.geometry.section import Section
from omsurrogate.surrogate.inputs import input_row, pull_back

DEGREES_PER_MACH = 30.0
DEGREES_PER_LOG_REYNOLDS = 0.5
_DEGREES = block_diag(SLOPES, DEGREES_PER_MACH, 1, DEGREES_PER_LOG_REYNOLDS)


def position_of_row(row: Tensor) -> Tensor:
    """From the network's row of inputs."""
    return torch.cat([row[:-1], row[-1:].log()]) @ torch.from_numpy(_DEGREES)


def position(inputs: Array) -> Array:
    return position_of_row(torch.from_numpy(row_of(inputs))).numpy()


def position_jacobian(inputs: Array) -> Array:
    by_row = _DEGREES.T.copy()
    by_row[-1, -1] /= inputs[-1]
    return np.array([flat(gradient) for gradient in pull_back(_section(inputs), by_row)])


def inputs_of(solution: Solution) -> Array:
    flow = solution.flow
    return np.append(solution.airfoil.coords, [flow.mach, flow.alpha, flow.reynolds])


def row_of(inputs: Array) -> Array:
    return input_row(_section(inputs), *inputs[-3:])


def flat(gradient: Gradient) -> Array:
    """By each of the inputs."""
    return np.hstack([np.ravel(getattr(gradient, name)) for name in AERO_INPUTS])


def _section(inputs: Array) -> Section:
    return Section(inputs[:-3].reshape(-1, 2))
