"""The pressure distribution that an inverse design aims at."""

from __future__ import annotations

import json
from pathlib import Path

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.variables import CP_STATIONS
from omsurrogate.errors import InputError
from omsurrogate.geometry.files import read_text
from omsurrogate.geometry.rows import not_a_point, read_listing
from omsurrogate.geometry.stations import surface_order

LEAST_ROWS = 8  # of each surface
MOST_CP = 1.3  # the stagnation pressure at Mach 1 is a little under this


def read_target_cp(path: Path) -> Array:
    """Cp at `CP_X`, from a table or from what ``analyze --json`` printed.

    A table has x in its first column and Cp in its last, as XFOIL's has. It lists the upper surface
    first: as one loop from the trailing edge, or as two runs from the nose.
    """
    try:
        x, cp = _columns(read_text(path))
        upper, lower = _surfaces((x - x.min()) / np.ptp(x), cp)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    roots = np.sqrt(CP_STATIONS.clip(max=CP_STATIONS[-2]))  # as a solver gives the corner
    on_upper, on_lower = (np.interp(roots, np.sqrt(side[0]), side[1]) for side in (upper, lower))
    return surface_order(on_upper, cp[x.argmin()], on_lower)


def _columns(text: str) -> Array:
    if text.lstrip().startswith("{"):
        try:
            table = np.array([json.loads(text)[key] for key in ("x", "cp")], dtype=float)
        except (ValueError, KeyError, TypeError):
            raise InputError("This JSON has no lists `x` and `cp` of one length.") from None
    else:
        rows = read_listing(text).rows
        for row in rows:
            if len(row.values) != len(rows[len(rows) // 2].values):
                raise not_a_point(row.line, text.splitlines()[row.line - 1])
        table = np.array([[row.values[0], row.values[-1]] for row in rows]).reshape(-1, 2).T
    if table.ndim != 2 or table.shape[1] < 2 * LEAST_ROWS or not np.isfinite(table).all():
        raise InputError(f"Give x and Cp at {LEAST_ROWS} or more places on each surface.")
    x, cp = table
    # A section's thickness speeds the flow up, so the mean over both surfaces is a suction.
    if not 0.3 < cp.max() < MOST_CP or np.abs(np.diff(x)).clip(max=0.1 * np.ptp(x)) @ cp[1:] > 0:
        raise InputError(
            "The last column is not a Cp, which is near 1 at the nose and mostly negative. Give Cp "
            "itself there: not its negative, a pressure or a coordinate."
        )
    return table


def _surfaces(x: Array, cp: Array) -> tuple[Array, Array]:
    """Each as x and Cp, from the nose."""
    table, (jumps,) = np.array([x, cp]), np.nonzero(np.abs(np.diff(x)) > 0.5)
    if len(jumps) == 1:
        runs = np.split(table, jumps + 1, axis=1)
    else:
        turn = int(x.argmin() if x[0] > 0.5 else x.argmax())
        runs = [table[:, : turn + 1], table[:, turn:]]
    upper, lower = runs = [run if run[0, 0] < run[0, -1] else run[:, ::-1] for run in runs]
    if any(run.shape[1] < LEAST_ROWS or (np.diff(run[0]) < -1e-3).any() for run in runs):
        raise InputError("Give Cp on the upper surface and then on the lower, each in order of x.")
    return upper, lower
