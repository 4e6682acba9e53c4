"""The `install` command."""

from __future__ import annotations

from enum import StrEnum
from typing import Annotated

from typer import Argument

from omsurrogate.cli.display import status


class Program(StrEnum):
    su2 = "su2"


def install(program: Annotated[Program, Argument(help="The solver to install.")]) -> None:
    """Install SU2 from conda-forge into a private folder, unless you have your own."""
    from omsurrogate.cfd.su2.install import FLOW_PROGRAM
    from omsurrogate.cfd.su2.install import install as install_su2

    with status.status(f"Setting up {program.upper()}"):
        found = install_su2()
    print(f"SU2 is ready: {found.folder / FLOW_PROGRAM} (version {found.version})")
