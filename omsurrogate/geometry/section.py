"""The smooth curve through an airfoil's points, in the frame of its own chord.

The mesher, the measures and the surrogate's encoding all sample this one curve, so they agree on
what the shape is. Everything here is differentiable with respect to the points. Positions in the
plane are complex numbers, x + iy.
"""

from __future__ import annotations

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.interpolate import PPoly
from torch import Tensor

NEWTON_STEPS = 4
NOSE_FOCUS = 0.005  # about half of a typical nose radius, in chords


class Section:
    """A cubic spline through ``coords``, moved to unit chord with its leading edge at the origin.

    The points run from the trailing edge over the upper surface and back along the lower one.
    The chord joins the middle of the trailing edge to the point of the curve farthest from it.

    Attributes
    ----------
    chord
        Chord length, in the units of the points.
    pitch
        Nose-up angle from the x axis of the points to the chord, in degrees.
    """

    def __init__(self, coords: Tensor) -> None:
        points = torch.complex(coords[:, 0], coords[:, 1])
        points = points - (points[0] + points[-1]) / 2
        self._knots = _parameterize(points)
        self._cubics = _interpolate(self._knots, points)
        self._nose = self._find_nose(int(points.abs().argmax()))

        chord = -self._evaluate(self._nose)[0][0]
        self.chord = chord.abs()
        self.pitch = -torch.rad2deg(chord.angle())
        self._cubics = self._cubics / chord + torch.tensor([0.0, 0.0, 0.0, 1.0])
        self._corners = points[[0, -1]] / chord + 1

    @classmethod
    def of(cls, coords: ArrayLike) -> Section:
        """The section through an array of points, where no derivative is needed."""
        return cls(torch.tensor(np.asarray(coords), dtype=torch.float64))

    @property
    def te_gap(self) -> Tensor:
        """Trailing-edge thickness, across the chord."""
        return (self._corners[0] - self._corners[1]).imag

    @property
    def nose_radius(self) -> Tensor:
        """Radius of curvature at the leading edge."""
        _, tangent, bend = self._evaluate(self._nose)
        return (tangent.abs() ** 3 / (tangent.conj() * bend).imag)[0]

    def sample(self, stations: ArrayLike) -> tuple[Tensor, Tensor]:
        """Points of the upper and the lower surface at fractions, in (0, 1], of their x extent."""
        fractions = torch.tensor(np.asarray(stations), dtype=torch.float64)
        # Near a round nose it is the root of x that varies linearly along the curve.
        targets = (self._corners.real[:, None] * fractions).sqrt()
        with torch.no_grad():
            t = self._guess(targets)
        for step in range(NEWTON_STEPS):
            # At the root, one Newton step carries the exact derivative.
            with torch.set_grad_enabled(torch.is_grad_enabled() and step == NEWTON_STEPS - 1):
                point, tangent, _ = self._evaluate(t)
                root = point.real.clamp(min=1e-30).sqrt()
                t = t - (root - targets) * (2 * root / tangent.real).detach()
        upper, lower = self._evaluate(t)[0]
        return upper, lower

    def _evaluate(self, t: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The curve and its first two derivatives at the parameters ``t``."""
        piece = torch.bucketize(t.detach(), self._knots[1:-1].detach())
        a, b, c, d = self._cubics[piece].unbind(-1)
        s = t - self._knots[piece]
        return ((a * s + b) * s + c) * s + d, (3 * a * s + 2 * b) * s + c, 6 * a * s + 2 * b

    def _find_nose(self, farthest: int) -> Tensor:
        """The parameter of the point farthest from the trailing edge, which is at the origin."""
        t = self._knots[farthest : farthest + 1]
        for _ in range(NEWTON_STEPS + 2):
            t = t.detach()
            point, tangent, bend = self._evaluate(t)
            slope = (point.conj() * tangent).real
            t = t - slope / (tangent.abs() ** 2 + (point.conj() * bend).real).detach()
        return t

    def _guess(self, targets: Tensor) -> Tensor:
        """Starting parameters for `sample`, from a polygon on each surface."""
        knots = self._knots.detach().numpy()
        curve = PPoly(self._cubics.detach().real.numpy().T, knots)
        guesses = []
        for end, roots in zip(knots[[0, -1]], targets.detach().numpy(), strict=True):
            t = np.linspace(self._nose.item(), end, 256)
            x = np.maximum.accumulate(curve(t).clip(0))
            guesses.append(np.interp(roots, np.sqrt(x), t))
        return torch.tensor(np.array(guesses))


def _parameterize(points: Tensor) -> Tensor:
    """Knots: the length along the polygon after a square-root map has unfolded the nose.

    In that parameter a round nose is nearly a parabola, so few points describe it well. On 60
    points of a NACA 0012 the curve is 3 to 20 times closer than with plain polygon length.
    """
    reach = points.abs()
    weights = torch.softmax(reach / (NOSE_FOCUS * reach.max()), dim=0)
    around = points / (weights * points).sum() - (1 - NOSE_FOCUS)
    start, end = around[:-1], around[1:]
    steps = (start.sqrt() * (1 - (end / start).sqrt())).abs()
    return torch.cat([steps.new_zeros(1), steps.cumsum(0)])


def _interpolate(knots: Tensor, points: Tensor) -> Tensor:
    """Coefficients, highest power first, of the cubic spline whose end pieces are parabolas."""
    h = knots.diff()
    secants = points.diff() / h
    one = h.new_ones(1)
    system = (
        torch.diag(torch.cat([one, 2 * (h[:-1] + h[1:]), one]))
        + torch.diag(torch.cat([one, h[:-1]]), 1)
        + torch.diag(torch.cat([h[1:], one]), -1)
    )
    inner = 3 * (h[1:] * secants[:-1] + h[:-1] * secants[1:])
    right = torch.view_as_real(torch.cat([2 * secants[:1], inner, 2 * secants[-1:]]))
    slopes = torch.complex(*torch.linalg.solve(system, right).unbind(1))
    excess = (slopes[:-1] + slopes[1:] - 2 * secants) / h
    return torch.stack(
        [excess / h, (secants - slopes[:-1]) / h - excess, slopes[:-1], points[:-1]], dim=1
    )
