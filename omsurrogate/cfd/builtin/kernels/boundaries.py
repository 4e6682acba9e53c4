"""The conditions at the wall and at the far field. Each changes the residual of one node."""

from __future__ import annotations

from omsurrogate.cfd.builtin.kernels import fields as f
from omsurrogate.cfd.builtin.kernels.compiling import formula
from omsurrogate.cfd.builtin.kernels.convection import dissipation, euler_flux
from omsurrogate.cfd.builtin.kernels.fields import Node, Stream
from omsurrogate.cfd.builtin.kernels.numbers import Number, Table, inverse, larger, smaller, sqrt
from omsurrogate.cfd.builtin.kernels.viscous import FREE_STREAM_EDDY
from omsurrogate.cfd.flow import GAMMA

_RIEMANN = 2 / (GAMMA - 1)


@formula
def _boundary_face(k: Node, layer: Node, metrics: Table) -> tuple[Number, Number, Number]:
    """The outward unit normal and the length of the face that closes the node's cell."""
    back, below = k - f.AROUND, k - layer
    x = f.rise(metrics, f.FACE_AROUND, k, back) + f.rise(metrics, f.FACE_OUTWARD, k, below)
    y = f.rise(metrics, f.FACE_AROUND + 1, k, back) + f.rise(metrics, f.FACE_OUTWARD + 1, k, below)
    return f.unit_and_length(x, y)


@formula
def wall(k: Node, layer: Node, state: Table, metrics: Table, out: Table) -> None:
    """No flow through the wall, and for RANS, none along it. No mass or heat crosses it."""
    nx, ny, _ = _boundary_face(k, layer, metrics)
    size = f.unit_and_length(metrics[f.FACE_OUTWARD, k], metrics[f.FACE_OUTWARD + 1, k])[2]
    mx, my = size * state[f.MOMENTUM_X, k], size * state[f.MOMENTUM_Y, k]
    if f.is_viscous(state):
        out[f.MOMENTUM_X, k], out[f.MOMENTUM_Y, k] = mx, my
        out[f.EDDY, k] = size * state[f.EDDY, k]
    else:
        swap = (mx - out[f.MOMENTUM_X, k]) * nx + (my - out[f.MOMENTUM_Y, k]) * ny
        out[f.MOMENTUM_X, k] += swap * nx
        out[f.MOMENTUM_Y, k] += swap * ny


@formula
def far_field(
    k: Node,
    layer: Node,
    state: Table,
    gas: Table,
    metrics: Table,
    stream: Stream,
    out: Table,
) -> None:
    """Roe's flux, between the node and the state that the Riemann invariants give outside it."""
    nx, ny, area = _boundary_face(k, layer, metrics)
    density, vx, vy = state[f.DENSITY, k], gas[f.VX, k], gas[f.VY, k]
    own_speed, free_speed = vx * nx + vy * ny, stream.vx * nx + stream.vy * ny
    leaving, entering = own_speed + _RIEMANN * gas[f.SOUND, k], free_speed - _RIEMANN
    speed, sound = 0.5 * (leaving + entering), (0.5 / _RIEMANN) * (leaving - entering)
    # Entropy and the velocity along the boundary come from upstream.
    if free_speed.real > 0:
        far_vx, far_vy = vx + (speed - own_speed) * nx, vy + (speed - own_speed) * ny
        ratio = sound * inverse(gas[f.SOUND, k])
        far_density = density * ratio * ratio * ratio * ratio * ratio
    else:
        far_vx = stream.vx + (speed - free_speed) * nx
        far_vy = stream.vy + (speed - free_speed) * ny
        far_density = sound * sound * sound * sound * sound
    far_pressure = far_density * sound * sound * (1 / GAMMA)
    far_enthalpy = 0.5 * (_RIEMANN * sound * sound + far_vx * far_vx + far_vy * far_vy)

    share = inverse(1 + sqrt(density * inverse(far_density)))
    roe_vx, roe_vy = vx + share * (far_vx - vx), vy + share * (far_vy - vy)
    roe_enthalpy = gas[f.ENTHALPY, k] + share * (far_enthalpy - gas[f.ENTHALPY, k])
    roe_sound = sqrt((GAMMA - 1) * (roe_enthalpy - 0.5 * (roe_vx * roe_vx + roe_vy * roe_vy)))
    jump = (
        density - far_density,
        state[f.MOMENTUM_X, k] - far_density * far_vx,
        state[f.MOMENTUM_Y, k] - far_density * far_vy,
        state[f.ENERGY, k] - far_density * far_enthalpy + far_pressure,
    )
    damping = dissipation(roe_vx, roe_vy, roe_sound, nx, ny, stream.floor, jump)
    inside = euler_flux(density, vx, vy, gas[f.PRESSURE, k], gas[f.ENTHALPY, k], nx, ny)
    outside = euler_flux(far_density, far_vx, far_vy, far_pressure, far_enthalpy, nx, ny)
    for row in range(f.EDDY):
        out[row, k] += 0.5 * area * (inside[row] + outside[row] + damping[row])
    if f.is_viscous(state):
        volume = 0.5 * area * (own_speed + speed)
        out[f.EDDY, k] += larger(volume, 0.0) * state[f.EDDY, k]
        out[f.EDDY, k] += smaller(volume, 0.0) * FREE_STREAM_EDDY
