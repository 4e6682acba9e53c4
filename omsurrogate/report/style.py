"""What all figures share."""

from __future__ import annotations

import io
import textwrap
import warnings

from matplotlib.axes import Axes
from matplotlib.figure import Figure

GREY, BLUE, RED = "#808080", "#1660a8", "#c0392b"


def new_figure(height: float, x_label: str, y_label: str) -> tuple[Figure, Axes]:
    """A figure with one set of axes, 8 inches wide and ``height`` inches high."""
    figure = Figure(figsize=(8, height), layout="constrained")
    return figure, labelled(figure.add_subplot(), x_label, y_label)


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
