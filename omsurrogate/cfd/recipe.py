"""A CFD recipe: the program, the equations and the mesh that a result came from."""

from __future__ import annotations

from itertools import product
from typing import Literal, Self, get_args

Physics = Literal["euler", "rans"]
Level = Literal["coarse", "standard", "fine"]

RECIPE_VERSION = 1
"""Of the equations that SU2 and the built-in solver share. It goes up with any change to them or to
the mesher, since stored cases depend on it."""
TURBULENT_PROGRAMS = ("builtin", "su2", "adflow")


class Recipe(str):
    """Equal recipes give equal results. It is also its own name, such as ``su2-rans-fine-v1``.

    Solvers make theirs with `of`. ``Recipe(name)`` is for a name from a file, or from a solver of
    your own. Any text will do there; if it has another form, it has only a ``program``.

    Attributes
    ----------
    program : str
    physics : "euler", "rans" or None
    mesh : "coarse", "standard", "fine" or None
    version : int or None
    """

    program: str
    physics: Physics | None = None
    mesh: Level | None = None
    version: int | None = None

    def __new__(cls, name: str) -> Self:
        if isinstance(name, cls):
            return name
        stem, _, version = name.rpartition("-v")
        for physics, mesh in product(get_args(Physics), get_args(Level)):
            program = stem.removesuffix(f"-{physics}-{mesh}")
            if program != stem and version.isdecimal() and version == str(int(version)):
                return cls.of(program, physics, mesh, int(version))
        recipe = str.__new__(cls, name)
        recipe.program = name
        return recipe

    @classmethod
    def of(cls, program: str, physics: Physics, mesh: Level, version: int = RECIPE_VERSION) -> Self:
        """From its parts. Raise ``version`` whenever the program's results change."""
        recipe = str.__new__(cls, f"{program}-{physics}-{mesh}-v{version}")
        vars(recipe).update(program=program, physics=physics, mesh=mesh, version=version)
        return recipe

    @property
    def equations(self) -> tuple[str, Physics | None, int | None]:
        """Equal for recipes that differ only in their mesh. The built-in solver's are SU2's."""
        return "su2" if self.program == "builtin" else self.program, self.physics, self.version

    @property
    def discretization(self) -> tuple[object, ...]:
        """Equal for recipes whose results may stand for each other."""
        return *self.equations, self.mesh

    @property
    def is_turbulent(self) -> bool:
        """Whether the flow is known to be turbulent from the leading edge."""
        return self.physics == "rans" and self.program in TURBULENT_PROGRAMS
