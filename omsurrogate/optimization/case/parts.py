"""The small components that `assemble` joins to the geometry and the flows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import openmdao.api as om
import torch

from omsurrogate.arrays import Array, Named, Partials, Values
from omsurrogate.components.analytic import AnalyticComponent, Evaluation
from omsurrogate.components.ffd import LinearGeometry
from omsurrogate.optimization.case.problem import DesignProblem


class Geometry(LinearGeometry):
    """With the given basis."""

    def __init__(self, basis: Array, **options: object) -> None:
        super().__init__(**options)
        self._given = basis

    def basis(self) -> Array:
        return self._given


class Linear(om.ExplicitComponent):
    """``y`` is a matrix times the flattened ``x``."""

    def __init__(self, matrix: Array) -> None:
        super().__init__()
        self._matrix = matrix

    def setup(self) -> None:
        self.add_input("x", shape_by_conn=True)
        self.add_output("y", shape=len(self._matrix))

    def setup_partials(self) -> None:
        self.declare_partials("y", "x", val=self._matrix)

    def compute(self, inputs: Any, outputs: Any) -> None:
        outputs["y"] = self._matrix @ inputs["x"].ravel()


class MeanFigure(AnalyticComponent):
    """A problem's objective as the output ``mean``, from the named ``inputs`` of all its nodes.

    ``caution`` times each drag's uncertainty is added to that drag.
    """

    def __init__(self, problem: DesignProblem, caution: float) -> None:
        super().__init__()
        self._objective, self._caution = problem.objective, caution
        self._weights = torch.from_numpy(problem.weights)
        self._known = {
            "mach": torch.tensor(np.array([node.point.mach for node in problem.nodes])),
            "target": torch.from_numpy(problem.targets),
        }
        outputs = problem.objective.outputs
        self.inputs = outputs + ("cd_uncertainty",) * (caution > 0 and "cd" in outputs)

    def setup(self) -> None:
        super().setup()
        for name in self.inputs:
            self.add_input(name, shape_by_conn=True)
        self.add_output("mean")

    def setup_partials(self) -> None:
        self.declare_partials("*", "*")

    def evaluate(self, inputs: Named) -> Evaluation:
        leaves = {
            name: torch.from_numpy(values).requires_grad_() for name, values in inputs.items()
        }
        with torch.enable_grad():
            mean = self._mean(leaves)

        def derivatives(of: Sequence[str]) -> Partials:
            slopes = torch.autograd.grad(mean, list(leaves.values()), retain_graph=True)
            rows = (slope.numpy().reshape(1, 1, -1) for slope in slopes)
            return {"mean": dict(zip(leaves, rows, strict=True))}

        return Evaluation({"mean": mean.item()}, derivatives)

    def _mean(self, values: Named) -> Values:
        if "cd_uncertainty" in values:
            values = values | {"cd": values["cd"] + self._caution * values["cd_uncertainty"]}
        return self._weights @ self._objective.figure(values | self._known)
