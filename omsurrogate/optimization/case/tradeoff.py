"""One case file, with one of its limits set to each of several values."""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from omsurrogate.errors import InputError
from omsurrogate.optimization.case.case_file import points_in, problem_of
from omsurrogate.optimization.case.constraints import Limit
from omsurrogate.optimization.case.problem import DesignProblem
from omsurrogate.settings import read_toml

MAX_VALUES = 50
OF_THE_SHAPE = ("area", "max_thickness", "nose_radius", "te_angle", "te_thickness")
OF_POINTS = ("cm_min", "cm_max", "cd_max", "cp_min", "separation_max", "cl", "mach")
LIMITS = (*OF_THE_SHAPE, "thickness", "cl_max", *OF_POINTS)


def variations(path: Path, limit: str, values: Sequence[Limit]) -> list[DesignProblem]:
    """The problem of the case file at ``path``, once for each value of one of the `LIMITS`.

    The value is the least allowed of a shape's measure, of the file's Clmax, or of each of its
    thicknesses. A key of a point is set at the points that state it, or else at all of them.
    """
    if limit not in LIMITS:
        raise InputError(f"`{limit}` cannot be varied. Choose from {', '.join(LIMITS)}.")
    if not 2 <= len(set(values)) == len(values) <= MAX_VALUES:
        raise InputError(f"Give 2 to {MAX_VALUES} different values of {limit}.")
    table = read_toml(path)
    problem_of(table, path)  # so that a mistake in the file is named as it stands
    return [problem_of(_with(deepcopy(table), limit, value), path) for value in values]


def _with(table: dict[str, Any], limit: str, value: Limit) -> dict[str, Any]:
    if limit in OF_POINTS:
        points = points_in(table)
        for point in [point for point in points if limit in point] or points:
            point[limit] = value
        return table
    constraints = table.setdefault("constraints", {})
    stated = constraints.get(limit)
    if isinstance(stated, dict | list) and stated:
        for one in stated if isinstance(stated, list) else [stated]:
            one["min"] = value
    elif limit in OF_THE_SHAPE:
        constraints[limit] = value
    else:
        other = " For the greatest thickness, vary max_thickness." * (limit == "thickness")
        raise InputError(f"The case file has no `{limit}` under [constraints]. Add one.{other}")
    return table
