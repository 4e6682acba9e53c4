"""Latin-hypercube samples of shapes and flows: blends of real sections, near their drag rise."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy.stats import binom, norm, qmc

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import Flow, Physics
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.geometry.stations import cosine_stations, surface_order

Range = tuple[float, float]

BLOCK = 100  # cases in one hypercube, so that a campaign can grow by whole blocks
STATIONS = cosine_stations(64)
BUMPS = 8  # per surface
KORN_FACTOR = 0.92  # drag divergence is near this Mach number less t/c and Cl/10
DRAG_RISE = (-0.11, 0.03)  # the band of Mach around drag divergence that gets most cases
MAX_REDRAWS = 100
_SCALARS = 10
_DIMENSIONS = _SCALARS + 2 * BUMPS
_BUMP_SHAPES = np.array(
    [np.sqrt(STATIONS) * (1 - STATIONS) * binom.pmf(k, BUMPS - 1, STATIONS) for k in range(BUMPS)]
)


@dataclass(frozen=True)
class Space:
    """What a campaign samples. ``cl`` is aimed at, by an estimate of alpha, and not trimmed to."""

    sections: tuple[str, ...]
    thickness: Range = (0.07, 0.17)
    te_gap: Range = (0.0, 0.01)
    perturbation: float = 0.025
    mach: Range = (0.15, 0.8)
    drag_rise_share: float = 0.7
    cl: Range = (-0.1, 1.1)
    reynolds: Range = (2e6, 4e7)

    def __post_init__(self) -> None:
        if not self.sections:
            raise InputError("`sections` is empty. Name at least one airfoil or coordinate file.")
        for name in ("thickness", "te_gap", "mach", "cl", "reynolds"):
            low, high = getattr(self, name)
            if not low <= high:
                raise InputError(f"`{name}` runs from {low:g} down to {high:g}. Swap the two.")
        for mach, reynolds in zip(self.mach, self.reynolds, strict=True):
            Flow(mach, 0, reynolds)


def draw(space: Space, physics: Physics, seed: int, index: int) -> tuple[Airfoil, Flow]:
    """Case number ``index``: the same every time, however many cases the campaign has."""
    unit = _hypercube(seed, index // BLOCK)[index % BLOCK].copy()
    redraws = np.random.default_rng([seed, index, 1])
    for _ in range(MAX_REDRAWS):
        name, upper, lower = _shape(space, unit[4:])
        if _is_plausible(space, upper, lower):
            x, y = surface_order(STATIONS, 0, STATIONS), surface_order(upper, 0, lower)
            # Single precision halves the stored size, and what is stored is what was solved.
            coords = np.column_stack([x, y]).astype(np.float32).astype(float)
            return Airfoil(coords, name), _flow(space, physics, upper, lower, unit[:4])
        unit[4:] = redraws.random(_DIMENSIONS - 4)
    raise InputError(
        f"No valid shape came of {MAX_REDRAWS} draws. Widen `thickness`, or lower `perturbation`."
    )


@lru_cache(maxsize=16)
def _hypercube(seed: int, block: int) -> Array:
    sampler = qmc.LatinHypercube(_DIMENSIONS, seed=np.random.default_rng([seed, block]))
    return np.asarray(sampler.random(BLOCK))


@lru_cache(maxsize=1024)
def _camber_and_thickness(source: str) -> Array:
    """Of a real section, with its trailing edge closed."""
    upper, lower = (side.imag.numpy() for side in Airfoil.load(source).section.sample(STATIONS))
    thickness = upper - lower
    return np.array([(upper + lower) / 2, thickness - thickness[-1] * STATIONS])


def _between(limits: Range, unit: float) -> float:
    return float(limits[0] + unit * (limits[1] - limits[0]))


def _shape(space: Space, unit: Array) -> tuple[str, Array, Array]:
    """Blend two sections, scale the thickness, open the trailing edge and add bumps."""
    first, second, blend, thick, gap, roughness = unit[:6]
    parents = [space.sections[int(pick * len(space.sections))] for pick in (first, second)]
    weight = np.clip(1.2 * blend - 0.1, 0, 1)  # one case in six has a single parent
    one, other = map(_camber_and_thickness, parents)
    camber, thickness = (1 - weight) * one + weight * other

    # Half of the edges are as thin as allowed, and thicknesses are densest in mid-range.
    opening = _between(space.te_gap, max(2 * gap - 1, 0) ** 1.3) * STATIONS
    target = _between(space.thickness, 0.5 + (thick - 0.5) * (0.6 + 1.6 * (thick - 0.5) ** 2))
    bumps = space.perturbation * roughness * norm.ppf(unit[6:]).reshape(2, BUMPS) @ _BUMP_SHAPES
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
    """Nowhere thinner than a slim wedge at the tail and a small radius at the nose."""
    floor = 0.25 * space.thickness[0] * np.sqrt(STATIONS) * (1 - STATIONS)
    return bool((upper - lower >= floor).all() and upper[0] > 0 > lower[0])


def _flow(space: Space, physics: Physics, upper: Array, lower: Array, unit: Array) -> Flow:
    regime, speed, lift, size = unit
    cl = _between(space.cl, lift)
    divergence = KORN_FACTOR - (upper - lower).max() - abs(cl) / 10
    top = np.clip(divergence + DRAG_RISE[1], *space.mach)
    knee = max(top - np.ptp(DRAG_RISE), space.mach[0])
    near_drag_rise = regime < space.drag_rise_share and top > knee
    mach = _between((knee, top) if near_drag_rise else (space.mach[0], top), speed)
    reynolds = float(np.exp(_between(tuple(np.log(space.reynolds)), size)))
    return Flow(mach, _alpha_for(cl, mach, (upper + lower) / 2, physics), reynolds)


def _alpha_for(cl: float, mach: float, camber: Array, physics: Physics) -> float:
    """Thin-airfoil theory, with rough factors for thickness, compressibility and viscosity."""
    angle = np.linspace(0, np.pi, len(STATIONS) + 1)
    slope = np.diff(camber, prepend=0) / np.diff(STATIONS, prepend=0)
    zero_lift = np.degrees(slope @ np.diff(angle - np.sin(angle)) / np.pi)
    per_degree, power, of_camber = (0.11, 0.6, 0.9) if physics == "rans" else (0.118, 0.62, 1.0)
    return float(of_camber * zero_lift + cl * (1 - mach**2) ** power / per_degree)
