"""The array types of the interfaces."""

from collections.abc import Callable, Mapping
from importlib import import_module
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
ComplexArray = NDArray[np.complex128]

Values: TypeAlias = Any
"""A number, a numpy array or a torch tensor. A function gives back the kind that it was given."""
Named: TypeAlias = dict[str, Values]
"""The inputs or the outputs of some flows, by name. Several flows lie along each first axis."""
Partials: TypeAlias = dict[str, dict[str, Array]]
"""Derivatives by output and then by input, as (flows, the output's size, the input's size)."""


def library_of(values: Values) -> ModuleType:
    """numpy or torch. This module does not load torch itself, since that takes a second."""
    return np if isinstance(values, float | np.ndarray | int) else import_module("torch")


def side_by_side(*columns: Values) -> Values:
    """A row for each entry of the first column, or one row of numbers. The others broadcast."""
    if isinstance(columns[0], float):
        return np.array(columns)
    xp = library_of(columns[0])
    zero = xp.zeros_like(columns[0])
    return xp.stack([column + zero for column in columns], -1)


def take(named: Mapping[str, Values], rows: Any) -> Named:
    """Some of the flows."""
    return {name: values[rows] for name, values in named.items()}


def in_blocks(function: Callable[[slice], Named], count: int, size: int) -> Named:
    """What ``function`` gives for ``count`` flows, as arrays, from ``size`` of them at a time."""
    first = {name: np.asarray(part) for name, part in function(slice(size)).items()}
    if count <= size:
        return first
    results = {name: np.empty((count, *v.shape[1:]), v.dtype) for name, v in first.items()}
    for start in range(0, count, size):
        rows = slice(start, start + size)
        for name, part in (function(rows) if start else first).items():
            results[name][rows] = np.asarray(part)
    return results


def as_complex(points: Array) -> ComplexArray:
    """x + iy of (n, 2) points. It may share their memory."""
    return np.ascontiguousarray(points, dtype=float).view(complex)[:, 0]
