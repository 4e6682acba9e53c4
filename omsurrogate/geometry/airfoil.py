"""An airfoil: a checked loop of points, with a name."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from omsurrogate.arrays import Array
from omsurrogate.errors import InputError
from omsurrogate.geometry.files import read_points, selig_text
from omsurrogate.geometry.naca import naca_points
from omsurrogate.geometry.outline import check_points, tidy
from omsurrogate.geometry.section import STATIONS, Section
from omsurrogate.storage import write_whole

BUILT_IN = Path(__file__).parent / "airfoils"


@dataclass(frozen=True, eq=False)
class Airfoil:
    """A single-element section. Points that cannot be one raise `InputError`.

    Parameters
    ----------
    coords : (points, 2)
        x and y in any unit and position, with the nose toward -x. The points run from the trailing
        edge over the upper surface and back along the lower one, and a sharp edge is both first and
        last. They are kept exactly as given, and are read-only. `from_points` takes other orders.
    name
        The title that files and reports give it.
    """

    coords: Array = field(repr=False)
    name: str = "airfoil"

    def __post_init__(self) -> None:
        coords = np.array(self.coords, dtype=float)
        check_points(coords)
        coords.flags.writeable = False
        object.__setattr__(self, "coords", coords)
        ordinates = self.section.ordinates
        apart = ordinates[0, :-1] > ordinates[1, :-1]
        if np.count_nonzero(apart) < apart.size:
            if not apart.any():
                raise InputError("The points run along the lower surface first. Reverse them.")
            raise InputError(
                f"The upper and lower surfaces cross near x/c = {STATIONS[apart.argmin()]:.3f}. "
                "Check the points there."
            )

    @classmethod
    def from_points(cls, points: ArrayLike, name: str = "airfoil") -> Airfoil:
        """Make an airfoil from a loop of points, which is first put into the standard order.

        Parameters
        ----------
        points : (points, 2)
            x and y in any unit. The loop may start anywhere and run in either direction. Repeated
            points, and points on the base of a blunt trailing edge, are dropped.
        name
            The title that files and reports give it.

        Returns
        -------
        Airfoil

        Raises
        ------
        InputError
            If the points are not one outline with its nose toward -x.
        """
        airfoil = cls(tidy(np.asarray(points, dtype=float)), name)
        upper, lower = airfoil.section.sample([0.01, 0.99, 1.0])
        nose, tail, gap = (upper - lower).imag.tolist()
        if tail - gap > 2 * nose:
            raise InputError("The round end of the section points toward +x. Mirror it in x.")
        return airfoil

    @classmethod
    def load(cls, source: str | os.PathLike[str]) -> Airfoil:
        """Read a coordinate file, or make a section by its name.

        Parameters
        ----------
        source
            In order of preference: the path of a coordinate file, a built-in name such as
            ``"rae2822"``, or a NACA 4- or 5-digit name such as ``"naca2412"``.

        Returns
        -------
        Airfoil
            With the scale and position of the file.

        Raises
        ------
        InputError
            If ``source`` is none of these, or if the file does not hold one valid section.
        """
        path, name = Path(source), os.fspath(source).lower().replace(" ", "")
        if not path.is_file():
            if name in built_in_names():
                path = BUILT_IN / f"{name}.dat"
            elif (points := naca_points(name)) is not None:
                return cls(points, name.replace("naca", "NACA "))
            else:
                raise InputError(
                    f"{os.fspath(source)!r} is not a file, a NACA 4- or 5-digit name such as "
                    f"naca2412, or a built-in airfoil ({', '.join(built_in_names())})."
                )
        try:
            title, points = read_points(path)
            return cls.from_points(points, title or path.stem)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a Selig file, which reads back to the same numbers.

        Parameters
        ----------
        path
            The file to write. One that exists is replaced.
        """
        write_whole(Path(path), self.as_selig())

    def as_selig(self) -> bytes:
        """The content of the file that `save` writes."""
        return selig_text(self.name, self.coords).encode(errors="replace")

    @cached_property
    def section(self) -> Section:
        """The spline through the points, with its ``chord`` and its ``pitch`` in degrees."""
        return Section(self.coords)


def built_in_names() -> list[str]:
    """The sections that ship with the package, all from the UIUC airfoil database."""
    return sorted(path.stem for path in BUILT_IN.glob("*.dat"))


def name_in(name: str, folder: Path) -> str:
    """The path of the file ``name`` in ``folder`` if there is one, or else ``name`` itself."""
    return str(folder / name) if (folder / name).is_file() else name


def locate(name: str, folder: Path) -> str:
    """As `name_in`, but it loads the airfoil too, so that a bad one is refused at once."""
    source = name_in(name, folder)
    Airfoil.load(source)
    return source
