"""Build the library of parent sections from folders of coordinate files. Solves nothing.

    python data/build_library.py data/sections.npz FOLDER [FOLDER ...]

data/README.md says where the shipped library's files are from. Stored cases were drawn from that
library, so give a new one another name. Each file that is left out is printed with the reason.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.data.library import Library
from omsurrogate.data.sampling import STATIONS, storable
from omsurrogate.errors import InputError
from omsurrogate.geometry.stations import surface_order

THICKNESS = (0.037, 0.31)
MOST_GAP, MOST_CAMBER = 0.021, 0.12
ROUGH = 2.5e-4  # the root mean square of the outline's fourth differences, in chords
MOST_SMOOTHING = 2e-3  # how far a point may be moved, in chords
SAME = 1e-4  # the distance within which a later file repeats an earlier one
CREDIT = Path(__file__).with_name("README.md")

_POINTS = 2 * len(STATIONS) + 1
_FOURTH = np.diff(np.eye(_POINTS), 4, axis=0)
_FIXED = (STATIONS > 0.99) * 1e6  # a tail is so thin that any change may cross its surfaces
_WEIGHTS = np.diag(1 + surface_order(_FIXED, 1e6, _FIXED))
_SMOOTHER = np.linalg.solve(_WEIGHTS + 0.3 * _FOURTH.T @ _FOURTH, _WEIGHTS)


def smoothed(sides: Array) -> Array:
    """A rough outline is fitted by least squares, with a penalty on its fourth differences."""
    loop = surface_order(sides[0], 0, sides[1])
    if np.sqrt(np.mean((_FOURTH @ loop) ** 2)) < ROUGH:
        return sides
    loop = _SMOOTHER @ loop
    smooth = np.array([loop[: len(STATIONS)][::-1], loop[-len(STATIONS) :]])
    if np.abs(smooth - sides).max() > MOST_SMOOTHING:
        raise InputError("It is too noisy, or has a corner.")
    return smooth


def cleaned(path: Path) -> Array:
    """The ordinates of a file's section. Raises `InputError` if it is not fit to be a parent."""
    upper, lower = sides = smoothed(Library.of([str(path)]).sides[0])
    if not THICKNESS[0] <= (upper - lower).max() <= THICKNESS[1]:
        raise InputError("It is too thin or too thick.")
    if upper[-1] - lower[-1] > MOST_GAP or np.abs(upper + lower).max() / 2 > MOST_CAMBER:
        raise InputError("Its trailing edge is too thick, or its camber too great.")
    storable(sides, path.stem)  # it raises if the surfaces now cross
    return sides


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    arguments = parser.parse_args()
    found = {}
    for path in (path for folder in arguments.folders for path in sorted(folder.glob("*.dat"))):
        try:
            found[path.stem.lower()] = cleaned(path)
        except InputError as error:
            print(f"{path.name}: {error}")
    if not found:
        parser.error("These folders hold no usable .dat file.")
    library = Library(tuple(found), np.array(list(found.values())))
    repeats = np.tril(library.distances(library.sides) < SAME, -1).any(axis=1)
    for name in library.where(repeats).names:
        print(f"{name}: It repeats another section.")
    library.where(~repeats).save(arguments.out, CREDIT.read_text())
    print(f"{arguments.out} has {np.count_nonzero(~repeats)} sections.")


if __name__ == "__main__":
    main()
