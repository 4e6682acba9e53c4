"""Arithmetic that also carries a complex step.

The residual is compiled for real numbers and for complex ones. With a tiny imaginary part in an
input, the imaginary part of a result is its derivative, exact to rounding. Sums and products do
that by themselves. These functions do it for the rest, and branch on the real part alone.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from omsurrogate.cfd.builtin.kernels.compiling import INLINED, formula

STEP = 1e-100
"""The size of a complex step."""
Number = Any
"""A float, or a complex number whose imaginary part is a derivative."""
Table = Any
"""A `Number` for each row and node: an array of floats, or `Planes`."""


class Planes(NamedTuple):
    """A complex array with its two parts kept apart, since only then do its loops vectorize."""

    real: np.ndarray
    imag: np.ndarray


def _is_entry(table: types.Type, index: types.Type) -> bool:
    return getattr(table, "instance_class", None) is Planes and isinstance(index, types.BaseTuple)


@overload(operator.getitem, jit_options=INLINED, strict=False)
def _read(table: Table, index: Any) -> Callable[..., complex] | None:
    def read(table: Planes, index: Any) -> complex:
        return complex(table.real[index], table.imag[index])

    return read if _is_entry(table, index) else None


@overload(operator.setitem, jit_options=INLINED, strict=False)
def _write(table: Table, index: Any, value: Number) -> Callable[..., None] | None:
    def write(table: Planes, index: Any, value: complex) -> None:
        table.real[index], table.imag[index] = value.real, value.imag

    return write if _is_entry(table, index) else None


def _chain(x: Number, value: float, slope: float) -> Number:
    """A function of ``x``, given its ``value`` and ``slope`` at the real part of ``x``."""
    raise NotImplementedError("Only compiled code calls this.")


@overload(_chain, jit_options=INLINED, strict=False)
def _chain_by_type(x: types.Type, value: types.Type, slope: types.Type) -> Callable[..., Number]:
    if isinstance(x, types.Complex):
        return lambda x, value, slope: complex(value, slope * x.imag)
    return lambda x, value, slope: value


@formula
def inverse(x: Number) -> Number:
    value = 1 / x.real
    return _chain(x, value, -value * value)


@formula
def sqrt(x: Number) -> Number:
    value = math.sqrt(x.real)
    return _chain(x, value, 0.5 / value)


@formula
def cbrt(x: Number) -> Number:
    """For 1e-17 to about 1. The library's does not vectorize, so this takes two Halley steps."""
    cube = x.real
    fourth = math.sqrt(math.sqrt(cube))
    sixteenth = math.sqrt(math.sqrt(fourth))
    root = fourth * sixteenth * math.sqrt(math.sqrt(sixteenth))
    root *= (root**3 + 2 * cube) / (2 * root**3 + cube)
    root *= (root**3 + 2 * cube) / (2 * root**3 + cube)
    return _chain(x, root, root / (3 * cube))


@formula
def absolute(x: Number) -> Number:
    return -x if x.real < 0 else x


@formula
def larger(a: Number, b: Number) -> Number:
    return a if a.real > b.real else b


@formula
def smaller(a: Number, b: Number) -> Number:
    return a if a.real < b.real else b
