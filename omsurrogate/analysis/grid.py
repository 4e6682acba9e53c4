"""One section's sweep of alpha or lift, at one Mach number or at several."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from omsurrogate.analysis.point import Analysis, Condition
from omsurrogate.analysis.polar import Polar, Swept
from omsurrogate.cfd.solver import Solver
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.surrogate.model import Model


@dataclass(frozen=True, eq=False)
class Grid:
    """Every pair of some Mach numbers and some alphas or lifts. Either list may have one entry.

    Attributes
    ----------
    whole
        All the points, with the Mach number changing slowest.
    machs, values
        The Mach numbers, and the alphas or the lifts, both rising.
    """

    whole: Polar
    machs: list[float]
    values: list[float]

    @classmethod
    def of(
        cls,
        model: Model,
        solver: Solver | None,
        airfoil: Airfoil,
        held: Condition,
        machs: Sequence[float],
        values: Sequence[float],
        on_point: Callable[[], None] = lambda: None,
    ) -> Grid:
        """``held`` gives the Reynolds number or the altitude, and whether ``values`` are lifts."""
        machs, values = sorted(set(machs)), sorted(set(values))
        given: Swept = "alpha" if held.cl is None else "cl"
        changes: list[dict[str, Any]] = [{"mach": m, given: v} for m in machs for v in values]
        conditions = [replace(held, **change) for change in changes]
        return cls(Polar.of(model, solver, airfoil, given, conditions, on_point), machs, values)

    @property
    def is_map(self) -> bool:
        """Whether two quantities are swept."""
        return len(self.machs) > 1 and len(self.values) > 1

    @cached_property
    def at_each_mach(self) -> list[Polar]:
        """A sweep of alpha or lift for each of the ``machs``."""
        count = len(self.values)
        starts = range(0, len(self.whole.points), count)
        return [self._part(self.whole.swept, slice(start, start + count)) for start in starts]

    @cached_property
    def at_each_value(self) -> list[Polar]:
        """A Mach sweep for each of the ``values``."""
        count = len(self.values)
        return [self._part("mach", slice(start, None, count)) for start in range(count)]

    @property
    def curves(self) -> list[Polar]:
        """The sweeps to draw: of Mach if nothing else is swept."""
        return self.at_each_mach if len(self.values) > 1 else self.at_each_value

    def summary(self) -> dict[str, object]:
        """Each column as a list, and the boundaries. A map has a list of each of those too."""
        whole = self.whole
        found: dict[str, Any] = {name: [row[name] for row in whole.rows] for name in whole.rows[0]}
        if "cf" in whole.outputs:
            found["cf"] = [
                p.distributions()["cf"] if isinstance(p, Analysis) else None for p in whole.points
            ]
        boundaries = {
            "divergence_mach": [polar.divergence_mach() for polar in self.at_each_value],
            "cl_max": [polar.cl_max() for polar in self.at_each_mach],
            "buffet_cl": [polar.buffet_cl() for polar in self.at_each_mach],
        }
        found |= {name: each if self.is_map else each[0] for name, each in boundaries.items()}
        axes = {"mach": self.machs, whole.swept: self.values}
        return found | {"grid": axes, "airfoil": whole.airfoil.name}

    def _part(self, swept: Swept, rows: slice) -> Polar:
        whole = self.whole
        return replace(
            whole, swept=swept, conditions=whole.conditions[rows], points=whole.points[rows]
        )
