"""A structured O-grid that is a smooth function of the airfoil's points.

A Karman-Trefftz map turns the section into a near-circle. There the grid lines are rays, bent to
leave the wall at a right angle. Mapped back, each line gets its nodes at set distances from the
wall. A blunt edge is closed before the map and opened after it, and a fan of extra lines fills the
wake behind its base, so the mesh of a very thin base tends to that of the sharp edge.

The constants here are part of the recipe: changing one changes results and needs a new version.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from omsurrogate.arrays import Array, ComplexArray
from omsurrogate.cfd.recipe import Level
from omsurrogate.errors import Failure, SolveError
from omsurrogate.geometry.section import Section
from omsurrogate.geometry.stations import cosine_stations, surface_order

REFINEMENT: dict[Level, float] = {"coarse": 2 / 3, "standard": 1.0, "fine": 1.5}

FAR_FIELD = 500.0  # chords
SHARP_GAP = 2e-5  # a thinner trailing edge is meshed as sharp
BASE_CELLS = 6
WALL_Y_PLUS = 0.8
EULER_WALL_SPACING = 2.5e-4
NOSE_STEP = 0.6
NORMAL_REACH = 0.05  # how far lines stay normal to the wall, in radii of the near-circle
WAKE_REACH = 0.3
FAN_SLOPE = 0.4  # puts the lines from the corners of a base near 45 degrees
MAX_STEPS, LAST_STEP = 20, 1e-5  # in placing the nodes along their lines


@dataclass(frozen=True)
class _Layout:
    """Cell counts of the standard level, and how the cells are spread."""

    upper: int
    lower: int
    layers: int
    tail_step: float
    layer_density: tuple[float, ...]  # relative, at 1e-5, 1e-4, ... 100 chords from the wall


# Transonic drag is most sensitive to the upper surface, and to the layers 0.05 to 2 chords out.
_RANS = _Layout(144, 96, 72, 1.6, (12, 11, 8, 12, 18, 15, 4, 2.5))
_EULER = _Layout(108, 72, 42, 2.8, (7, 7, 7, 11, 16, 13, 4, 2.5))


@dataclass(frozen=True, eq=False)
class Mesh:
    """An O-grid around the section at unit chord, in the frame of the chord.

    Attributes
    ----------
    nodes
        x + iy, as (layer, line). Layer 0 is the wall. Lines start at the upper trailing edge, pass
        the nose and end with those of a blunt base; the last one neighbours the first.
    upper, lower
        The lines of each surface, from nose to tail.
    """

    nodes: Tensor
    upper: list[int]
    lower: list[int]
    section: Section
    _stations: Array
    _samples: Tensor

    @property
    def points(self) -> Array:
        """The nodes as (layer, line, xy)."""
        return torch.view_as_real(self.nodes.detach()).numpy()

    def pull_back(self, by_node: Array, by_pitch: float) -> Array:
        """From a function's derivatives by `points` and by pitch, to those by the section's."""
        (by_sample,) = torch.autograd.grad(
            torch.view_as_real(self.nodes), self._samples, torch.tensor(by_node), retain_graph=True
        )
        return self.section.pull_back(self._stations, by_sample.numpy()[None], by_pitch)[0]


def build_mesh(section: Section, level: Level | float, reynolds: float | None) -> Mesh:
    """Mesh a section for RANS at ``reynolds``, or for Euler if that is None.

    Inviscid flow behind a base has no unique solution, so the Euler mesh closes a blunt edge.
    Raises `SolveError` if any cell is folded. For a mesh that only serves to start a solve,
    ``level`` may be its cells each way, as a share of the standard level's. That is not checked.
    """
    layout = _EULER if reynolds is None else _RANS
    refinement = REFINEMENT[level] if isinstance(level, str) else level
    upper, lower = _wall_stations(layout, refinement)
    nose, side = len(upper), torch.tensor(surface_order(upper, 0.0, -lower))
    stations = np.concatenate([upper, lower, _KarmanTrefftz.STATIONS])
    samples = torch.tensor(section.sample(stations), requires_grad=True)
    above, below, probes = samples.split([len(upper), len(lower), 3], dim=1)
    wall = torch.cat([above[0].flip(0), samples.new_zeros(1), below[1]])
    opening = (wall[0] - wall[-1]) / 2 * side**3
    closed = wall - opening
    mapping = _KarmanTrefftz(*probes)
    feet = mapping.to_log_circle(closed, nose)
    lean = _lean(feet)

    lines = torch.arange(len(wall))
    if reynolds is None or section.te_gap < SHARP_GAP:
        lines, opening = lines[:-1], torch.zeros_like(opening[:-1])
        share, fan = torch.zeros(len(lines)), 1.0
    else:
        cells = round(BASE_CELLS * refinement)
        across = torch.linspace(-1, 1, cells + 1, dtype=torch.float64)[1:-1]
        share = torch.cat([1 - feet.imag / np.pi, across])
        opening = torch.cat([opening, opening[0] * across])
        lines = torch.cat([lines, torch.zeros(cells - 1, dtype=torch.long)])
        fan = np.pi * cells / (2 * (len(wall) - 1))

    rays = _Rays(mapping, feet[lines], lean[lines], share, fan)
    closed = closed[lines]
    heights = _heights(layout, refinement, reynolds)
    nodes = torch.cat([closed[None], rays.at_distance(closed, heights)]) + opening
    if isinstance(level, str):
        _check_cells(nodes.detach().numpy())
    sides = list(range(nose, -1, -1)), [index % len(lines) for index in range(nose, len(wall))]
    return Mesh(nodes, *sides, section, stations, samples)


def _wall_stations(layout: _Layout, refinement: float) -> tuple[Array, Array]:
    """The x/c of the nodes of the upper and of the lower surface."""
    # Both surfaces get the same spacing at each end: a mismatch at the tail changes the lift.
    ratio = layout.lower / layout.upper
    upper = cosine_stations(round(layout.upper * refinement), NOSE_STEP, layout.tail_step)
    lower = cosine_stations(
        round(layout.lower * refinement), NOSE_STEP * ratio, layout.tail_step * ratio
    )
    return upper, lower


def _heights(layout: _Layout, refinement: float, reynolds: float | None) -> Tensor:
    """The distance of each layer from the wall. All levels sample the same curve."""
    if reynolds is None:
        first = EULER_WALL_SPACING
    else:
        flat_plate_friction = 0.026 * reynolds ** (-1 / 7)
        first = WALL_Y_PLUS / (reynolds * np.sqrt(flat_plate_friction / 2))
    distance = np.concatenate([[0], np.geomspace(first / 1000, FAR_FIELD, 6000)])
    decade = np.log10(np.maximum(distance, 1e-30))
    density = np.interp(decade, np.arange(-5, 3), layout.layer_density)
    rate = density / (distance + first / (10 ** (1 / layout.layer_density[0]) - 1))
    count = np.concatenate([[0], np.cumsum((rate[1:] + rate[:-1]) / 2 * np.diff(distance))])
    layers = np.linspace(0, count[-1], round(layout.layers * refinement) + 1)[1:]
    return torch.tensor(np.interp(layers, count, distance))[:, None]


class _KarmanTrefftz:
    """The map between the closed section and a near-circle, held as its complex logarithm."""

    STATIONS = (0.004, 0.98, 1.0)

    def __init__(self, upper: Tensor, lower: Tensor) -> None:
        """From the points of each surface at `STATIONS`."""
        nose, tail, _ = self.STATIONS
        self._focus = (upper[0] - lower[0]).imag ** 2 / (16 * nose)  # half the nose radius
        closing = 0.5j * (upper[2] - lower[2]).imag * tail**3
        wedge = ((1 - lower[1] - closing) / (1 - upper[1] + closing)).angle()
        self._power = 2 - wedge / np.pi

    def to_log_circle(self, wall: Tensor, nose: int) -> Tensor:
        """Log radius + i angle of each wall node; the angle runs from 0 to 2 pi."""
        ratio = _continuous_log((wall[1:-1] - 1) / (wall[1:-1] - self._focus))
        ratio = ratio - 2j * np.pi * torch.round(ratio[nose - 1].imag.detach() / (2 * np.pi))
        root = torch.exp(ratio / self._power)
        inner = _continuous_log((1 + root) / (1 - root))
        return torch.cat([inner.new_zeros(1), inner, inner.new_full((1,), 2j * np.pi)])

    def from_log_circle(self, log_radius: Tensor, angle: Tensor) -> tuple[Tensor, Tensor]:
        """x and y of (1 - focus r) / (1 - r), where r is tanh(log w / 2) to the map's power.

        It is written in real numbers, with which torch is several times as fast.
        """
        grown, sine, cosine = log_radius.expm1(), (angle / 2).sin(), (angle / 2).cos()
        rise = grown**2 / (4 + 4 * grown)  # the square of sinh(log_radius / 2)
        size = (self._power / 2 * ((rise + sine**2) / (rise + cosine**2)).log()).exp()
        turn = self._power * torch.atan2(2 * sine * cosine, grown - 2 * rise)
        x, y = 1 - size * turn.cos(), size * turn.sin()
        scale = (1 - self._focus) / (x**2 + y**2)
        return self._focus + scale * x, scale * y


def _continuous_log(values: Tensor) -> Tensor:
    angle = values.angle().detach().numpy()
    return values.log() + 1j * torch.tensor(np.unwrap(angle) - angle)


def _lean(feet: Tensor) -> Tensor:
    """The tangent of the angle between the near-circle's normal and its radius."""
    step = feet[2:] - feet[:-2]
    lean = step.real / step.imag
    tail = (lean[:1] + lean[-1:]) / 2
    return torch.cat([tail, lean, tail])


@dataclass(frozen=True, eq=False)
class _Rays:
    """The lines that leave the wall. Each turns by its ``share`` of ``fan``, to open the wake."""

    mapping: _KarmanTrefftz
    feet: Tensor
    lean: Tensor
    share: Tensor
    fan: float

    def at_distance(self, wall: Tensor, heights: Tensor) -> Tensor:
        """The points of each line at ``heights`` from its wall node, by the secant method."""

        def excess(lift: Tensor) -> Tensor:
            x, y = self._at(lift)
            return ((x - wall.real) ** 2 + (y - wall.imag) ** 2).log() / 2 - heights.log()

        with torch.no_grad():
            # Distance goes as a power of the height above the circle, so is linear in logarithms.
            lift = (4 * heights).log().clamp(min=-9).expand(-1, len(wall))
            error, slope = excess(lift), torch.ones_like(lift)
            for _ in range(MAX_STEPS):
                step = -error / slope
                lift, before = lift + step, error
                if step.abs().max() < LAST_STEP:
                    break
                error = excess(lift)
                secant = ((error - before) / step).clamp(min=0.5)
                slope = torch.where(step.abs() > 1e-7, secant, slope)
            ahead = excess(lift + LAST_STEP)
        # One step of Newton's gives the last digits, and the derivatives.
        error = excess(lift)
        return torch.complex(*self._at(lift - error * LAST_STEP / (ahead - error.detach())))

    def _at(self, log_height: Tensor) -> tuple[Tensor, Tensor]:
        t = torch.log1p(log_height.exp())
        from_tail = np.pi - (np.pi - self.feet.imag).abs()
        fade = NORMAL_REACH * torch.expm1(-t / NORMAL_REACH)
        # Lines near the tail go on along its bisector for longer, as the wake does.
        longer = WAKE_REACH * torch.expm1(-t / WAKE_REACH) - fade
        normal = self.lean * fade + self.lean[0] * torch.cos(from_tail / 2) ** 8 * longer
        opened = -self.fan * torch.expm1(-FAN_SLOPE * t**2 / ((t + from_tail) * self.fan))
        angle = self.feet.imag + normal + self.share * opened
        return self.mapping.from_log_circle(self.feet.real + t, angle)


def _check_cells(nodes: ComplexArray) -> None:
    """Every cell must turn the same way at each corner, save where it touches a sharp tail."""
    up, along = np.diff(nodes, axis=0), np.roll(nodes, -1, axis=1) - nodes
    edges = [up, along[1:], -np.roll(up, -1, axis=1), -along[:-1]]
    convex = np.array([(edges[n - 1].conj() * edges[n]).imag > 0 for n in range(4)])
    # The two cells at a cusp each span half a turn about it, or slightly more.
    convex[0, 0, 0] = convex[3, 0, -1] = True
    folded = ~convex.all(0)
    if folded.any():
        line = int(folded.any(0).argmax())
        raise SolveError(
            Failure.MESH,
            f"{int(folded.sum())} cells are folded, the first above x/c = "
            f"{nodes[0, line].real:.3f}. Look for a kink or a deep hollow in the surface there.",
        )
