"""The report of an optimization: one HTML file that needs no other."""

from __future__ import annotations

import base64
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.metadata import version

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from omsurrogate.analysis.off_design import OffDesign
from omsurrogate.analysis.point import Analysis
from omsurrogate.arrays import Array
from omsurrogate.cfd.field import Field
from omsurrogate.cfd.flow import Flow
from omsurrogate.cfd.transition import transition_clause
from omsurrogate.optimization.outcome import ConstraintValue, Outcome
from omsurrogate.report import off_design, off_design_plots, plots, tables
from omsurrogate.report.style import as_image
from omsurrogate.surrogate.model import Model

MOST_PLOTTED = 4  # flows
_MEDIA = {"svg": "image/svg+xml", "png": "image/png"}
_PACKAGES = ("omsurrogate", "openmdao", "torch", "numpy")


@dataclass(frozen=True)
class Page:
    """What a report says. ``outcome`` is None if no solver checked the result.

    Attributes
    ----------
    flows
        By the description of each flow, its baseline and its optimum.
    objective
        Its label, and the unit that it is shown in.
    off_design
        The two sections around the flow that is number ``design`` among the ``flows``.
    targets
        The Cp that an inverse design sought, by the numbers of the ``flows``.
    """

    title: str
    problem: str
    headline: str
    comparison: list[tuple[str, str, str]]
    flows: list[tuple[str, Analysis, Analysis]]
    constraints: list[ConstraintValue]
    outcome: Outcome | None
    objective: tuple[str, float]
    remarks: list[str]
    off_design: OffDesign | None = None
    design: int = 0
    targets: dict[int, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, outcome: Outcome, title: str, model: Model) -> Page:
        """The report of any run of `VerifiedDriver`.

        ``model`` predicts around its first clean flow, or else its first flow.
        """
        start, best, name = outcome.checks[0], outcome.best, outcome.objective
        baseline, optimum = (
            [Analysis.of(check.solutions[path]) for path in start.solutions]
            for check in (start, best)
        )
        if len(optimum) == 1:  # each estimate of the mesh's error costs about as much as a solve
            baseline, optimum = ([p.with_mesh_error(outcome.recipe)] for p in baseline + optimum)
        names = [
            f"{path}: {_describe(solution.flow)}"
            for path, solution in best.solutions.items()
            if path in start.solutions
        ]
        values = (
            "about " * (start.verified is None) + f"{start.objective:.6g}",
            f"{best.verified:.6g}",
        )
        design = int(np.argmax([point.flow.is_clean for point in optimum]))
        return cls(
            title=title,
            problem=f"The objective is {name}.",
            headline=tables.headline(
                outcome, f"{name} went from {values[0]} to {values[1]}", best.largely_separated
            ),
            comparison=[(name, *values), *tables.comparison(baseline, optimum)],
            flows=list(zip(names, baseline, optimum, strict=True)),
            constraints=outcome.constraints,
            outcome=outcome,
            objective=(name, 1),
            remarks=tables.remarks(outcome),
            off_design=OffDesign.of(model, None, baseline[design].airfoil, optimum[design]),
            design=design,
        )

    @property
    def points(self) -> list[dict[str, tuple[str, str]]]:
        """The rows of `tables.points`. A lone flow has none."""
        return tables.points([flow[1] for flow in self.flows], [flow[2] for flow in self.flows])

    @property
    def plotted(self) -> list[int]:
        """All of a few flows. Of more: the design's, the last, and the best and worst in drag."""
        if len(self.flows) <= MOST_PLOTTED:
            return list(range(len(self.flows)))
        changes = np.array([after.cd - before.cd for _, before, after in self.flows])
        return sorted({self.design, len(changes) - 1, int(changes.argmin()), int(changes.argmax())})

    def render(self) -> str:
        """The whole HTML file, with its figures embedded."""
        loader = PackageLoader("omsurrogate.report", ".")
        environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
        return environment.get_template("report.html").render(
            vars(self),
            points=self.points,
            plotted=self.plotted,
            figures=list(self._figures()),
            elsewhere=self.off_design and _elsewhere(self.off_design),
            columns=tables.CHECK_COLUMNS,
            check_row=tables.check_row,
            versions={name: version(name) for name in _PACKAGES},
        )

    def _figures(self) -> Iterator[tuple[str, str]]:
        shapes = self.flows[self.design][1:]
        yield "Shape", _data_url(plots.shape_figure(*shapes), "svg")
        yield "Shape change and curvature", _data_url(plots.change_figure(*shapes), "svg")
        for number in self.plotted:
            name, *pair = self.flows[number]
            name = f"point {number + 1} ({name})" if len(self.flows) > 1 else name
            curves = dict(zip(("baseline", "optimized"), pair, strict=True))
            surface = plots.surface_figure(curves, self.targets.get(number))
            yield f"Surface flow at {name}", _data_url(surface, "svg")
            fields = {
                label: one for label, found in curves.items() if (one := Field.of(found.solution))
            }
            if fields:
                yield f"Mach number at {name}", _data_url(plots.mach_figure(fields), "png")
        if self.outcome:
            figure = plots.convergence_figure(self.outcome, *self.objective)
            yield "Convergence", _data_url(figure, "svg")


def _describe(flow: Flow) -> str:
    clause = transition_clause(flow.transition, flow.ncrit)
    return f"Mach {flow.mach:.4g}, Re {flow.reynolds:.3g}{clause}"


def _elsewhere(found: OffDesign) -> dict[str, object]:
    return {
        "introduction": off_design.introduction(found),
        "columns": off_design.COLUMNS,
        "rows": off_design.rows(found),
        "bucket": found.optimum.bucket and _data_url(off_design_plots.bucket_figure(found), "svg"),
        "curves": _data_url(off_design_plots.curves_figure(found), "svg"),
        "maps": _data_url(off_design_plots.map_figure(found), "svg"),
    }


def _data_url(figure: Figure, kind: str) -> str:
    return f"data:{_MEDIA[kind]};base64," + base64.b64encode(as_image(figure, kind)).decode()
