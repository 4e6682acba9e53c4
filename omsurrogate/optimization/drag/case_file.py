"""A drag problem from a TOML file."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil, locate
from omsurrogate.optimization.drag.constraints import Constraints
from omsurrogate.optimization.drag.problem import DragProblem, OperatingPoint
from omsurrogate.optimization.drag.shapes import Cage
from omsurrogate.settings import convert, read_toml


@dataclass(frozen=True)
class _File:
    airfoil: str
    point: tuple[OperatingPoint, ...]
    constraints: Constraints = field(default_factory=Constraints)
    cage: Cage = field(default_factory=Cage)


def read_case(path: Path) -> DragProblem:
    """Its ``airfoil`` is a file beside it, or a built-in name."""
    case = convert(read_toml(path), _File, str(path))
    try:
        airfoil = Airfoil.load(locate(case.airfoil, path.parent))
        return DragProblem(airfoil, case.point, case.constraints, case.cage)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
