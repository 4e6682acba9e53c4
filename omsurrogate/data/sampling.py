"""Latin-hypercube samples of shapes and flows: blends of real sections, near their drag rise."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy.stats import norm

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import MACH_LIMITS, REYNOLDS_LIMITS, Flow
from omsurrogate.cfd.recipe import Physics
from omsurrogate.data.hypercube import MAX_DRAWS, Range, check_ranges, hypercube_point, redrawn
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.geometry.ffd import bernstein
from omsurrogate.geometry.stations import cosine_stations, surface_order

STATIONS = cosine_stations(64)
BUMPS = 8  # per surface
RIPPLE_WAVES = (5, 25)  # half waves along a surface
KORN_FACTOR = 0.92  # drag divergence is near this Mach number less t/c and Cl/10
_SCALARS = 10
_DIMENSIONS = _SCALARS + 2 * BUMPS
NEARBY_FLOW = (0.006, 0.25, 0.15)  # the spreads of Mach, alpha and log Reynolds in `nearby`
NEARBY_BUMP, LAMINAR_BUMP = 0.004, 0.0012  # the greater would end most laminar runs


@dataclass(frozen=True)
class Space:
    """The shapes and flows that a campaign samples. Its fields are keys of a plan.

    Parameters
    ----------
    sections
        The names or files of the sections that shapes are blended from.
    thickness, te_gap
        The ranges of the greatest thickness and of the trailing edge's, in chords.
    perturbation
        The greatest standard deviation of the coefficients of the random bumps.
    ripple
        The mean slope, in degrees, of random waves that are finer than the bumps.
    mach, reynolds
        The ranges of the flow.
    drag_rise, drag_rise_share
        A band of Mach numbers relative to a case's estimated drag divergence, and the share of the
        cases that lie in it. No case lies above its band.
    cl
        The range of target lifts. Alpha is estimated from the target, and is not trimmed.
    """

    sections: tuple[str, ...]
    thickness: Range = (0.07, 0.17)
    te_gap: Range = (0.0, 0.01)
    perturbation: float = 0.025
    ripple: float = 0.0
    mach: Range = (0.15, 0.8)
    drag_rise: Range = (-0.11, 0.03)
    drag_rise_share: float = 0.7
    cl: Range = (-0.1, 1.1)
    reynolds: Range = (2e6, 4e7)

    def __post_init__(self) -> None:
        if not self.sections:
            raise InputError("`sections` is empty. Name at least one airfoil or coordinate file.")
        check_ranges(self, "thickness", "te_gap", "mach", "drag_rise", "cl", "reynolds")
        for mach, reynolds in zip(self.mach, self.reynolds, strict=True):
            Flow(mach, 0, reynolds)


def draw(space: Space, physics: Physics, seed: int, index: int) -> tuple[Airfoil, Flow]:
    """Case number ``index``: the same every time, however many cases the campaign has."""
    waves = np.random.default_rng([seed, index, 2])
    for unit in redrawn(hypercube_point(_DIMENSIONS, seed, index), 4, seed, index):
        name, upper, lower = _shape(space, unit[4:], space.ripple * random_ripples(waves))
        if _is_plausible(space, upper, lower):
            return storable(np.array([upper, lower]), name), _flow(
                space, physics, upper, lower, unit[:4]
            )
    raise InputError(
        f"No valid shape came of {MAX_DRAWS} draws. Widen `thickness`, or lower `perturbation`."
    )


def nearby(airfoil: Airfoil, flow: Flow, random: np.random.Generator) -> tuple[Airfoil, Flow]:
    """A case close to the given one, in the frame of its chord."""
    upper, lower = sides = airfoil.section.sample(STATIONS).imag
    size = random.uniform(0.3, 1.5)
    height = NEARBY_BUMP if flow.is_turbulent else LAMINAR_BUMP
    bumps = size * height * random.normal(size=(2, 2 * BUMPS)) @ bump_shapes(STATIONS, 2 * BUMPS)
    limit = (upper - lower).clip(min=0) / 4
    mach, alpha, log_reynolds = size * random.normal(scale=NEARBY_FLOW)
    return storable(sides + bumps.clip(-limit, limit), airfoil.name), replace(
        flow,
        mach=float(np.clip(flow.mach + mach, *MACH_LIMITS)),
        alpha=flow.alpha + airfoil.section.pitch + alpha,
        reynolds=float(np.clip(flow.reynolds * np.exp(log_reynolds), *REYNOLDS_LIMITS)),
    )


def storable(sides: Array, name: str) -> Airfoil:
    """An airfoil from ordinates at `STATIONS`, rounded to single precision to halve its file."""
    x, y = surface_order(STATIONS, 0, STATIONS), surface_order(sides[0], 0, sides[1])
    return Airfoil(np.column_stack([x, y]).astype(np.float32).astype(float), name)


def bump_shapes(x: Array, count: int = BUMPS) -> Array:
    """The height of each of ``count`` CST bumps at each x/c, as (bumps, stations)."""
    return np.asarray(np.sqrt(x) * (1 - x) * bernstein(x, count).T)


def random_ripples(random: np.random.Generator) -> Array:
    """Waves on each surface, finer than the bumps. Their slopes average about 1 degree."""
    k = np.arange(*RIPPLE_WAVES)[:, None]
    waves = np.sin(k * np.arccos(1 - 2 * STATIONS)) * np.sqrt(1 - STATIONS) / k**2
    return np.asarray(0.082 * random.random() * random.normal(size=(2, len(k))) @ waves)


@lru_cache(maxsize=1024)
def _camber_and_thickness(source: str) -> Array:
    """The camber and the thickness of a real section, with its trailing edge closed."""
    upper, lower = Airfoil.load(source).section.sample(STATIONS).imag
    thickness = upper - lower
    return np.array([(upper + lower) / 2, thickness - thickness[-1] * STATIONS])


def between(limits: Range, unit: float) -> float:
    """The value that lies the fraction ``unit`` of the way through a range."""
    return float(limits[0] + unit * (limits[1] - limits[0]))


def _shape(space: Space, unit: Array, ripples: Array) -> tuple[str, Array, Array]:
    """Blend two sections, scale the thickness, open the trailing edge and add bumps."""
    first, second, blend, thick, gap, roughness = unit[:6]
    parents = [space.sections[int(pick * len(space.sections))] for pick in (first, second)]
    weight = np.clip(1.2 * blend - 0.1, 0, 1)  # one case in six has a single parent
    one, other = map(_camber_and_thickness, parents)
    camber, thickness = (1 - weight) * one + weight * other

    # Half of the edges are as thin as allowed, and thicknesses are densest in mid-range.
    opening = between(space.te_gap, max(2 * gap - 1, 0) ** 1.3) * STATIONS
    target = between(space.thickness, 0.5 + (thick - 0.5) * (0.6 + 1.6 * (thick - 0.5) ** 2))
    bumps = (
        space.perturbation
        * roughness
        * norm.ppf(unit[6:]).reshape(2, BUMPS)
        @ bump_shapes(STATIONS)
    )
    bumps += ripples
    thickness = thickness + bumps[0] - bumps[1]
    thickness = thickness * ((target - opening)[:-1] / thickness[:-1].clip(1e-9)).min() + opening
    camber = camber + bumps.mean(axis=0)
    camber[-1] = 0
    return (
        "+".join(Path(parent).stem for parent in parents),
        camber + thickness / 2,
        camber - thickness / 2,
    )


def _is_plausible(space: Space, upper: Array, lower: Array) -> bool:
    """Whether a shape is thicker than a slim wedge at the tail and a small radius at the nose."""
    floor = 0.25 * space.thickness[0] * np.sqrt(STATIONS) * (1 - STATIONS)
    return bool((upper - lower >= floor).all() and upper[0] > 0 > lower[0])


def _flow(space: Space, physics: Physics, upper: Array, lower: Array, unit: Array) -> Flow:
    regime, speed, lift, size = unit
    cl = between(space.cl, lift)
    divergence = KORN_FACTOR - (upper - lower).max() - abs(cl) / 10
    top = np.clip(divergence + space.drag_rise[1], *space.mach)
    knee = max(top - np.ptp(space.drag_rise), space.mach[0])
    near_drag_rise = regime < space.drag_rise_share and top > knee
    mach = between((knee, top) if near_drag_rise else (space.mach[0], top), speed)
    reynolds = float(np.exp(between(tuple(np.log(space.reynolds)), size)))
    return Flow(mach, alpha_for(cl, mach, (upper + lower) / 2, physics), reynolds)


def alpha_for(cl: float, mach: float, camber: Array, physics: Physics) -> float:
    """The alpha in degrees for a lift, by thin-airfoil theory with rough corrections.

    Those are for thickness, compressibility and viscosity.
    """
    angle = np.linspace(0, np.pi, len(STATIONS) + 1)
    slope = np.diff(camber, prepend=0) / np.diff(STATIONS, prepend=0)
    zero_lift = np.degrees(slope @ np.diff(angle - np.sin(angle)) / np.pi)
    per_degree, power, of_camber = (0.11, 0.6, 0.9) if physics == "rans" else (0.118, 0.62, 1.0)
    return float(of_camber * zero_lift + cl * (1 - mach**2) ** power / per_degree)
