"""The report: one HTML file that needs no other."""

from __future__ import annotations

import base64
import io
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from omsurrogate.optimization.drag.result import DragResult
from omsurrogate.report import plots, tables


def render(result: DragResult) -> str:
    figures = {"Shape": plots.shape_figure(result)}
    for point, *pair in zip(result.problem.points, result.baseline, result.optimum, strict=True):
        figures[f"Pressure at {tables.describe(point)}"] = plots.pressure_figure(*pair)
    if result.outcome:
        figures["Convergence"] = plots.convergence_figure(result.outcome)
    loader = PackageLoader("omsurrogate.report", ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    return environment.get_template("report.html").render(
        problem=result.problem,
        outcome=result.outcome,
        feasible=result.feasible,
        describe=tables.describe,
        remarks=tables.remarks(result),
        constraints=tables.constraints(result),
        headline=tables.headline(result),
        comparison=tables.comparison(result),
        figures={title: _data_url(figure) for title, figure in figures.items()},
        columns=tables.CHECK_COLUMNS,
        check_row=tables.check_row,
        versions={name: version(name) for name in ("omsurrogate", "openmdao", "torch")},
    )


def _data_url(figure: Figure) -> str:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg")
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
