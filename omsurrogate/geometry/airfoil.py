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
    """A single-element section.

    ``coords`` is (n, 2), in any unit and position, with the nose toward -x. The points run from
    the trailing edge over the upper surface and back along the lower one; a sharp edge is both
    first and last. They are kept exactly as given. `from_points` takes them in any order.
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
        """From a loop in either direction and from any start, with or without repeated points."""
        airfoil = cls(tidy(np.asarray(points, dtype=float)), name)
        upper, lower = airfoil.section.sample([0.01, 0.99, 1.0])
        nose, tail, gap = (upper - lower).imag.tolist()
        if tail - gap > 2 * nose:
            raise InputError("The round end of the section points toward +x. Mirror it in x.")
        return airfoil

    @classmethod
    def load(cls, source: str | os.PathLike[str]) -> Airfoil:
        """From a coordinate file, a built-in name such as ``rae2822``, or a NACA designation."""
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
        """Write a Selig file, which reads back to the same numbers."""
        write_whole(Path(path), self.as_selig())

    def as_selig(self) -> bytes:
        return selig_text(self.name, self.coords).encode(errors="replace")

    @cached_property
    def section(self) -> Section:
        """The smooth curve through the points."""
        return Section(self.coords)


def built_in_names() -> list[str]:
    """The sections that ship with the package, all from the UIUC airfoil database."""
    return sorted(path.stem for path in BUILT_IN.glob("*.dat"))


def name_in(name: str, folder: Path) -> str:
    """What `Airfoil.load` takes for a file in ``folder``, or else for a built-in name."""
    return str(folder / name) if (folder / name).is_file() else name


def locate(name: str, folder: Path) -> str:
    """`name_in`, once the airfoil has been loaded, to fail early."""
    source = name_in(name, folder)
    Airfoil.load(source)
    return source
