"""The limits on the outputs of a problem's flows, as numbers."""

from __future__ import annotations

from typing import NamedTuple

from omsurrogate.analysis.point import Analysis
from omsurrogate.errors import InputError
from omsurrogate.optimization.case.constraints import resolve
from omsurrogate.optimization.case.points import Node
from omsurrogate.optimization.case.problem import DesignProblem


class OutputLimit(NamedTuple):
    """None stands for no limit on that side."""

    output: str
    lower: float | None
    upper: float | None


def limits_of(problem: DesignProblem, node: Node, baseline: Analysis) -> list[OutputLimit]:
    """Those of one node, whose flow past the baseline is given.

    Clmax is at least some value if the lift at any alpha is. So that limit is one on the lift of a
    node whose alpha is free, and one solve verifies it.
    """
    point, stall = node.point, problem.constraints.cl_max
    if node.for_cl_max and stall:
        return [OutputLimit("cl", stall.least(baseline.cl), None)]
    held = point.cl if not node.is_free and node.follows is None else None
    most_separation = point.separation_max
    if most_separation is not None:
        if (before := baseline.numbers().get("separation")) is None:
            raise InputError("`separation_max` needs a model and a solver that give `separation`.")
        most_separation = resolve(most_separation, before, below=2)
    limits = [
        OutputLimit("cl", held, held),
        OutputLimit("cm", point.cm_min, point.cm_max),
        OutputLimit("cd", None, point.cd_max),
        OutputLimit("cp", point.cp_min, None),
        OutputLimit("separation", None, most_separation),
    ]
    return [limit for limit in limits if limit.lower is not None or limit.upper is not None]
