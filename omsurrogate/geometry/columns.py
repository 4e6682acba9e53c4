"""Find x and y among the columns of a coordinate file."""

from __future__ import annotations

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.errors import InputError
from omsurrogate.geometry.rows import Row

FLAT = 1e-4  # of the widest column's range: one that varies less is the section's own plane


def points_in(rows: list[Row]) -> tuple[Array, list[int]]:
    """Points from rows of x y, of x y z, of x upper lower, or of both surfaces side by side.

    Also returns the line of each point.
    """
    widths = [len(row.values) for row in rows]
    width = max(set(widths), key=widths.count, default=0)
    if width < 2:
        raise InputError("No rows of coordinates were found. Give x and y, and no words, on each.")
    body = [index for index, found in enumerate(widths) if found == width]
    for line, values in rows[body[0] : body[-1]]:
        if len(values) != width and not all(value.is_integer() for value in values):
            raise InputError(f"Line {line} has {len(values)} numbers, and the others {width}.")
    table, lines = np.array([rows[i].values for i in body]), [rows[i].line for i in body]
    while table.shape[1] > 2 and _numbers_the_rows(table):
        table = table[:, 1:]
    if table.shape[1] > 2:
        ranges = np.ptp(table, axis=0)
        table = table[:, ranges > FLAT * ranges.max()]
    if table.shape[1] == 2:
        return table, lines
    if table.shape[1] in (3, 4) and abs(np.sign(np.diff(table[:, 0])).sum()) == len(table) - 1:
        lower = table[:, [0, 2] if table.shape[1] == 3 else [2, 3]]
        return np.concatenate([table[:, :2], lower]), 2 * lines
    raise InputError(f"It is not clear which of the {width} columns are x and y. Keep those two.")


def _numbers_the_rows(table: Array) -> bool:
    """Whether the first column counts the points, or the curves that they belong to."""
    first, steps = table[:, 0], np.diff(table[:, 0])
    if (first != first.round()).any():
        return False
    if table.shape[1] == 3 and (first[0], first[-1], table[0, 1]) == (0, 100, table[0, 2]):
        return bool((table[:, 1] < table[:, 2]).any())  # or it is x, at each percent of the chord
    starts_again = (steps < 0) & (first[1:] <= 1)
    counts_points = ((steps == 1) | starts_again).all() and starts_again.mean() < 0.25
    counts_curves = np.isin(steps, (0, 1)).all()
    return bool(counts_points or counts_curves)
