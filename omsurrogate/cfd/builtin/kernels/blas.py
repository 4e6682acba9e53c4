"""SciPy's BLAS product, for matrices of single precision that lie row after row.

`np.dot` takes neither a part of a matrix nor a sum to add to, and on a small front the views that
it needs cost more than the product.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic

from omsurrogate.cfd.builtin.kernels.compiling import formula


class Block(NamedTuple):
    """A matrix within ``values``: where it starts, and how far apart its rows are."""

    values: np.ndarray
    start: int
    stride: int


def _routine(name: str) -> Any:
    """A function of one tuple, whose arrays and numbers it passes by reference."""
    # It is linked by name, since a kernel that holds an address cannot be cached.
    symbol = f"omsurrogate_{name}"
    binding.add_symbol(symbol, get_cython_function_address("scipy.linalg.cython_blas", name))

    def address(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            return context.make_array(kind)(context, builder, value).data
        fortran = types.float32 if isinstance(kind, types.Float) else types.int32
        return cgutils.alloca_once_value(builder, context.cast(builder, value, kind, fortran))

    def call(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pairs = zip(signature.args[0], cgutils.unpack_tuple(builder, values[0]), strict=True)
        pointers = [
            builder.bitcast(address(context, builder, *p), cgutils.voidptr_t) for p in pairs
        ]
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
        builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), pointers)

    return intrinsic(lambda _, arguments: (types.void(arguments), call))


_sgemm = _routine("sgemm")
_PLAIN, _TRANSPOSED = ord("N"), ord("T")


@formula
def multiply(
    sizes: tuple[int, int, int],
    sign: float,
    left: Block,
    right: Block,
    transposed: bool,
    kept: float,
    out: Block,
) -> None:
    """out = sign left right + kept out, or the same with the transpose of each factor.

    ``sizes`` are the rows and columns of ``out``, and the length of the sums.
    """
    way, (rows, columns, length) = _TRANSPOSED if transposed else _PLAIN, sizes
    a, b, c = right.values[right.start :], left.values[left.start :], out.values[out.start :]
    factors = a, right.stride, b, left.stride
    _sgemm((way, way, columns, rows, length, sign, *factors, kept, c, out.stride))
