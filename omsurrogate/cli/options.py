"""Options that several commands share."""

from __future__ import annotations

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option


class MeshLevel(StrEnum):
    coarse = "coarse"
    standard = "standard"
    fine = "fine"


AirfoilName = Annotated[
    str, Argument(help="A coordinate file, a built-in name (rae2822) or a NACA name (naca2412).")
]
Mach = Annotated[float, Option(help="Free-stream Mach number.")]
Reynolds = Annotated[float, Option(help="Reynolds number on the chord.")]
Mesh = Annotated[MeshLevel, Option(help="The solver's mesh.")]
ModelName = Annotated[str, Option(help="A shipped model's name, or a model file.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results at --out.")]
