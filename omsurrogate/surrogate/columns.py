"""Where each named output lies in the row of numbers that a network gives."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np

from omsurrogate.arrays import Array, Named, Values
from omsurrogate.cfd.variables import OUTPUTS, scalars


class Columns:
    """The outputs of these ``names``, side by side in that order.

    Attributes
    ----------
    places
        The index of each scalar output, and the slice of each distribution.
    size
        The length of a row.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self.names = tuple(dict.fromkeys(names))
        self.scalars = scalars(self.names)
        self.places: dict[str, int | slice] = {}
        self.size = 0
        for name in self.names:
            start, self.size = self.size, self.size + OUTPUTS[name].size
            self.places[name] = start if name in self.scalars else slice(start, self.size)

    @property
    def scalar_places(self) -> list[int]:
        return [place for place in self.places.values() if isinstance(place, int)]

    def split(self, rows: Values) -> Named:
        """Each output of one row, or of several."""
        if rows.ndim == 1:
            return {name: rows[place] for name, place in self.places.items()}
        return {name: rows[..., place] for name, place in self.places.items()}

    def join(self, outputs: Mapping[str, Array]) -> Array:
        """A row for each case."""
        return np.column_stack([outputs[name] for name in self.names])

    def spread(self, values: Mapping[str, float]) -> Array:
        """A row with each output's one value in all of its columns."""
        return np.concatenate([np.full(OUTPUTS[name].size, values[name]) for name in self.names])
