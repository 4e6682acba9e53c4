"""What RANS adds: stresses, heat conduction, and the Spalart-Allmaras model with no trip terms."""

from __future__ import annotations

from omsurrogate.cfd.builtin.kernels import fields as f
from omsurrogate.cfd.builtin.kernels.compiling import at_each_node, formula
from omsurrogate.cfd.builtin.kernels.fields import Node, gradient, mean, rise
from omsurrogate.cfd.builtin.kernels.numbers import (
    Number,
    Table,
    absolute,
    cbrt,
    inverse,
    larger,
    smaller,
    sqrt,
)
from omsurrogate.cfd.flow import GAMMA, SUTHERLAND

PRANDTL, TURBULENT_PRANDTL = 0.72, 0.9
CB1, CB2, SIGMA, KAPPA, CV1, CV2, CV3, CW2, CW3 = 0.1355, 0.622, 2 / 3, 0.41, 7.1, 0.7, 0.9, 0.3, 2
CW1 = CB1 / KAPPA**2 + (1 + CB2) / SIGMA
FREE_STREAM_EDDY = 3 / f.EDDY_UNIT


@formula
def _cube(x: Number) -> Number:
    return x * x * x


@formula
def _fv1(chi: Number) -> Number:
    return _cube(chi) * inverse(_cube(chi) + CV1**3)


@at_each_node
def viscosities(k: Node, state: Table, gas: Table, mu_free: Number) -> tuple[Number, ...]:
    density, temperature = state[f.DENSITY, k], gas[f.TEMPERATURE, k]
    by_heat = (1 + SUTHERLAND) * temperature * gas[f.SOUND, k] * inverse(temperature + SUTHERLAND)
    mu = mu_free * by_heat
    nu_tilde = f.EDDY_UNIT * mu_free * state[f.EDDY, k]
    mu_eddy = density * nu_tilde * _fv1(larger(nu_tilde, 0.0) * density * inverse(mu))
    return mu, mu_eddy, mu * inverse(density), nu_tilde


@at_each_node
def gradients(
    k: Node, layer: Node, gas: Table, viscosity: Table, metrics: Table
) -> tuple[Number, ...]:
    return (
        *gradient(gas, f.VX, k, layer, metrics),
        *gradient(gas, f.VY, k, layer, metrics),
        *gradient(gas, f.TEMPERATURE, k, layer, metrics),
        *gradient(viscosity, f.NU_TILDE, k, layer, metrics),
    )


@formula
def _face_gradient(
    slopes: Table, row: int, change: Number, i: Node, j: Node, metrics: Table
) -> tuple[Number, Number]:
    """The mean of two nodes' gradients, made to agree with the ``change`` between them."""
    dx, dy = rise(metrics, f.X, i, j), rise(metrics, f.Y, i, j)
    x, y = mean(slopes, row, i, j), mean(slopes, row + 1, i, j)
    missing = (change - x * dx - y * dy) * inverse(dx * dx + dy * dy)
    return x + missing * dx, y + missing * dy


@at_each_node
def viscous_fluxes(
    i: Node,
    step: Node,
    face: int,
    gas: Table,
    viscosity: Table,
    slopes: Table,
    metrics: Table,
) -> tuple[Number, ...]:
    """Through ``face``, to the node ``step`` further.

    The first result, there being no such flux of mass, is the flux of the gradient of nu tilde. The
    model's term in that gradient squared is written as div(nu grad nu) - nu div(grad nu).
    """
    j = i + step
    nx, ny = metrics[face, i], metrics[face + 1, i]
    ux, uy = _face_gradient(slopes, f.GRAD_VX, rise(gas, f.VX, i, j), i, j, metrics)
    wx, wy = _face_gradient(slopes, f.GRAD_VY, rise(gas, f.VY, i, j), i, j, metrics)
    warming, growth = rise(gas, f.TEMPERATURE, i, j), rise(viscosity, f.NU_TILDE, i, j)
    tx, ty = _face_gradient(slopes, f.GRAD_TEMPERATURE, warming, i, j, metrics)
    sx, sy = _face_gradient(slopes, f.GRAD_NU_TILDE, growth, i, j, metrics)

    mu, mu_eddy = mean(viscosity, f.MU, i, j), mean(viscosity, f.MU_EDDY, i, j)
    dilatation = (2 / 3) * (ux + wy)
    stress_x = (mu + mu_eddy) * ((2 * ux - dilatation) * nx + (uy + wx) * ny)
    stress_y = (mu + mu_eddy) * ((uy + wx) * nx + (2 * wy - dilatation) * ny)
    conductivity = (mu * (1 / PRANDTL) + mu_eddy * (1 / TURBULENT_PRANDTL)) * (1 / (GAMMA - 1))
    vx, vy = mean(gas, f.VX, i, j), mean(gas, f.VY, i, j)
    work_and_heat = stress_x * vx + stress_y * vy + conductivity * (tx * nx + ty * ny)

    speed, slope = vx * nx + vy * ny, sx * nx + sy * ny
    upwind = larger(speed, 0.0) * viscosity[f.NU_TILDE, i]
    upwind += smaller(speed, 0.0) * viscosity[f.NU_TILDE, j]
    spread = mean(viscosity, f.NU, i, j) + (1 + CB2) * mean(viscosity, f.NU_TILDE, i, j)
    return slope, -stress_x, -stress_y, -work_and_heat, upwind - spread * slope * (1 / SIGMA)


@at_each_node
def turbulence_sinks(
    k: Node, layer: Node, gas: Table, viscosity: Table, metrics: Table
) -> tuple[Number]:
    """Destruction less production of nu tilde, over the node's cell."""
    nu_tilde = larger(viscosity[f.NU_TILDE, k], 0.0)
    chi = nu_tilde * inverse(viscosity[f.NU, k])
    fv2 = 1 - chi * inverse(1 + chi * _fv1(chi))
    per_distance = inverse(metrics[f.WALL_DISTANCE, k])
    rate = nu_tilde * per_distance * per_distance
    vorticity = absolute(
        gradient(gas, f.VY, k, layer, metrics)[0] - gradient(gas, f.VX, k, layer, metrics)[1]
    )
    # The modified vorticity is kept positive, as by Allmaras, Johnson and Spalart (2012).
    added = rate * fv2 * KAPPA**-2
    if added.real < -CV2 * vorticity.real:
        eased = (CV2**2 * vorticity + CV3 * added) * inverse((CV3 - 2 * CV2) * vorticity - added)
        added = vorticity * eased
    modified = larger(vorticity + added, 1e-10)
    r = smaller(rate * inverse(modified) * KAPPA**-2, 10.0)
    g = r + CW2 * (_cube(r * r) - r)
    fw = g * cbrt(sqrt((1 + CW3**6) * inverse(_cube(g * g) + CW3**6)))
    production = CB1 * modified * metrics[f.PRODUCTION, k]
    return (metrics[f.VOLUME, k] * nu_tilde * (CW1 * fw * rate - production),)
