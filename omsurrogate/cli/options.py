"""Options that several commands share."""

from __future__ import annotations

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from omsurrogate.cfd.solvers import CLASSES, solver_named

if TYPE_CHECKING:
    from omsurrogate.cfd.solver import Solver


class Source(StrEnum):
    surrogate = "surrogate"
    builtin = "builtin"
    su2 = "su2"
    adflow = "adflow"


class MeshLevel(StrEnum):
    coarse = "coarse"
    standard = "standard"
    fine = "fine"


AirfoilName = Annotated[
    str, Argument(help="A coordinate file, a built-in name (rae2822) or a NACA name (naca2412).")
]
Reynolds = Annotated[float | None, Option(help="Reynolds number on the chord.")]
Altitude = Annotated[
    str | None,
    Option(
        help="Pressure altitude, in metres or as in 35000ft. With --chord, it replaces --reynolds."
    ),
]
Chord = Annotated[str | None, Option(help="Chord length for --altitude, in metres or as in 8ft.")]
TRANSITION = Option(
    metavar="turbulent|free|X|X,Y",
    help="X is the x/c of a trip on both surfaces, and X,Y of the upper and the lower one. "
    "It is turbulent by default, and SU2 and ADflow take no other.",
    show_default=False,
)
Transition = Annotated[str, TRANSITION]
Ncrit = Annotated[float | None, Option(help="The critical N of free transition; 9 by default.")]
SourceName = Annotated[
    Source, Option(help="Predict with the surrogate, or solve with a CFD solver.")
]
Mesh = Annotated[MeshLevel, Option(help="The solver's mesh.")]
ModelName = Annotated[str, Option(help="A shipped model's name, or a model file.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results.")]


def solver(name: str, mesh: MeshLevel) -> Solver | None:
    """The RANS solver of this name on this mesh, or None if ``name`` is not that of a solver."""
    return solver_named(name, mesh=mesh.value) if name in CLASSES else None
