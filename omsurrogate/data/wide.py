"""Latin-hypercube samples of a library's sections, in flows from stall to stall."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.stats import norm

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import Flow
from omsurrogate.data.estimates import alpha_range, highest_mach
from omsurrogate.data.hypercube import MAX_DRAWS, Range, check_ranges, hypercube_point, redrawn
from omsurrogate.data.library import RESOLUTION, Library, Parents
from omsurrogate.data.sampling import (
    BUMPS,
    STATIONS,
    between,
    bump_shapes,
    random_ripples,
    storable,
)
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil

THICKNESS_QUANTILES = ((0, 0.1, 0.5, 0.8, 1), (0, 0.11, 0.33, 0.56, 1))  # shares of the range
THICKNESS_SPREAD = 0.15  # in the logarithm, between a parent's thickness and the one drawn
CAMBER_SCALE = (0.3, 1.3)
SYMMETRIC_SHARE = 0.08  # of the varied shapes
END_SHARE = 0.03  # of the Mach and Reynolds numbers, at each end of their range
_FLOW, _SHAPE = 4, 9
_DIMENSIONS = _FLOW + _SHAPE + 2 * BUMPS


@dataclass(frozen=True)
class WideRanges:
    """The settings of a `WideSpace`.

    Parameters
    ----------
    thickness, te_gap
        In chords.
    plain_share
        The share of the shapes that are a parent section unchanged.
    naca_share
        The share of the shapes whose first parent is a NACA 4- or 5-digit section.
    perturbation, ripple
        As in `Space`.
    mach, reynolds
        Each section's Mach numbers end where it would buffet at any lift.
    reach
        Alpha, from 0 in the middle of the section's attached range to 1 at its estimated stall or
        onset of buffet.
    negative_share
        The share of the cases that lie toward negative stall.
    """

    thickness: Range = (0.037, 0.31)
    te_gap: Range = (0.0, 0.021)
    plain_share: float = 0.35
    naca_share: float = 0.0
    perturbation: float = 0.02
    ripple: float = 0.1
    mach: Range = (0.05, 0.91)
    reynolds: Range = (4.5e5, 1.1e8)
    reach: Range = (0.0, 0.9)
    negative_share: float = 0.38

    def __post_init__(self) -> None:
        check_ranges(self, "thickness", "te_gap", "mach", "reynolds", "reach")
        for mach, reynolds in zip(self.mach, self.reynolds, strict=True):
            Flow(mach, 0, reynolds)
        if self.thickness[0] <= 0 or self.te_gap[0] < 0:
            raise InputError("`thickness` must be above 0, and `te_gap` not negative.")
        for name in ("plain_share", "naca_share", "negative_share"):
            if not 0 <= getattr(self, name) <= 1:
                raise InputError(f"`{name}` is a share of the cases. Give 0 to 1.")


@dataclass(frozen=True)
class WideSpace:
    """Shapes made of ``parents``, and flows for them, within ``ranges``."""

    parents: Parents
    ranges: WideRanges

    def __post_init__(self) -> None:
        if not self.sections:
            raise InputError("This split has no section of the library. Name its families.")

    @property
    def sections(self) -> tuple[str, ...]:
        """The names of the library's sections that shapes are made of."""
        return self.parents.sections.names

    def draw(self, seed: int, index: int) -> tuple[Airfoil, Flow]:
        """Case number ``index``: the same every time, however many cases the campaign has."""
        random = np.random.default_rng([seed, index, 2])
        point = hypercube_point(_DIMENSIONS, seed, index)
        for unit in redrawn(point, _FLOW, seed, index):
            name, sides = self._shape(unit[_FLOW:], random)
            sides = np.rint(sides / RESOLUTION) * RESOLUTION
            if not self._suits(sides):
                continue
            try:
                return storable(sides, name), self._flow(sides, *unit[:_FLOW])
            except InputError:
                continue
        raise InputError(
            f"No valid shape came of {MAX_DRAWS} draws. Widen `thickness` or `te_gap`, or lower "
            "`mach` or `perturbation`."
        )

    def toward_stall(self, seed: int, index: int) -> int:
        """1 if that case lies toward positive stall, and -1 if toward negative stall."""
        return self._direction(hypercube_point(_DIMENSIONS, seed, index)[0])

    def _direction(self, unit: float) -> int:
        return -1 if unit < self.ranges.negative_share else 1

    def _shape(self, unit: Array, random: np.random.Generator) -> tuple[str, Array]:
        """A parent, or a blend of two with a new camber, thickness and edge, and with bumps."""
        plain, naca, thick, first, second, blend, arch, gap, roughness = unit[:_SHAPE]
        ranges = self.ranges
        target = between(ranges.thickness, np.interp(thick, *THICKNESS_QUANTILES))
        is_naca = naca < ranges.naca_share
        name, sides = _naca(target, random) if is_naca else self._parent(target, first)
        if plain < ranges.plain_share:
            return name, sides
        if blend > 0.5:
            other_name, other = self._parent(target, second)
            name, sides = f"{name}+{other_name}", sides + (blend - 0.5) * (other - sides)

        scale = between(CAMBER_SCALE, np.sqrt(arch))
        weights = ranges.perturbation * roughness**2 * norm.ppf(unit[_SHAPE:]).reshape(2, BUMPS)
        bumps = weights @ bump_shapes(STATIONS) + ranges.ripple * random_ripples(random)
        camber = (scale * sides + bumps).mean(axis=0) * (arch > SYMMETRIC_SHARE)
        thickness = (sides + bumps)[0] - (sides + bumps)[1]
        thickness -= thickness[-1] * STATIONS
        # Two edges in five are as thin as allowed, and none is over a sixth of the thickness.
        edge = between(ranges.te_gap, max(gap / 0.6 - 2 / 3, 0) ** 1.5)
        opening = max(min(edge, target / 6), ranges.te_gap[0]) * STATIONS
        thickness *= ((target - opening)[:-1] / thickness[:-1].clip(1e-9)).min()
        return name, camber + np.outer([0.5, -0.5], thickness + opening)

    def _parent(self, thickness: float, unit: float) -> tuple[str, Array]:
        """A section of about this thickness. Those with many like them are each less likely."""
        library = self.parents.sections
        misfit = (np.log(library.thickness / thickness) / THICKNESS_SPREAD) ** 2 / 2
        chances = np.cumsum(library.rarity * np.exp(misfit.min() - misfit))
        number = chances.searchsorted(unit * chances[-1])
        return library.names[number], library.sides[number]

    def _suits(self, sides: Array) -> bool:
        """Whether a shape is in the ranges, nowhere pinched, and unlike every held-out section."""
        ranges, thickness = self.ranges, sides[0] - sides[1]
        floor = 0.1 * thickness.max() * np.sqrt(STATIONS) * (1 - STATIONS)
        pairs = (thickness.max(), ranges.thickness), (thickness[-1], ranges.te_gap)
        return bool(
            all(low - 1e-6 <= value <= high + 1e-6 for value, (low, high) in pairs)
            and (thickness >= floor).all()
            and highest_mach(sides) >= ranges.mach[0]
            and not self.parents.held_out.has_near_copy(sides)[0]
        )

    def _flow(self, sides: Array, side: float, speed: float, size: float, reach: float) -> Flow:
        ranges = self.ranges
        top = min(ranges.mach[1], highest_mach(sides))
        mach = between((ranges.mach[0], top), _with_ends(speed) ** 0.85)
        reynolds = ranges.reynolds[0] * np.divide(*ranges.reynolds[::-1]) ** _with_ends(size)
        share = self._direction(side) * between(ranges.reach, reach)
        alpha = between(alpha_range(sides, mach, reynolds), (1 + share) / 2)
        return Flow(mach, alpha, float(reynolds))


def _with_ends(unit: float) -> float:
    return float(np.clip((unit - END_SHARE) / (1 - 2 * END_SHARE), 0, 1))


def _naca(thickness: float, random: np.random.Generator) -> tuple[str, Array]:
    """A 4- or 5-digit section, most often with one of the usual camber lines."""
    four = f"{random.choice([1, 2, 2, 3, 4, 4, 5, 6, 7, 9])}{random.choice([2, 3, 4, 4, 4, 5, 6])}"
    five = f"{random.choice([2, 2, 2, 3, 4])}{random.choice([1, 2, 3, 3, 3, 4, 5])}0"
    line = random.choice(["00", four, five], p=[0.25, 0.6, 0.15])
    name = f"naca{line}{max(round(100 * thickness), 1):02d}"
    return name, Library.of([name]).sides[0]
