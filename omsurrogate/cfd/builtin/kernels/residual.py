"""The discrete equations: what flows out of each node's cell, less what is made in it.

They are those of the recipe in `su2.recipe`, on the median dual of the mesh. Every derivative that
the solver uses is taken from this one function.
"""

from __future__ import annotations

import numpy as np

from omsurrogate.cfd.builtin.kernels import boundaries, convection, viscous
from omsurrogate.cfd.builtin.kernels import fields as f
from omsurrogate.cfd.builtin.kernels.compiling import formula, kernel
from omsurrogate.cfd.builtin.kernels.fields import Node, Stream, Work
from omsurrogate.cfd.builtin.kernels.numbers import Number, Table, inverse


@formula
def _outflow(fluxes: tuple[Table, Table], row: int, k: Node, layer: Node) -> Number:
    around = fluxes[0][row, k] - fluxes[0][row, k - f.AROUND]
    return around + fluxes[1][row, k] - fluxes[1][row, k - layer]


@kernel
def residual(
    state: Table,
    metrics: Table,
    weights: np.ndarray,
    width: int,
    stream: Stream,
    compact: bool,
    work: Work,
    out: Table,
) -> None:
    """Fill ``out`` with each equation's imbalance times its weight. A layer has ``width`` nodes.

    A node's residual depends on the nodes within two steps of it. With ``compact`` it is an
    approximation that depends on those within one: the gradients and the shock sensor stay as the
    last full call left them in ``work``, and the fourth difference is folded into the second.
    """
    is_viscous, layer, size = f.is_viscous(state), Node(width), state.real.shape[1]
    first, last = width, size - width
    gas, viscosity = work.gas, work.viscosities

    convection.gas_properties(gas, 0, size, (state,))
    if not compact:
        convection.laplacians(work.laplacians, first, last, (layer, state, gas, metrics))
    if is_viscous:
        viscous.viscosities(viscosity, 0, size, (state, gas, stream.mu))
        viscous.turbulence_sinks(work.source, first, last, (layer, gas, viscosity, metrics))
        if not compact:
            viscous.gradients(work.gradients, first, last, (layer, gas, viscosity, metrics))

    for way in range(2):
        step = layer if way else f.AROUND
        face, end = (f.FACE_OUTWARD, last - width) if way else (f.FACE_AROUND, last)
        inviscid = step, face, state, gas, work.laplacians, metrics, stream.floor, compact
        convection.convective_fluxes(work.convected[way], first, end, inviscid)
        if is_viscous:
            diffusing = step, face, gas, viscosity, work.gradients, metrics
            viscous.viscous_fluxes(work.diffused[way], first, end, diffusing)

    for row in range(f.EDDY):
        for k in range(first, last):
            out[row, Node(k)] = _outflow(work.convected, row, Node(k), layer)
    if is_viscous:
        for row in range(f.MOMENTUM_X, f.EDDY):
            for k in range(first, last):
                out[row, Node(k)] += _outflow(work.diffused, row, Node(k), layer)
        per_unit = inverse(f.EDDY_UNIT * stream.mu)
        for k in range(first, last):
            curvature = _outflow(work.diffused, 0, Node(k), layer) * (viscous.CB2 / viscous.SIGMA)
            local = curvature * viscosity[f.NU_TILDE, Node(k)] + work.source[0, Node(k)]
            out[f.EDDY, Node(k)] = per_unit * (
                _outflow(work.diffused, f.EDDY, Node(k), layer) + local
            )

    for line in range(1, width - 1):
        boundaries.wall(Node(first + line), layer, state, metrics, out)
        boundaries.far_field(Node(last - width + line), layer, state, gas, metrics, stream, out)
    for row in range(len(weights)):
        for k in range(size):
            weight = weights[row, Node(k)]
            out[row, Node(k)] = weight * out[row, Node(k)] if weight else 0.0
