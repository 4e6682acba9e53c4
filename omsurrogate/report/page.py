"""The report of an optimization: one HTML file that needs no other."""

from __future__ import annotations

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from omsurrogate.analysis.point import Analysis
from omsurrogate.cfd.field import Field
from omsurrogate.optimization.outcome import ConstraintValue, Outcome
from omsurrogate.report import plots, tables
from omsurrogate.report.style import as_image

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

    @classmethod
    def of(cls, outcome: Outcome, title: str) -> Page:
        """The content of the report of any model that `VerifiedDriver` has run."""
        start, best, name = outcome.checks[0], outcome.best, outcome.objective
        baseline, optimum = (
            [Analysis.of(flow).with_mesh_error(outcome.recipe) for flow in c.solutions.values()]
            for c in (start, best)
        )
        values = f"{start.verified:.6g}", f"{best.verified:.6g}"
        return cls(
            title=title,
            problem=f"The objective is {name}.",
            headline=tables.headline(outcome, f"{name} went from {values[0]} to {values[1]}"),
            comparison=[(name, *values), *tables.comparison(baseline, optimum)],
            flows=list(zip(best.solutions, baseline, optimum, strict=True)),
            constraints=outcome.constraints,
            outcome=outcome,
            objective=(name, 1),
            remarks=tables.remarks(outcome),
        )

    def render(self) -> str:
        """The whole HTML file, with its figures embedded."""
        loader = PackageLoader("omsurrogate.report", ".")
        environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
        return environment.get_template("report.html").render(
            vars(self),
            figures=list(self._figures()),
            columns=tables.CHECK_COLUMNS,
            check_row=tables.check_row,
            versions={name: version(name) for name in _PACKAGES},
        )

    def _figures(self) -> Iterator[tuple[str, str]]:
        yield "Shape", _data_url(plots.shape_figure(*self.flows[0][1:]), "svg")
        for name, *pair in self.flows:
            curves = dict(zip(("baseline", "optimized"), pair, strict=True))
            yield f"Pressure at {name}", _data_url(plots.pressure_figure(curves), "svg")
            fields = {
                label: field
                for label, found in curves.items()
                if (field := Field.of(found.solution))
            }
            if fields:
                yield f"Mach number at {name}", _data_url(plots.mach_figure(fields), "png")
        if self.outcome:
            figure = plots.convergence_figure(self.outcome, *self.objective)
            yield "Convergence", _data_url(figure, "svg")


def _data_url(figure: Figure, kind: str) -> str:
    return f"data:{_MEDIA[kind]};base64," + base64.b64encode(as_image(figure, kind)).decode()
