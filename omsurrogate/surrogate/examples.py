"""Solved cases as the tensors that the network reads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from omsurrogate.cfd.flow import Physics
from omsurrogate.data.cases import Case, Split
from omsurrogate.errors import InputError
from omsurrogate.geometry.section import Section
from omsurrogate.surrogate.network import input_rows


@dataclass(frozen=True, eq=False)
class Examples:
    """Rows of inputs and outputs, all from one CFD recipe."""

    inputs: Tensor
    outputs: Tensor
    physics: Physics
    recipe: str

    @classmethod
    def select(cls, cases: Sequence[Case], physics: Physics, split: Split) -> Examples:
        """The converged cases of one physics and split."""
        chosen = [c for c in cases if (c.physics, c.split, c.failure) == (physics, split, None)]
        if len(chosen) < 2:
            raise InputError(
                f"The data has {len(chosen)} converged {physics} cases in its {split} split. "
                "Add some with `omsurrogate generate`."
            )
        recipes = sorted({case.recipe for case in chosen})
        if len(recipes) > 1:
            raise InputError(
                f"The {physics} cases mix recipes ({', '.join(recipes)}), whose drags differ. "
                "Keep each in a data folder of its own."
            )
        outputs = np.array([np.hstack([c.cl, c.cd, c.cm, c.cp]) for c in chosen])  # type: ignore[list-item]
        return cls(torch.cat([_row(c) for c in chosen]), torch.tensor(outputs), physics, recipes[0])

    def __len__(self) -> int:
        return len(self.inputs)


def _row(case: Case) -> Tensor:
    flow = torch.tensor([[case.mach], [case.alpha], [case.reynolds]], dtype=torch.float64)
    return input_rows(Section.of(np.column_stack([case.x, case.y])), *flow)
