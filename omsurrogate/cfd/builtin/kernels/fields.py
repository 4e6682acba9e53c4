"""The rows of the arrays that the residual works on, and their values between nodes.

An array has a row for each quantity and a column for each node, as `Grid` numbers them. The next
node around the section is `AROUND` further on, and the next one outward is a whole layer further.
The free stream's density and speed of sound are 1, and so is its temperature.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from omsurrogate.cfd.builtin.kernels.compiling import formula
from omsurrogate.cfd.builtin.kernels.numbers import Number, Planes, Table, inverse, sqrt

Node = np.uint64
"""Unsigned, so that indexing needs no test for a count from the end."""
AROUND = Node(1)

# The state. Euler has no last row, which is nu tilde in units of `EDDY_UNIT` free-stream nu.
DENSITY, MOMENTUM_X, MOMENTUM_Y, ENERGY, EDDY = range(5)
EDDY_UNIT = 1000.0

# The metrics. The faces lie toward the next node around and outward, and have two rows each: x and
# y of a normal as long as the face. `INTERIOR` is 0 on the wall and the far field, and otherwise 1.
FACE_AROUND, FACE_OUTWARD = 0, 2
# `PRODUCTION` is the share of turbulence's production that acts: 0 where the flow is laminar.
X, Y, VOLUME, WALL_DISTANCE, INTERIOR, PRODUCTION = range(4, 10)

# The gas, and its viscosities.
VX, VY, PRESSURE, ENTHALPY, SOUND, TEMPERATURE = range(6)
MU, MU_EDDY, NU, NU_TILDE = range(4)

# The gradients, with two rows each.
GRAD_VX, GRAD_VY, GRAD_TEMPERATURE, GRAD_NU_TILDE = range(0, 8, 2)

# The undivided Laplacians have a row for each equation of the mean flow, and then this.
SHOCK_SENSOR = 4


class Stream(NamedTuple):
    """The free stream's velocity and viscosity, and the floor under the eigenvalues."""

    vx: Number
    vy: Number
    mu: Number
    floor: Number


class Work(NamedTuple):
    """The intermediate results. The fluxes are a pair: around, and outward."""

    gas: Table
    viscosities: Table
    gradients: Table
    laplacians: Table
    convected: tuple[Table, Table]
    diffused: tuple[Table, Table]
    source: Table

    @classmethod
    def of(cls, nodes: int, stepped: bool = False) -> Work:
        """With ``stepped``, for complex numbers."""

        def table(rows: int) -> Table:
            return Planes(*np.zeros((2, rows, nodes))) if stepped else np.zeros((rows, nodes))

        fluxes = (table(4), table(4)), (table(5), table(5))
        return cls(table(6), table(4), table(8), table(5), *fluxes, table(1))


@formula
def is_viscous(state: Table) -> bool:
    return len(state.real) > EDDY


@formula
def mean(field: Table, row: int, i: Node, j: Node) -> Number:
    return 0.5 * (field[row, i] + field[row, j])


@formula
def rise(field: Table, row: int, i: Node, j: Node) -> Number:
    return field[row, j] - field[row, i]


@formula
def unit_and_length(x: Number, y: Number) -> tuple[Number, Number, Number]:
    length = sqrt(x * x + y * y)
    per_length = inverse(length)
    return x * per_length, y * per_length, length


@formula
def gradient(field: Table, row: int, k: Node, layer: Node, metrics: Table) -> tuple[Number, Number]:
    """By Green and Gauss, over the node's dual cell."""
    back, below = k - AROUND, k - layer
    ahead, behind = rise(field, row, k, k + AROUND), rise(field, row, back, k)
    outer, inner = rise(field, row, k, k + layer), rise(field, row, below, k)
    x = ahead * metrics[FACE_AROUND, k] + behind * metrics[FACE_AROUND, back]
    y = ahead * metrics[FACE_AROUND + 1, k] + behind * metrics[FACE_AROUND + 1, back]
    x += outer * metrics[FACE_OUTWARD, k] + inner * metrics[FACE_OUTWARD, below]
    y += outer * metrics[FACE_OUTWARD + 1, k] + inner * metrics[FACE_OUTWARD + 1, below]
    weight = 0.5 * inverse(metrics[VOLUME, k])
    return x * weight, y * weight
