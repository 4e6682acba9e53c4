"""What all figures share."""

from __future__ import annotations

import io
import textwrap
import warnings

from matplotlib.axes import Axes
from matplotlib.figure import Figure

GREY, BLUE, RED = "#808080", "#1660a8", "#c0392b"
LABELS = {
    "alpha": "Alpha, deg",
    "cl": "Cl",
    "cd": "Cd, counts",
    "cm": "Cm",
    "mach": "Mach",
    "ncrit": "Ncrit",
    "lift_to_drag": "L/D",
}


def new_figure(height: float, x_label: str, y_label: str) -> tuple[Figure, Axes]:
    """A figure with one set of axes, 8 inches wide and ``height`` inches high."""
    figure = Figure(figsize=(8, height), layout="constrained")
    return figure, labelled(figure.add_subplot(), x_label, y_label)


def panels(count: int, height: float, bottom: float = 0.5) -> tuple[Figure, list[Axes]]:
    """A figure with a row of axes. Its margins are fixed, in inches, which halves its cost."""
    figure = Figure(figsize=(10, height))
    margins = {"left": 0.075, "right": 0.985, "bottom": bottom / height, "top": 1 - 0.35 / height}
    row = figure.subplots(1, count, squeeze=False, gridspec_kw=margins | {"wspace": 0.28})[0]
    for axes in row:
        axes.locator_params(nbins=5)
    return figure, list(row)


def labelled(axes: Axes, x_label: str, y_label: str) -> Axes:
    """Give axes their labels and the shared style, and return them."""
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)
    return axes


def titled(figure: Figure, title: str) -> Figure:
    """Add a title as plain text, since an airfoil's name must not be read as mathematics."""
    figure.suptitle(textwrap.fill(title, 90, max_lines=3), parse_math=False, fontsize="medium")
    return figure


def as_image(figure: Figure, kind: str) -> bytes:
    """A figure as the content of a file. ``kind`` is a suffix such as ``png``, with no dot."""
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a letter of a name that the font lacks
        figure.savefig(file, format=kind, dpi=130)
    return file.getvalue()
