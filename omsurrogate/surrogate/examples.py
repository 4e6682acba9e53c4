"""Solved cases as the arrays that the network reads."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from omsurrogate.arrays import Array, Named, in_blocks, take
from omsurrogate.cfd.flow import transition_inputs
from omsurrogate.cfd.mesh import REFINEMENT
from omsurrogate.cfd.recipe import Physics, Recipe
from omsurrogate.cfd.transition import TURBULENT
from omsurrogate.cfd.variables import INPUTS, ONSETS, OUTPUTS
from omsurrogate.data.cases import Case, Split
from omsurrogate.errors import InputError
from omsurrogate.geometry import encoding
from omsurrogate.geometry.section import Section
from omsurrogate.surrogate.mirror import lifting_angle, mirrored_inputs, mirrored_outputs

ROWS_AT_ONCE = 2048
TURNED_COARSENESS = 0.6
"""Of a mirrored case. Our meshes are finer on the upper surface, so it lifts on a coarser one."""


@dataclass(frozen=True, eq=False)
class Examples:
    """Converged cases of one physics. Its length and its indices are those of its cases.

    Attributes
    ----------
    inputs
        The `network_inputs` of each case.
    outputs
        Each of `OUTPUTS`, with NaN for a case that lacks it.
    recipes
        The CFD recipe of each case.
    turned
        Whether each case is the mirror image of the one that was solved.
    recipe
        The one to learn. The others have the same equations, on this mesh or a coarser one.
    """

    inputs: Named
    outputs: Named
    recipes: NDArray[np.object_]
    turned: NDArray[np.bool_]
    physics: Physics
    recipe: Recipe

    @classmethod
    def select(
        cls,
        cases: Sequence[Case],
        physics: Physics,
        split: Split,
        only: Collection[Recipe] = (),
        transition: bool = False,
    ) -> Examples:
        """The converged cases of one physics and split, and ``only`` of some recipes if given.

        They are the turbulent ones, or with ``transition`` all the others.
        """
        chosen = [c for c in cases if (c.physics, c.split, c.failure) == (physics, split, None)]
        chosen = [case for case in chosen if (case.transition != TURBULENT) == transition]
        wanted = {recipe.discretization for recipe in only}
        chosen = [case for case in chosen if not only or case.recipe.discretization in wanted]
        recipes = sorted(sorted({case.recipe for case in chosen}), key=_cell_size)
        if len({recipe.equations for recipe in recipes}) > 1:
            raise InputError(
                f"The {physics} cases mix recipes ({', '.join(recipes)}), whose drags differ. "
                "Keep each in a data folder of its own."
            )
        outputs = {name: _output(chosen, name, transition) for name in OUTPUTS}
        each = np.array([case.recipe for case in chosen], dtype=object)
        turned, finest = np.zeros(len(chosen), bool), recipes[0] if recipes else Recipe("")
        return cls(_inputs(chosen), outputs, each, turned, physics, finest)

    @classmethod
    def for_training(
        cls, cases: Sequence[Case], physics: Physics, transition: bool = False
    ) -> tuple[Examples, Examples]:
        """The training cases, and the validation cases of their recipes.

        Parameters
        ----------
        cases
            As `read_cases` gives them. Failures and the test split are left out.
        physics
            ``"rans"`` or ``"euler"``.
        transition
            Whether to take the cases with transition, in place of the turbulent ones.
        """
        examples = cls.select(cases, physics, "train", (), transition)
        validation = cls.select(cases, physics, "validation", examples.counts(), transition)
        return examples, replace(validation, recipe=examples.recipe)

    def __len__(self) -> int:
        return len(self.recipes)

    def __getitem__(self, rows: slice | np.ndarray) -> Examples:
        outputs = {name: _rows_of(values, rows) for name, values in self.outputs.items()}
        labels = take({"recipes": self.recipes, "turned": self.turned}, rows)
        return replace(self, inputs=take(self.inputs, rows), outputs=outputs, **labels)

    def at_least(self, count: int, purpose: str) -> Examples:
        """These examples, or an `InputError` if there are fewer than ``count``."""
        if len(self) < count:
            raise InputError(
                f"There are {len(self)} converged {self.physics} cases {purpose}, and at least "
                f"{count} are needed. Those with transition count only with `transition = true` "
                "or --laminar, and then no others do. "
                "Add some with `omsurrogate generate`."
            )
        return self

    def upright(self, overlap: float = 0.0) -> Examples:
        """Each case the way up that a symmetric network sees it.

        One that is within ``overlap`` degrees of zero lift is given both ways up.
        """
        angle = lifting_angle(self.inputs)
        kept, turned = np.flatnonzero(angle >= -overlap), np.flatnonzero(angle < overlap)
        both, tail = self[np.append(kept, turned)], slice(len(kept), None)
        for named, mirrored in ((both.inputs, mirrored_inputs), (both.outputs, mirrored_outputs)):
            for name, values in mirrored(take(named, tail)).items():
                if named[name].flags.writeable:  # an output that no case has is not
                    named[name][tail] = values
        both.turned[tail] ^= True
        return both

    def attached(self, most_separation: float | None) -> Examples:
        """The cases that are not known to have more separation than this."""
        beyond = self.outputs["separation"] > (most_separation or np.inf)
        return self[~beyond] if beyond.any() else self

    def having(self, name: str) -> NDArray[np.bool_]:
        """For each case, whether it has the output of this name."""
        values = self.outputs[name]
        return np.isfinite(values if values.ndim == 1 else values[:, 0])

    def known_outputs(self) -> list[str]:
        """The names of those that at least one case has."""
        return [name for name in self.outputs if self.having(name).any()]

    def is_finest(self) -> NDArray[np.bool_]:
        """For each case, whether it has the equations and the mesh of ``recipe``."""
        finest = self.recipe.discretization
        return np.array([recipe.discretization == finest for recipe in self.recipes], dtype=bool)

    def finest(self) -> Examples:
        """The cases that are not of a coarser mesh."""
        rows = self.is_finest()
        return self if rows.all() else self[rows]

    def in_blocks(self, function: Callable[[Examples], Named]) -> Named:
        """What ``function`` gives, as arrays with a row for each case, from a block at a time.

        The values inside a network take some 20 kB a row, too much to hold for a large table.
        """
        return in_blocks(lambda rows: function(self[rows]), len(self), ROWS_AT_ONCE)

    def counts(self) -> Counter[Recipe]:
        """The number of cases of each recipe."""
        return Counter(self.recipes.tolist())

    def coarseness(self) -> Array:
        """For each case, the square of its mesh's cell size less that of the finest."""
        sizes = np.array([_cell_size(recipe) for recipe in self.recipes])
        turned = self.turned * (TURNED_COARSENESS if self.recipe.mesh else 0)
        return np.asarray(sizes**2 - _cell_size(self.recipe) ** 2 + turned)

    def folds(self, count: int) -> NDArray[np.int64]:
        """A fold for each case. Those of one shape share a fold, if there are ``count`` shapes."""
        seen: dict[bytes, int] = {}
        rounded = (ordinates.round(6) + 0.0 for ordinates in self.inputs["ordinates"])
        rows = [seen.setdefault(ordinates.tobytes(), len(seen)) for ordinates in rounded]
        distinct = np.array([np.frombuffer(ordinates) for ordinates in seen])
        shapes = np.lexsort(distinct.T[::-1]).argsort()[rows]
        return (shapes if shapes.max() + 1 >= count else np.arange(len(self))) % count


def _inputs(cases: Sequence[Case]) -> Named:
    """Cases that share their points share one spline."""
    by_shape: dict[tuple[int, int], list[int]] = {}
    for number, case in enumerate(cases):
        by_shape.setdefault((id(case.x), id(case.y)), []).append(number)
    inputs = {name: np.array([getattr(case, name) for case in cases], float) for name in INPUTS}
    inputs |= transition_inputs([case.flow for case in cases if case.transition != TURBULENT])
    inputs["ordinates"] = np.empty((len(cases), encoding.SIZE))
    for numbers in by_shape.values():
        first = cases[numbers[0]]
        section = Section(np.column_stack([first.x, first.y]))
        inputs["ordinates"][numbers] = section.ordinates.ravel()
        inputs["alpha"][numbers] += section.pitch
    return inputs


def _output(cases: Sequence[Case], name: str, has_onsets: bool) -> Array:
    """An output that no case has takes no memory."""
    missing, values = np.full(OUTPUTS[name].shape, np.nan), [getattr(c, name) for c in cases]
    if (name in ONSETS and not has_onsets) or all(value is None for value in values):
        return np.broadcast_to(missing, (len(cases), *missing.shape))
    return np.array([missing if value is None else value for value in values], dtype=float)


def _rows_of(values: Array, rows: slice | np.ndarray) -> Array:
    if values.strides[0] == 0:
        return np.broadcast_to(np.nan, (len(np.arange(len(values))[rows]), *values.shape[1:]))
    return values[rows]


def _cell_size(recipe: Recipe) -> float:
    return 1 / REFINEMENT[recipe.mesh] if recipe.mesh else 1.0
