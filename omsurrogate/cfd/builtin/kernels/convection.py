"""The inviscid fluxes: the Jameson-Schmidt-Turkel scheme, with matrix dissipation."""

from __future__ import annotations

from omsurrogate.cfd.builtin.kernels import fields as f
from omsurrogate.cfd.builtin.kernels.compiling import at_each_node, formula
from omsurrogate.cfd.builtin.kernels.fields import Node, mean, rise
from omsurrogate.cfd.builtin.kernels.numbers import Number, Table, absolute, inverse, larger, sqrt
from omsurrogate.cfd.flow import GAMMA

SECOND_ORDER, FOURTH_ORDER = 0.5, 0.02  # the scheme's two coefficients
# In the compact residual: what the fourth difference counts for, once folded into the second, and
# the factor on the second that stands in for the change of the shock sensor.
FOLDED, SENSOR_GAIN = 4.0, 1.5
Four = tuple[Number, Number, Number, Number]


@at_each_node
def gas_properties(k: Node, state: Table) -> tuple[Number, ...]:
    per_density = inverse(state[f.DENSITY, k])
    vx, vy = state[f.MOMENTUM_X, k] * per_density, state[f.MOMENTUM_Y, k] * per_density
    kinetic = 0.5 * (vx * state[f.MOMENTUM_X, k] + vy * state[f.MOMENTUM_Y, k])
    pressure = (GAMMA - 1) * (state[f.ENERGY, k] - kinetic)
    enthalpy = (state[f.ENERGY, k] + pressure) * per_density
    temperature = GAMMA * pressure * per_density
    return vx, vy, pressure, enthalpy, sqrt(temperature), temperature


@formula
def _laplacian(field: Table, row: int, k: Node, layer: Node, interior: float) -> Number:
    """Undivided. A node on a boundary counts only its neighbours on that boundary."""
    around = rise(field, row, k, k + f.AROUND) + rise(field, row, k, k - f.AROUND)
    return around + interior * (rise(field, row, k, k + layer) + rise(field, row, k, k - layer))


@at_each_node
def laplacians(
    k: Node, layer: Node, state: Table, gas: Table, metrics: Table
) -> tuple[Number, ...]:
    """Of density, the momenta and total enthalpy per volume; and the shock sensor."""
    interior = metrics[f.INTERIOR, k].real
    of_pressure = _laplacian(gas, f.PRESSURE, k, layer, interior)
    return (
        _laplacian(state, f.DENSITY, k, layer, interior),
        _laplacian(state, f.MOMENTUM_X, k, layer, interior),
        _laplacian(state, f.MOMENTUM_Y, k, layer, interior),
        _laplacian(state, f.ENERGY, k, layer, interior) + of_pressure,
        absolute(of_pressure) * inverse(of_pressure + 4 * (1 + interior) * gas[f.PRESSURE, k]),
    )


@formula
def euler_flux(
    density: Number, vx: Number, vy: Number, p: Number, enthalpy: Number, nx: Number, ny: Number
) -> Four:
    mass = density * (vx * nx + vy * ny)
    return mass, mass * vx + p * nx, mass * vy + p * ny, mass * enthalpy


@formula
def dissipation(
    vx: Number, vy: Number, sound: Number, nx: Number, ny: Number, floor: Number, jump: Four
) -> Four:
    """|A| times ``jump``, where A is the Jacobian of the flux along a unit normal.

    No eigenvalue counts for less than ``floor`` times the greatest.
    """
    speed = vx * nx + vy * ny
    least = floor * (absolute(speed) + sound)
    carried = larger(absolute(speed), least)
    fast, slow = larger(absolute(speed + sound), least), larger(absolute(speed - sound), least)
    kinetic, per_sound = 0.5 * (vx * vx + vy * vy), inverse(sound)
    of_pressure = (GAMMA - 1) * (kinetic * jump[0] - vx * jump[1] - vy * jump[2] + jump[3])
    of_speed = nx * jump[1] + ny * jump[2] - speed * jump[0]
    even, odd = 0.5 * (fast + slow) - carried, 0.5 * (fast - slow)
    a = (even * of_pressure * per_sound + odd * of_speed) * per_sound
    b = odd * of_pressure * per_sound + even * of_speed
    return (
        carried * jump[0] + a,
        carried * jump[1] + a * vx + b * nx,
        carried * jump[2] + a * vy + b * ny,
        carried * jump[3] + a * (kinetic + sound * sound * (1 / (GAMMA - 1))) + b * speed,
    )


@at_each_node
def convective_fluxes(
    i: Node,
    step: Node,
    face: int,
    state: Table,
    gas: Table,
    curvature: Table,
    metrics: Table,
    floor: Number,
    compact: bool,
) -> Four:
    """Through ``face``, to the node ``step`` further. ``curvature`` holds the `laplacians`."""
    j = i + step
    # Three times the sum of one over each node's number of neighbours.
    stretch = 2 - 0.5 * mean(metrics, f.INTERIOR, i, j).real
    second = SECOND_ORDER * stretch * mean(curvature, f.SHOCK_SENSOR, i, j)
    fourth = 0.25 * stretch * stretch * larger(FOURTH_ORDER - second, 0.0)
    if compact:
        second, fourth = SENSOR_GAIN * second + FOLDED * fourth, 0 * fourth
    of_enthalpy = rise(state, f.ENERGY, i, j) + rise(gas, f.PRESSURE, i, j)
    jump = (
        fourth * rise(curvature, f.DENSITY, i, j) - second * rise(state, f.DENSITY, i, j),
        fourth * rise(curvature, f.MOMENTUM_X, i, j) - second * rise(state, f.MOMENTUM_X, i, j),
        fourth * rise(curvature, f.MOMENTUM_Y, i, j) - second * rise(state, f.MOMENTUM_Y, i, j),
        fourth * rise(curvature, f.ENERGY, i, j) - second * of_enthalpy,
    )
    nx, ny, area = f.unit_and_length(metrics[face, i], metrics[face + 1, i])
    vx, vy = mean(gas, f.VX, i, j), mean(gas, f.VY, i, j)
    pressure, enthalpy = mean(gas, f.PRESSURE, i, j), mean(gas, f.ENTHALPY, i, j)
    central = euler_flux(mean(state, f.DENSITY, i, j), vx, vy, pressure, enthalpy, nx, ny)
    damping = dissipation(vx, vy, mean(gas, f.SOUND, i, j), nx, ny, floor, jump)
    return (
        area * (central[0] + damping[0]),
        area * (central[1] + damping[1]),
        area * (central[2] + damping[2]),
        area * (central[3] + damping[3]),
    )
