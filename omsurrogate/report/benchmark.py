"""A benchmark's table and figure."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from omsurrogate.benchmark.results import PEER, SOLVED, Results
from omsurrogate.report.style import GREY, labelled

_ROWS = {
    "problem": "Problem",
    "method": "Method",
    "gap": "Gap, counts",
    "feasible": "Feasible",
    "flow_solves": "Flows",
    "adjoint_solves": "Adjoints",
    "cfd_seconds": "CFD, s",
    "seconds": "Clock, s",
    "cfd_ratio": "CFD ratio",
    "clock_ratio": "Clock ratio",
    "ended": "Ended",
}
_MEANS = {"method": "Method", "problems": "Problems", "feasible": "Feasible", "solved": "Solved"}
_MEANS |= {name: _ROWS[name] for name in ("cfd_ratio", "clock_ratio")}
_LEGEND = (
    f"The gap is to the reference optimum, and solved is feasible with a gap of at most {SOLVED}."
    f"\nA ratio is of the whole run to what {PEER} took to come within a count, or else to end."
)
COLUMNS = 4


def as_text(results: Results) -> str:
    rows = results.rows()
    failures = [
        f"{r['method']} failed on {r['problem']}: {r['failure']}" for r in rows if r["failure"]
    ]
    tables = *_table(rows, _ROWS), "", *_table(results.means(), _MEANS), ""
    return "\n".join([*tables, *failures, _LEGEND])


def _table(rows: list[dict[str, Any]], headings: dict[str, str]) -> list[str]:
    cells = [list(headings.values()), *([_cell(row[key]) for key in headings] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    aligned = [str.ljust if isinstance(rows[0][key], str) else str.rjust for key in headings]
    return [
        "  ".join(
            f(cell, width) for f, cell, width in zip(aligned, line, widths, strict=True)
        ).rstrip()
        for line in cells
    ]


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "-" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)


def figure(results: Results) -> Figure:
    """For each problem, the least gap so far of each method, against its CFD time."""
    problems, colours = results.problems, {m: f"C{n}" for n, m in enumerate(results.methods)}
    columns, rows = min(len(problems), COLUMNS), math.ceil(len(problems) / COLUMNS)
    whole = Figure(figsize=(max(2.8 * columns, 5), 2.4 * rows + 0.6), layout="constrained")
    for number, problem in enumerate(problems, start=1):
        axes = whole.add_subplot(rows, columns, number, title=problem)
        labelled(axes, "CPU seconds of CFD", "Counts above the reference")
        axes.set_xscale("symlog", linthresh=1, linscale=0.2)
        axes.set_yscale("symlog", linthresh=1)
        axes.axhline(SOLVED, color=GREY, linestyle=":")
        for method, colour in colours.items():
            if (trial := results.find(problem, method)) and (way := trial.way()):
                seconds = [design.spent.cfd_seconds for design in way]
                least = np.minimum.accumulate(list(map(trial.gap, way)))
                axes.step(seconds, least, where="post", color=colour)
                if trial.result:
                    mark = "o" if trial.result.is_feasible else "x"
                    axes.plot(trial.spent.cfd_seconds, trial.gap(trial.result), mark, color=colour)
        axes.set_ylim(bottom=min(-0.1, axes.dataLim.y0 - 0.1))
    lines = [Line2D([], [], color=colour, marker="o") for colour in colours.values()]
    legend = whole.legend(lines, ["-"] * len(lines), loc="outside lower center", ncols=columns + 1)
    for text, method in zip(legend.get_texts(), colours, strict=True):
        text.set(text=method, parse_math=False)
    return whole
