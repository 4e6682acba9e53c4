"""The solvers, by the names that commands and plans give them."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from omsurrogate.cfd.recipe import Level, Physics
    from omsurrogate.cfd.solver import Solver

SolverName = Literal["builtin", "su2", "adflow"]
CLASSES: dict[str, str] = {"builtin": "Builtin", "su2": "SU2", "adflow": "ADflow"}


def solver_named(name: str, physics: Physics = "rans", mesh: Level = "standard") -> Solver:
    """Only its own package is imported, since the built-in one loads numba."""
    kind = getattr(import_module(f"omsurrogate.cfd.{name}"), CLASSES[name])
    solver: Solver = kind(physics=physics, mesh=mesh)
    return solver
