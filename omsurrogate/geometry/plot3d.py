"""FFD cages as the ASCII Plot3D files that pyGeo reads: one block, extruded along the span."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.errors import InputError
from omsurrogate.geometry.files import read_text
from omsurrogate.storage import write_whole

SAME_SECTION = 1e-9  # of the cage's size


def read_lattice(path: Path) -> Array:
    """The cage's section as `FFD` takes it, whichever way the file's indices run."""
    try:
        return _section_of(_block(read_text(path)))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def write_lattice(path: Path, lattice: Array) -> None:
    """Write a cage, with i from nose to tail, j upward, and k from z = 0 to 1."""
    rows, columns, _ = lattice.shape
    planes = np.array([np.dstack([lattice, np.full((rows, columns), z)]) for z in (0.0, 1.0)])
    lines = [
        " ".join(map(repr, row)) for row in np.moveaxis(planes, -1, 0).reshape(-1, columns).tolist()
    ]
    write_whole(path, "\n".join(["1", f"{columns} {rows} 2", *lines, ""]).encode())


def _block(text: str) -> Array:
    """The file's control points, as (k, j, i, xyz)."""
    try:
        numbers = np.array(text.lower().replace("d", "e").replace(",", " ").split(), dtype=float)
    except ValueError as error:
        raise InputError(f"This is not an ASCII Plot3D file ({error}).") from None
    if len(numbers) < 4 or numbers[0] != 1 or not np.isfinite(numbers).all():
        raise InputError("It must hold one block, all of finite numbers: 1, ni nj nk, x, y and z.")
    sizes, values = numbers[3:0:-1].astype(int), numbers[4:]
    if sizes.min() < 2 or len(values) != 3 * sizes.prod():
        shape = " x ".join(map(str, sizes[::-1]))
        raise InputError(f"{len(values)} coordinates do not make a volume of {shape} points.")
    return np.moveaxis(values.reshape(3, *sizes), 0, -1)


def _section_of(block: Array) -> Array:
    size = np.ptp(block[..., 0])
    for plane in ([0, 1], [0, 2]):
        for span in range(3):
            if np.ptp(block[..., plane], axis=span).max() <= SAME_SECTION * size:
                lattice = np.moveaxis(block, span, 0)[0][..., plane]
                if np.ptp(lattice[:, 0, 0]) > np.ptp(lattice[0, :, 0]):
                    lattice = lattice.swapaxes(0, 1)
                lattice = lattice[:, lattice[..., 0].mean(axis=0).argsort()]
                return np.asarray(lattice[lattice[..., 1].mean(axis=1).argsort()])
    raise InputError("The cage changes along the span. Give one that is extruded along y or z.")
