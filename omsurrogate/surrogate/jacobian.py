"""Autograd's Jacobians of a function that treats each of its flows apart from the others."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np
import torch

from omsurrogate.arrays import Named, Partials
from omsurrogate.surrogate.inputs import FLOWS_AT_ONCE

FREE_ROWS = 32  # a pass over this many costs little more than torch's overhead


def jacobian(
    function: Callable[[Named, np.ndarray], Named], inputs: Named, sizes: Mapping[str, int]
) -> Partials:
    """The derivatives of some outputs by all inputs, flow by flow.

    Since the flows are independent, one vector-Jacobian product gives an output's gradient for all
    of them. A few flows are repeated, so that one product serves several outputs too.

    Parameters
    ----------
    function
        Takes the inputs of some flows as tensors, and the numbers of those flows.
    inputs
        Arrays with an entry for each flow.
    sizes
        The outputs that are wanted, with the number of values that each has for one flow.
    """
    count, total = len(next(iter(inputs.values()))), sum(sizes.values())
    copies = min(max(FREE_ROWS // count, 1), total)
    found = {name: np.empty((count, total, values[0].size)) for name, values in inputs.items()}
    for start in range(0, count, FLOWS_AT_ONCE):
        block = slice(start, start + FLOWS_AT_ONCE)
        rows = np.tile(np.arange(count)[block], copies)
        leaves = {name: torch.from_numpy(v[rows]).requires_grad_() for name, v in inputs.items()}
        with torch.enable_grad():
            outputs = function(leaves, rows)
            flat = torch.cat([outputs[name].reshape(len(rows), -1) for name in sizes], dim=1)
            by_copy = flat.reshape(copies, -1, total)
            sums = {n: by_copy.diagonal(n, 0, 2).sum() for n in range(0, total, copies)}
        for first, picked in sums.items():
            products = torch.autograd.grad(
                picked, list(leaves.values()), retain_graph=True, materialize_grads=True
            )
            for result, product in zip(found.values(), products, strict=True):
                each = product.numpy().reshape(copies, -1, result.shape[-1])[: total - first]
                result[block, first : first + copies] = each.swapaxes(0, 1)
    ends = np.cumsum(list(sizes.values()))
    return {
        name: {wrt: by[:, end - size : end] for wrt, by in found.items()}
        for (name, size), end in zip(sizes.items(), ends, strict=True)
    }
