"""Latin-hypercube samples of one section in an FFD cage, in a box of flows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import Flow
from omsurrogate.data.hypercube import Range, check_ranges, hypercube_point, redrawn
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.geometry.ffd import FFD

NEARBY = 0.15  # how far `nearby` reaches each way, as a share of each variable's range


@dataclass(frozen=True)
class CageSpace:
    """Each point of a Bernstein ``cage``, columns by rows, rises or sinks up to ``max_move``."""

    sections: tuple[str, ...]
    cage: tuple[int, int]
    max_move: float = 0.02
    mach: Range = (0.4, 0.65)
    alpha: Range = (0.0, 4.0)
    reynolds: Range = (6.5e6, 6.5e6)

    def __post_init__(self) -> None:
        if len(self.sections) != 1:
            raise InputError("A campaign with a `cage` needs exactly one entry in `sections`.")
        if not 0 < self.max_move <= 1:
            raise InputError("`max_move` is a share of the chord: above 0, and up to 1.")
        check_ranges(self, "mach", "alpha", "reynolds")
        for ends in zip(self.mach, self.alpha, self.reynolds, strict=True):
            Flow(*ends)
        _ = self._ffd  # so that a mistake in the cage shows before any solve

    def draw(self, seed: int, index: int) -> tuple[Airfoil, Flow]:
        """Case number ``index``: the same every time, however many cases the campaign has."""
        return self._case_in(self._box, seed, index)

    def nearby(self, airfoil: Airfoil, flow: Flow, seed: int, index: int) -> tuple[Airfoil, Flow]:
        """As `draw`, in a small box around a case of this space."""
        lifts = airfoil.coords[:, 1] - self._section.coords[:, 1]
        rises = np.linalg.lstsq(self._ffd.basis, lifts, rcond=None)[0]
        centre = np.hstack([flow.mach, flow.alpha, np.log(flow.reynolds / self.reynolds[0]), rises])
        reach = NEARBY * np.ptp(self._box, axis=0)
        return self._case_in(np.clip([centre - reach, centre + reach], *self._box), seed, index)

    @cached_property
    def _section(self) -> Airfoil:
        return Airfoil.load(self.sections[0])

    @cached_property
    def _ffd(self) -> FFD:
        return FFD.around(self._section.coords, *self.cage)

    @cached_property
    def _box(self) -> Array:
        """The least and the greatest Mach, alpha, log of Reynolds over its least, and rises."""
        move, size = self.max_move * self._section.section.chord, self._ffd.size
        logs = np.log(np.divide(self.reynolds, self.reynolds[0]))
        return np.column_stack([self.mach, self.alpha, logs, *[(-move, move)] * size])

    def _case_in(self, box: Array, seed: int, index: int) -> tuple[Airfoil, Flow]:
        low, high = box
        for unit in redrawn(hypercube_point(len(low), seed, index), 3, seed, index):
            mach, alpha, log_reynolds, *rises = (low + unit * (high - low)).tolist()
            coords = self._ffd.deform(np.array(rises)).astype(np.float32).astype(float)
            try:
                airfoil = Airfoil(coords, Path(self.sections[0]).stem)
            except InputError:
                continue
            return airfoil, Flow(mach, alpha, self.reynolds[0] * float(np.exp(log_reynolds)))
        raise InputError("The cage gave no valid shape in many draws. Lower `max_move`.")
