"""One section's flow at each node of a problem, from a model or a solver."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from omsurrogate.analysis.peak import peak
from omsurrogate.analysis.point import Analysis, analyze_at
from omsurrogate.cfd.parallel import in_parallel
from omsurrogate.cfd.solver import Solver
from omsurrogate.cfd.trim import first_alpha
from omsurrogate.errors import OutsideDomainError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.optimization.case.objectives import CL_MAX
from omsurrogate.optimization.case.points import Node
from omsurrogate.optimization.case.problem import DesignProblem
from omsurrogate.surrogate.model import Model


def analyses(
    problem: DesignProblem,
    airfoil: Airfoil,
    model: Model,
    solver: Solver | None,
    alphas: Mapping[int, float] | None = None,
) -> list[Analysis]:
    """Solved side by side, or predicted if ``solver`` is None.

    A node whose lift is free is at its own best alpha, whatever its limits. So a design is compared
    with the best that its baseline can do. ``alphas`` fixes those of some nodes, by their numbers.
    """
    nodes = dict(enumerate(problem.nodes))
    for n, alpha in (alphas or {}).items():
        nodes[n] = Node(replace(nodes[n].point, cl=None, alpha=alpha))
    leading = {n: node for n, node in nodes.items() if node.follows is None}
    jobs = [partial(at_node, problem, node, airfoil, model, solver) for node in leading.values()]
    found = dict(zip(leading, in_parallel(jobs), strict=True))
    following = {
        n: replace(node.point, cl=found[node.follows].cl + node.offset)
        for n, node in nodes.items()
        if node.follows is not None
    }
    jobs = [partial(analyze_at, model, solver, airfoil, point) for point in following.values()]
    found |= dict(zip(following, in_parallel(jobs), strict=True))
    return [found[n] for n in nodes]


def at_node(
    problem: DesignProblem, node: Node, airfoil: Airfoil, model: Model, solver: Solver | None
) -> Analysis:
    """The flow at a node that follows no other."""
    point = node.point
    if not node.is_free:
        return analyze_at(model, solver, airfoil, point)
    objective = CL_MAX if node.for_cl_max else problem.objective

    def figure(found: Analysis) -> float:
        return float(objective.figure({"mach": point.mach, "cl": found.cl, "cd": found.cd}))

    start = point.alpha
    if start is None:
        start = first_alpha(airfoil, point.mach, point.cl or 0)
    if solver is None:
        return peak(model, None, airfoil, point, figure, start)
    with suppress(OutsideDomainError):  # the model's own peak spares the solver most of the climb
        start = peak(model, None, airfoil, point, figure, start, or_edge=True).flow.alpha
    return peak(model, solver, airfoil, point, figure, start)
