"""The table and the figure of a trade-off: the best objective for each value of a limit."""

from __future__ import annotations

import csv
import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from matplotlib import colormaps
from matplotlib.figure import Figure

from omsurrogate.geometry import measures
from omsurrogate.optimization.case.constraints import Limit
from omsurrogate.optimization.case.result import DesignResult
from omsurrogate.report.style import GREY, labelled, titled

_OF_FLOWS, _OF_SHAPE = ("cl", "cd", "cm"), ("thickness", "area", "nose_radius", "te_angle")


@dataclass(frozen=True)
class Tradeoff:
    """The verified ``results`` of one problem, by the value of its ``limit``."""

    limit: str
    results: Mapping[Limit, DesignResult]

    def rows(self) -> list[dict[str, Any]]:
        """A value that no design met has its ``stopped`` reason, and None for each figure."""
        rows = []
        for value, result in self.results.items():
            shape = measures.summary(result.optimum[0].airfoil.section)
            figures = {"objective": result.problem.figure(result.optimum)}
            figures |= {name: result.mean(result.optimum, name) for name in _OF_FLOWS}
            figures |= {name: shape[name] for name in _OF_SHAPE}
            assert result.outcome is not None
            rows.append(
                {"limit": value}
                | (figures if result.feasible else dict.fromkeys(figures))
                | {"stopped": result.outcome.reason, "folder": folder_name(self.limit, value)}
            )
        return rows

    def as_csv(self) -> bytes:
        rows, file = self.rows(), io.StringIO()
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        return file.getvalue().encode()

    def figure(self) -> Figure:
        """The curve, and below it each design's shape in the colour of its point."""
        figure = Figure(figsize=(8, 6), layout="constrained")
        curve, shapes = figure.subplots(2, height_ratios=(3, 2))
        first = next(iter(self.results.values()))
        objective, shares = first.problem.objective, isinstance(next(iter(self.results)), str)
        labelled(curve, self.limit + ", % of the baseline's" * shares, objective.label)
        labelled(shapes, "x/c", "y/c").set_aspect("equal", adjustable="datalim")
        shapes.plot(*first.problem.airfoil.section.points.T, "--", color=GREY, label="baseline")
        met = {float(str(v).rstrip("%")): r for v, r in self.results.items() if r.feasible}
        heights = {x: met[x].problem.figure(met[x].optimum) / objective.unit for x in sorted(met)}
        curve.plot(list(heights), list(heights.values()), color=GREY, linewidth=1)
        ends = [
            result.outcome and result.outcome.reason == "converged"
            for _, result in sorted(met.items())
        ]
        for number, (x, height) in enumerate(heights.items()):
            colour = colormaps["viridis"](0.9 * number / max(len(met) - 1, 1))
            curve.plot(x, height, "o", color=colour, fillstyle="full" if ends[number] else "none")
            shapes.plot(*met[x].optimum[0].airfoil.section.points.T, color=colour, linewidth=1)
        shapes.legend(loc="upper right")
        missed = len(self.results) - len(met)
        title = f"{first.problem.airfoil.name}, {first.source.describe()}."
        title += " A hollow point's search ended before it converged." * (not all(ends))
        return titled(figure, title + f" No design met {missed} of the values." * bool(missed))


def folder_name(limit: str, value: Limit) -> str:
    """That of the folder for one value's own results."""
    return (
        f"{limit}_{value:.12g}"
        if isinstance(value, float)
        else f"{limit}_{value}".replace("%", "pct")
    )
