"""Solved cases as the arrays that the network reads."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import CP_X, Physics
from omsurrogate.cfd.mesh import REFINEMENT
from omsurrogate.data.cases import Case, Split
from omsurrogate.errors import InputError
from omsurrogate.geometry.section import Section
from omsurrogate.surrogate.inputs import input_row, split_inputs

_LEVEL = re.compile(rf"-({'|'.join(REFINEMENT)})-(?=v\d+$)")
_NO_CP = np.full(len(CP_X), np.nan)


@dataclass(frozen=True, eq=False)
class Examples:
    """Rows of inputs and outputs. Cp is NaN for a case that has none.

    Attributes
    ----------
    recipe
        The CFD recipe to learn. Other rows are of the same one on a coarser mesh.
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
        chosen = [case for case in chosen if not only or case.recipe in only]
        recipes = sorted({case.recipe for case in chosen}, key=_cell_size)
        if len({_LEVEL.sub("", name) for name in recipes}) > 1:
            raise InputError(
                f"The {physics} cases mix recipes ({', '.join(recipes)}), whose drags differ. "
                "Keep each in a data folder of its own."
            )
        rows = [
            input_row(Section(np.column_stack([c.x, c.y])), c.mach, c.alpha, c.reynolds)
            for c in chosen
        ]
        outputs = [np.append([c.cl, c.cd, c.cm], _NO_CP if c.cp is None else c.cp) for c in chosen]
        names = np.array([case.recipe for case in chosen], dtype=str)
        return cls(np.array(rows), np.array(outputs), names, physics, recipes[0] if recipes else "")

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

    def finest(self) -> Examples:
        return self[self.recipes == self.recipe]

    def counts(self) -> Counter[str]:
        return Counter(self.recipes.tolist())

    def coarseness(self) -> Array:
        """For each row, the square of its mesh's cell size less that of the finest."""
        sizes = np.array([_cell_size(name) for name in self.recipes])
        return sizes**2 - _cell_size(self.recipe) ** 2

    def folds(self, count: int) -> NDArray[np.int64]:
        """A fold for each row. Rows of one shape share a fold, if there are ``count`` shapes."""
        ordinates = split_inputs(self.inputs)[0].round(6) + 0.0
        shapes = np.unique(ordinates, axis=0, return_inverse=True)[1].ravel()
        return (shapes if shapes.max() + 1 >= count else np.arange(len(self))) % count


def _cell_size(recipe: str) -> float:
    level = _LEVEL.search(recipe)
    return 1 / REFINEMENT[level[1]] if level else 1.0  # type: ignore[index]
