"""What is said of a design problem's result, in the terminal and in its report."""

from __future__ import annotations

from omsurrogate.cfd.variables import COUNT
from omsurrogate.optimization.case.objectives import DRAG
from omsurrogate.optimization.case.result import DesignResult
from omsurrogate.report import tables
from omsurrogate.report.page import Page


def page_of(result: DesignResult) -> Page:
    problem, objective, several = result.problem, result.problem.objective, len(result.optimum) > 1
    names = [node.describe() for node in problem.nodes]
    where = f"the {len(names)} points below" if several else names[0]
    if several:
        names = [f"{name}, weight {w:.3g}" for name, w in zip(names, problem.weights, strict=True)]
    means = [(f"{'Weighted ' * several}{objective.label}", *_figures(result))]
    return Page(
        title=problem.airfoil.name,
        problem=f"{objective.goal}, over {problem.cage}, at {where}.",
        headline=_headline(result),
        comparison=means * (several or objective is not DRAG)
        + tables.comparison(result.baseline, result.optimum),
        flows=list(zip(names, result.baseline, result.optimum, strict=True)),
        constraints=result.constraint_values(),
        outcome=result.outcome,
        objective=(objective.label, objective.unit),
        remarks=[
            *(tables.remarks(result.outcome) if result.outcome else []),
            *_on_fine_mesh(result),
            *_confirmed(result),
        ],
        off_design=result.off_design,
        design=result.design_node,
        targets={n: cp for n, cp in enumerate(problem.targets) if cp.any()},
    )


def _figures(result: DesignResult) -> tuple[str, str]:
    """The objective before and after, in its unit."""
    objective = result.problem.objective
    before, after = (
        result.problem.figure(some) / objective.unit for some in (result.baseline, result.optimum)
    )
    decimals = 2 if abs(objective.usual) > 10 * objective.unit else 4
    return f"{before:.{decimals}f}", f"{after:.{decimals}f}"


def _headline(result: DesignResult) -> str:
    less = result.drag_reduction
    change = f"{abs(less):.1%} {'less' if less >= 0 else 'more'} drag"
    if result.problem.objective is not DRAG:
        change = "{} from {} to {}".format(result.problem.objective.label, *_figures(result))
    if result.outcome is None:
        source = result.source
        return (
            f"UNVERIFIED: the surrogate `{source.model}` predicts {change}"
            f"{source.assumption}. No solver has checked this."
        )
    return tables.headline(result.outcome, change, result.is_largely_separated(result.optimum))


def _on_fine_mesh(result: DesignResult) -> list[str]:
    fine = result.fine
    if fine is None:
        return []
    if fine.failure:
        return [f"The fine mesh gave no result. {fine.failure}"]
    counts, cm = result.mean(fine.points, "cd") / COUNT, result.mean(fine.points, "cm")
    return [f"On {fine.recipe}, the result has {counts:.2f} counts and Cm {cm:.4f}."]


def _confirmed(result: DesignResult) -> list[str]:
    again = result.confirmation
    if again is None:
        return []
    if again.failure:
        return [f"NOT CONFIRMED: {again.recipe} gave no result. {again.failure}"]
    cd, cl = (result.mean(again.points, name) for name in ("cd", "cl"))
    more, lift = cd - result.mean(result.optimum, "cd"), cl - result.mean(result.optimum, "cl")
    separated = ", largely separated" * result.is_largely_separated(again.points)
    return [
        f"Solved cold by {again.recipe} at the same alpha, the result has {cd / COUNT:.2f} counts "
        f"({more / COUNT:+.2f}) and Cl {cl:.4f} ({lift:+.4f}){separated}."
    ]
