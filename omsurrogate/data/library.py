"""A library of real sections in one file, and its division into splits that share no near copy."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from omsurrogate.arrays import Array
from omsurrogate.data.cases import Split
from omsurrogate.data.sampling import STATIONS
from omsurrogate.errors import InputError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.storage import check_version, write_whole

Mask = NDArray[np.bool_]

FORMAT_VERSION = 1
RESOLUTION = 2.0**-24
"""Of stored ordinates, in chords. Single precision holds its multiples exactly."""
NEAR_COPY = 0.002
"""The distance within which two sections count as one. Half of the UIUC files have such a copy."""
CROWD = 0.006
"""The distance within which sections share their chance of being drawn."""


@dataclass(frozen=True, eq=False)
class Library:
    """Named sections, each in the frame of its chord.

    Parameters
    ----------
    names
        One for each section.
    sides
        y/c as (sections, 2, stations): the upper and the lower surface at `sampling.STATIONS`.
    """

    names: tuple[str, ...] = field(repr=False)
    sides: Array = field(repr=False)

    @classmethod
    def of(cls, sources: Sequence[str]) -> Library:
        """Make a library from coordinate files, built-in names or NACA designations."""
        sides = [Airfoil.load(source).section.sample(STATIONS).imag for source in sources]
        names = tuple(Path(source).stem for source in sources)
        return cls(names, np.reshape(sides, (-1, 2, len(STATIONS))))

    @classmethod
    def read(cls, path: Path) -> Library:
        """Read a file that `save` wrote. Any other raises `InputError`."""
        try:
            with np.load(path) as file:
                check_version(path, "section library", str(file["format"]), FORMAT_VERSION)
                return cls(tuple(file["names"].tolist()), file["steps"].cumsum(-1) * RESOLUTION)
        except (OSError, EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{path} cannot be read as a section library ({error}). Check its name."
            ) from None

    def save(self, path: Path, credit: str) -> None:
        """Write a NumPy archive, with the ``credit`` that says where the sections are from."""
        steps = np.diff(np.rint(self.sides / RESOLUTION), prepend=0).astype(np.int32)
        file = io.BytesIO()
        np.savez_compressed(
            file, format=FORMAT_VERSION, credit=credit, names=self.names, steps=steps
        )
        write_whole(path, file.getvalue())

    def __len__(self) -> int:
        return len(self.names)

    def __add__(self, other: Library) -> Library:
        return Library(self.names + other.names, np.concatenate([self.sides, other.sides]))

    def where(self, chosen: Mask) -> Library:
        """The sections for which ``chosen`` is true."""
        numbers = np.flatnonzero(chosen)
        return Library(tuple(self.names[number] for number in numbers), self.sides[numbers])

    def distances(self, sides: Array) -> Array:
        """The distance from each of ``sides`` to each section here, upright or upside down.

        It is the root mean square of the differences in y/c, whichever way up that is less.
        """
        size = 2 * len(STATIONS)
        own, theirs = self.sides.reshape(-1, size), (sides, upside_down(sides))
        upright, turned = (cdist(some.reshape(-1, size), own) for some in theirs)
        return np.asarray(np.minimum(upright, turned) / np.sqrt(size))

    def has_near_copy(self, sides: Array) -> Mask:
        """For each of ``sides``, whether a section here is within `NEAR_COPY` of it."""
        return np.asarray((self.distances(sides) < NEAR_COPY).any(axis=1))

    @cached_property
    def thickness(self) -> Array:
        """The greatest t/c of each section."""
        return np.asarray((self.sides[:, 0] - self.sides[:, 1]).max(axis=1))

    @cached_property
    def rarity(self) -> Array:
        """A weight for each section: 1 over the root of the number of sections within `CROWD`."""
        return np.asarray((self.distances(self.sides) < CROWD).sum(axis=1) ** -0.5)


@dataclass(frozen=True)
class Parents:
    """The ``sections`` that a split draws shapes from, and those that no shape may be near."""

    sections: Library
    held_out: Library


def upside_down(sides: Array) -> Array:
    """The mirror image in the chord of one section's ordinates, or of many."""
    return -sides[..., ::-1, :]


def split_library(
    library: Library, families: Mapping[Split, Sequence[str]], listed: Mapping[Split, Library]
) -> dict[Split, Parents]:
    """Set the test families aside, then those of validation, and leave the rest for training.

    Parameters
    ----------
    library
        All the sections.
    families
        For ``test`` and ``validation``, patterns of names such as ``"naca63*"``.
    listed
        The sections that each split has besides the library.

    Returns
    -------
    The parents of each split. None has a near copy among another split's, listed or not.
    """
    nothing = Library.of([])
    trained, held_out, rest = listed.get("train", nothing), nothing, library
    parents: dict[Split, Parents] = {}
    order: tuple[Split, ...] = ("test", "validation")
    for split in order:
        named = _named(rest, families.get(split, ()))
        own, rest = rest.where(named), rest.where(~named)
        others = sum((some for name, some in listed.items() if name != split), held_out + trained)
        parents[split] = Parents(own.where(~others.has_near_copy(own.sides)), held_out)
        held_out += parents[split].sections + listed.get(split, nothing)
    parents["train"] = Parents(rest.where(~held_out.has_near_copy(rest.sides)), held_out)
    return parents


def _named(library: Library, patterns: Sequence[str]) -> Mask:
    named = np.zeros(len(library), dtype=bool)
    for pattern in patterns:
        matches = [fnmatchcase(name, pattern) for name in library.names]
        if not any(matches):
            raise InputError(
                f"The family {pattern!r} names no section of the library that is not already "
                "set aside. Correct or remove it."
            )
        named |= matches
    return named
