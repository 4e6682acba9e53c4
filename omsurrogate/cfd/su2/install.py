"""Find the user's SU2, or install conda-forge's into a private folder."""

from __future__ import annotations

import asyncio
import os
import shutil
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from omsurrogate.errors import SolverMissingError

SU2_VERSION = "8.5.0"
FLOW_PROGRAM = "SU2_CFD"
ADJOINT_PROGRAM = "SU2_CFD_AD"


def private_prefix() -> Path:
    """Where `install` puts SU2."""
    return user_data_path("omsurrogate") / f"su2-{SU2_VERSION}"


def find_program(name: str) -> Path:
    """Look in ``$SU2_RUN``, then on the ``PATH``, then in the private installation."""
    folders = [os.environ.get("SU2_RUN"), os.environ.get("PATH")]
    if (private_prefix() / "complete").exists():
        folders.append(str(private_prefix() / "bin"))
    found = shutil.which(name, path=os.pathsep.join(filter(None, folders)))
    if found is None:
        raise SolverMissingError(
            f"{name} was not found in $SU2_RUN or on the PATH. "
            "Run `omsurrogate install su2`, or set SU2_RUN to the folder that holds your own."
        )
    return Path(found).absolute()


def install() -> Path:
    """Install SU2 unless both of its programs are found. Returns the flow solver's path."""
    try:
        find_program(ADJOINT_PROGRAM)
        return find_program(FLOW_PROGRAM)
    except SolverMissingError:
        prefix = private_prefix()
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{prefix}.lock"):
        try:
            asyncio.run(_download(prefix))
        except Exception as error:  # rattler's errors share no base class
            raise SolverMissingError(
                f"SU2 {SU2_VERSION} could not be installed from conda-forge: {error}. "
                "Check the connection, or install SU2 yourself and set SU2_RUN to its folder."
            ) from error
        (prefix / "complete").touch()
    return find_program(FLOW_PROGRAM)


async def _download(prefix: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"], [f"su2=={SU2_VERSION}"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, show_progress=False)
