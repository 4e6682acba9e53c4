"""A design problem from a TOML file."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil, locate
from omsurrogate.optimization.case.constraints import Constraints
from omsurrogate.optimization.case.objectives import CL_MAX, TARGET_CP, objective_named
from omsurrogate.optimization.case.points import OperatingPoint
from omsurrogate.optimization.case.problem import STALL_GUESS, DesignProblem
from omsurrogate.optimization.case.shapes import Bumps, Cage
from omsurrogate.settings import convert, read_toml

FIRST_LIFT = 0.6  # where a point's lift is free, and the file gives no start


@dataclass(frozen=True)
class _CST:
    count: int = 8
    max_move: float = 0.3


@dataclass(frozen=True)
class _File:
    airfoil: str
    point: tuple[OperatingPoint, ...]
    objective: str = "drag"
    constraints: Constraints = field(default_factory=Constraints)
    cage: Cage | None = None
    cst: _CST | None = None


def read_case(path: Path) -> DesignProblem:
    """The files that it names, such as its ``airfoil``, are found from its own folder."""
    return problem_of(read_toml(path), path)


def problem_of(table: dict[str, Any], path: Path) -> DesignProblem:
    """From the contents of the case file at ``path``."""
    case = convert(_with_defaults(table, path), _File, str(path))
    try:
        if case.cage and case.cst:
            raise InputError("Give [cage] or [cst], not both.")
        shape = Bumps("cst", **asdict(case.cst)) if case.cst else case.cage or Cage()
        airfoil = Airfoil.load(locate(case.airfoil, path.parent))
        points = tuple(
            replace(point, target_cp=point.target_cp and str(path.parent / point.target_cp))
            for point in case.point
        )
        return DesignProblem(
            airfoil, points, case.constraints, shape, objective_named(case.objective)
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def points_in(table: dict[str, Any]) -> list[Any]:
    """The tables of a case file's points. A lone one need not be in a list."""
    points = table.get("point", [])
    return points if isinstance(points, list) else [points]


def _with_defaults(table: dict[str, Any], path: Path) -> dict[str, Any]:
    """Those that depend on the objective."""
    try:
        objective = objective_named(str(table.get("objective", "drag")))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if objective is TARGET_CP and isinstance(stated := table.get("constraints", {}), dict):
        # The target sets the shape, so nothing of the baseline's is kept unless the file says so.
        return table | {"constraints": {"area": "none", "nose_radius": "none"} | stated}
    if not objective.frees_lift:
        return table
    start = {"alpha": STALL_GUESS} if objective is CL_MAX else {"cl": FIRST_LIFT}

    def started(point: Any) -> Any:
        lacks_one = isinstance(point, dict) and not point.keys() & {"cl", "alpha"}
        return start | point if lacks_one and point.get("weight") != 0 else point

    return table | {"point": list(map(started, points_in(table)))}
