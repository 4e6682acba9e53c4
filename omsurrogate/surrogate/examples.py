"""Solved cases as the arrays that the network reads."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from omsurrogate.arrays import Array
from omsurrogate.cfd.mesh import REFINEMENT
from omsurrogate.cfd.recipe import Physics, Recipe
from omsurrogate.data.cases import Case, Split
from omsurrogate.errors import InputError
from omsurrogate.geometry import encoding
from omsurrogate.geometry.section import Section
from omsurrogate.surrogate.inputs import input_row, split_inputs
from omsurrogate.surrogate.transforms import FORCES, OUTPUTS

_LEVEL = re.compile(rf"-({'|'.join(REFINEMENT)})-(?=v\d+$)")
ROWS_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class Examples:
    """Rows of inputs and outputs. Cp is NaN for a case that has none.

    Attributes
    ----------
    recipe
        The CFD recipe to learn. Other rows have the same equations, on this mesh or a coarser one.
    recipes
        That of each row.
    """

    inputs: Array
    outputs: Array
    recipes: NDArray[np.str_]
    physics: Physics
    recipe: str

    @classmethod
    def select(
        cls, cases: Sequence[Case], physics: Physics, split: Split, only: Collection[str] = ()
    ) -> Examples:
        """The converged cases of one physics and split, and ``only`` of some recipes if given."""
        chosen = [c for c in cases if (c.physics, c.split, c.failure) == (physics, split, None)]
        wanted = {Recipe(name).discretization for name in only}
        chosen = [
            case for case in chosen if not only or Recipe(case.recipe).discretization in wanted
        ]
        recipes = sorted(sorted({case.recipe for case in chosen}), key=_cell_size)
        if len({Recipe(name).equations for name in recipes}) > 1:
            raise InputError(
                f"The {physics} cases mix recipes ({', '.join(recipes)}), whose drags differ. "
                "Keep each in a data folder of its own."
            )
        outputs = np.full((len(chosen), OUTPUTS), np.nan)
        for row, case in zip(outputs, chosen, strict=True):
            row[:FORCES] = case.cl, case.cd, case.cm
            if case.cp is not None:
                row[FORCES:] = case.cp
        names = np.array([case.recipe for case in chosen], dtype=str)
        return cls(_inputs(chosen), outputs, names, physics, recipes[0] if recipes else "")

    @classmethod
    def for_training(cls, cases: Sequence[Case], physics: Physics) -> tuple[Examples, Examples]:
        """The training cases, and the validation cases of their recipes."""
        examples = cls.select(cases, physics, "train")
        validation = cls.select(cases, physics, "validation", examples.counts())
        return examples, replace(validation, recipe=examples.recipe)

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, rows: slice | np.ndarray) -> Examples:
        parts = {name: getattr(self, name)[rows] for name in ("inputs", "outputs", "recipes")}
        return replace(self, **parts)

    def at_least(self, count: int, purpose: str) -> Examples:
        if len(self) < count:
            raise InputError(
                f"There are {len(self)} converged {self.physics} cases {purpose}, and at least "
                f"{count} are needed. Add some with `omsurrogate generate`."
            )
        return self

    def is_finest(self) -> NDArray[np.bool_]:
        """For each row, whether it has the equations and the mesh of ``recipe``."""
        alike = [
            name
            for name in self.counts()
            if Recipe(name).discretization == Recipe(self.recipe).discretization
        ]
        return np.isin(self.recipes, alike)

    def finest(self) -> Examples:
        """The rows that are not of a coarser mesh."""
        rows = self.is_finest()
        return self if rows.all() else self[rows]

    def in_blocks(self, function: Callable[[Examples], Sequence[Array]]) -> list[Array]:
        """What ``function`` gives, as arrays with a row for each example, from a block at a time.

        The values inside a network take some 20 kB a row, too much to hold for a large table.
        """
        results: list[Array] = []
        for start in range(0, len(self), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            parts = function(self[rows])
            results = results or [np.empty((len(self), *p.shape[1:]), p.dtype) for p in parts]
            for result, part in zip(results, parts, strict=True):
                result[rows] = part
        return results

    def counts(self) -> Counter[str]:
        return Counter(self.recipes.tolist())

    def coarseness(self) -> Array:
        """For each row, the square of its mesh's cell size less that of the finest."""
        names, rows = np.unique(self.recipes, return_inverse=True)
        sizes = np.array([_cell_size(name) for name in names])[rows]
        return sizes**2 - _cell_size(self.recipe) ** 2

    def folds(self, count: int) -> NDArray[np.int64]:
        """A fold for each row. Rows of one shape share a fold, if there are ``count`` shapes."""
        seen: dict[bytes, int] = {}
        rounded = (ordinates.round(6) + 0.0 for ordinates in split_inputs(self.inputs)[0])
        rows = [seen.setdefault(ordinates.tobytes(), len(seen)) for ordinates in rounded]
        distinct = np.array([np.frombuffer(ordinates) for ordinates in seen])
        shapes = np.lexsort(distinct.T[::-1]).argsort()[rows]
        return (shapes if shapes.max() + 1 >= count else np.arange(len(self))) % count


def _inputs(cases: Sequence[Case]) -> Array:
    """An `input_row` for each case. Those that share their points share one spline."""
    by_shape: dict[tuple[int, int], list[int]] = {}
    for number, case in enumerate(cases):
        by_shape.setdefault((id(case.x), id(case.y)), []).append(number)
    inputs = np.empty((len(cases), encoding.SIZE + 3))
    for numbers in by_shape.values():
        first = cases[numbers[0]]
        section = Section(np.column_stack([first.x, first.y]))
        for number in numbers:
            case = cases[number]
            inputs[number] = input_row(section, case.mach, case.alpha, case.reynolds)
    return inputs


def _cell_size(recipe: str) -> float:
    level = _LEVEL.search(recipe)
    return 1 / REFINEMENT[level[1]] if level else 1.0  # type: ignore[index]
