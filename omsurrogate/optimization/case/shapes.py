"""The ways in which a design problem may change its section."""

from __future__ import annotations

from dataclasses import dataclass

from omsurrogate.arrays import Array
from omsurrogate.errors import InputError
from omsurrogate.geometry.bumps import Family, bump_basis
from omsurrogate.geometry.cst import check_count
from omsurrogate.geometry.ffd import FFD, MAX_CAGE_POINTS


@dataclass(frozen=True)
class Cage:
    """An FFD cage, whose points are numbered as in `FFD`.

    The last column never moves: alpha turns the section, so the cage need not.

    Attributes
    ----------
    max_move
        How far each point may rise or sink, in chords.
    frozen
        The points that stay put.
    order
        Of the B-spline; 4 is cubic. By default the cage is Bernstein's.
    """

    columns: int = 10
    rows: int = 2
    max_move: float = 0.08
    frozen: tuple[int, ...] = ()
    order: int | None = None

    def __post_init__(self) -> None:
        if not (4 <= self.columns <= MAX_CAGE_POINTS and 2 <= self.rows <= MAX_CAGE_POINTS):
            raise InputError(
                f"A cage of {self.columns} x {self.rows} points will not do. "
                f"Give at least 4 columns and 2 rows, and at most {MAX_CAGE_POINTS} of each."
            )
        if not 0 < self.max_move <= 1:
            raise InputError("`max_move` is a share of the chord: above 0, and up to 1.")
        if self.order is not None and self.order < 2:
            raise InputError(f"The spline's `order` is {self.order}. Give 2 or more; 4 is cubic.")
        size = self.columns * self.rows
        if not set(self.frozen) <= set(range(size)):
            raise InputError(f"`frozen` may name the points 0 to {size - 1} of this cage.")
        if not self.free:
            raise InputError("Every point of the cage is frozen. Free some.")

    @property
    def free(self) -> list[int]:
        """The numbers of the variables that may change."""
        points = range(self.columns * self.rows)
        return [n for n in points if (n + 1) % self.columns and n not in self.frozen]

    def basis(self, coords: Array) -> Array:
        """The rise of each of the section's points for a unit of each variable."""
        return FFD.around(coords, self.columns, self.rows, self.order).basis

    def __str__(self) -> str:
        kind = "a cubic" if self.order == 4 else "an"
        return f"{kind} FFD cage of {self.columns} x {self.rows} points"


@dataclass(frozen=True)
class Bumps:
    """``count`` bumps on each surface, each with a coefficient of up to ``max_move`` chords."""

    family: Family
    count: int
    max_move: float

    def __post_init__(self) -> None:
        check_count(self.count)
        if not 0 < self.max_move <= 1:
            raise InputError("`max_move` is a change of each coefficient: above 0, and up to 1.")

    @property
    def free(self) -> list[int]:
        return list(range(2 * self.count))

    def basis(self, coords: Array) -> Array:
        return bump_basis(coords, self.family, self.count)

    def __str__(self) -> str:
        family = "CST" if self.family == "cst" else "Hicks-Henne"
        return f"{self.count} {family} shapes on each surface"
