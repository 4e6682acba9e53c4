"""Find the user's SU2, or install conda-forge's into a private folder."""

from __future__ import annotations

import asyncio
import os
import platform
import re
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from omsurrogate.cfd.process import run_program, scratch_folder, solver_environment
from omsurrogate.errors import SolverMissingError

SU2_VERSION = "8.5.0"
"""The release that `install` takes. Others of the same major version are accepted."""
FLOW_PROGRAM = "SU2_CFD"
ADJOINT_PROGRAM = "SU2_CFD_AD"
FOLDER_VARIABLE = "SU2_RUN"
ANSWER_SECONDS = 60.0  # for a program to say which release it is

_MAJOR = SU2_VERSION.split(".")[0]
_ENVIRONMENT = {
    # Without these, Open MPI spends a third of an Euler solve preparing for network hardware.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self",
    "OMPI_MCA_osc": "^ucx",
    "UCX_MEM_EVENTS": "no",
    # Huge pages make an iteration up to a tenth quicker.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}


@dataclass(frozen=True)
class Installation:
    """A folder whose flow solver starts, and is of a supported ``version``."""

    folder: Path
    version: str

    def program(self, name: str) -> Path:
        """One of SU2's programs from this folder, once it has reported the same version."""
        path = self.folder / name
        remedy = (
            f"Build both {FLOW_PROGRAM} and {ADJOINT_PROGRAM} there, "
            f"or unset {FOLDER_VARIABLE} and run `omsurrogate install su2`."
        )
        if not shutil.which(path):
            raise SolverMissingError(f"The SU2 in {self.folder} has no {name}. {remedy}")
        if (version := _version_of(path)) != self.version:
            raise SolverMissingError(
                f"{path} is SU2 {version}, and the flow solver is {self.version}. {remedy}"
            )
        return path

    def __str__(self) -> str:
        return f"SU2 {self.version} in {self.folder}"


def private_prefix() -> Path:
    """Where `install` puts SU2."""
    return user_data_path("omsurrogate") / f"su2-{SU2_VERSION}"


def su2_environment(folder: Path) -> dict[str, str]:
    """The environment of one of SU2's programs that runs in ``folder``."""
    return solver_environment(folder, _ENVIRONMENT)


def find_installation() -> Installation:
    """The one folder from which both of SU2's programs are taken.

    It is ``$SU2_RUN``, if that holds a flow solver. Otherwise it is the first folder on the
    ``PATH``, or else the private one, in which both programs work, or at least the flow solver.
    """
    if chosen := _chosen_installation():
        return chosen
    folders = os.get_exec_path()
    if (private_prefix() / "complete").exists():
        folders.append(str(private_prefix() / "bin"))
    flow_only: list[Installation] = []
    faults: list[str] = []
    for folder in folders:
        try:
            if found := _installation_in(folder):
                flow_only.append(found)
                found.program(ADJOINT_PROGRAM)
                return found
        except SolverMissingError as error:
            faults.append(str(error))
    if flow_only:
        return flow_only[0]
    missing = f"{FLOW_PROGRAM} was not found in ${FOLDER_VARIABLE} or on the PATH."
    raise SolverMissingError(
        f"{faults[0] if faults else missing} Run `omsurrogate install su2`, "
        f"or set {FOLDER_VARIABLE} to the folder that holds your own SU2 {_MAJOR}."
    )


def find_program(name: str) -> Path:
    """One of the programs of `find_installation`."""
    return find_installation().program(name)


def install() -> Installation:
    """Install SU2, unless both of its programs already work."""
    try:
        return _complete_installation()
    except SolverMissingError:
        if _chosen_installation():
            raise  # a private one would not be used
    prefix = private_prefix()
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{prefix}.lock"):
        asyncio.run(_download(prefix))
        (prefix / "complete").touch()
    _help_of.cache_clear()  # a repaired program keeps its date
    return _complete_installation()


def _complete_installation() -> Installation:
    found = find_installation()
    found.program(ADJOINT_PROGRAM)
    return found


def _chosen_installation() -> Installation | None:
    try:
        return _installation_in(os.environ.get(FOLDER_VARIABLE, ""))
    except SolverMissingError as error:
        raise SolverMissingError(
            f"{error} Set {FOLDER_VARIABLE} to the folder of a working SU2 {_MAJOR}, "
            "or unset it and run `omsurrogate install su2`."
        ) from None


def _installation_in(folder: str) -> Installation | None:
    """None if the folder has no flow solver. Raises if it has one that cannot be used."""
    path = Path(folder, FLOW_PROGRAM).absolute()
    if not folder or not shutil.which(path):
        return None
    version = _version_of(path)
    if version.split(".")[0] != _MAJOR:
        raise SolverMissingError(f"{path} is SU2 {version}, whose settings differ from {_MAJOR}'s.")
    return Installation(path.parent, version)


def _version_of(program: Path) -> str:
    said = _help_of(program, program.stat().st_mtime_ns)
    if version := re.search(r"SU2 v(\d+(?:\.\d+)+)", said):
        return version[1]
    words = " ".join(said[-200:].split()) or "nothing"
    raise SolverMissingError(f"{program} does not work: asked for its version, it said {words!r}.")


@cache
def _help_of(program: Path, modified: int) -> str:
    """What ``--help`` prints. It is asked once, until the program is ``modified``."""
    with scratch_folder() as folder:
        try:
            command = [str(program), "--help"]
            return run_program(command, folder, su2_environment(folder), ANSWER_SECONDS).log
        except OSError as error:
            return str(error)


async def _download(prefix: Path) -> None:
    import rattler
    from rattler.exceptions import SolverError

    own = f"SU2 {_MAJOR} yourself, and set {FOLDER_VARIABLE} to the folder of its programs."
    try:
        records = await rattler.solve(
            ["conda-forge"],
            [f"su2=={SU2_VERSION}"],
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, show_progress=False)
    except SolverError as error:  # the channel answered, and has nothing that suits
        raise SolverMissingError(
            f"conda-forge has no build of SU2 {SU2_VERSION} for this system "
            f"({platform.system()}, {platform.machine()}). Build {own}"
        ) from error
    except Exception as error:  # rattler's errors share no base class
        raise SolverMissingError(
            f"SU2 {SU2_VERSION} could not be installed from conda-forge: {error}. "
            f"Check the connection and the space in {prefix.parent}, or install {own}"
        ) from error
