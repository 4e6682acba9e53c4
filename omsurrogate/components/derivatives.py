"""Partial derivatives by autograd, and only those that the current totals need."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import openmdao.api as om
import torch
from torch import Tensor


def fill_partials(
    partials: Any, outputs: Mapping[str, Tensor], inputs: Mapping[str, Tensor]
) -> None:
    """Differentiate every entry of ``outputs`` by ``inputs``, in one batched reverse pass."""
    values = torch.cat([value.flatten() for value in outputs.values()])
    seeds = torch.eye(len(values), dtype=values.dtype)
    blocks = torch.autograd.grad(values, list(inputs.values()), seeds, is_grads_batched=True)
    sizes = [value.numel() for value in outputs.values()]
    for wrt, block in zip(inputs, blocks, strict=True):
        for of, rows in zip(outputs, block.reshape(len(values), -1).split(sizes), strict=True):
            partials[of, wrt] = rows.numpy()


def is_needed(component: om.ExplicitComponent, output: str) -> bool | None:
    """Whether the totals being computed depend on ``output``; None outside of totals."""
    relevance = component._relevance
    if not relevance._active or relevance._current_rel_varray is None:
        return None
    return bool(relevance.is_relevant(f"{component.pathname}.{output}"))
