"""The O-grid as a CGNS file: one structured zone, one cell thick from z = 0 to 1."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from omsurrogate.arrays import Array
from omsurrogate.cfd.recipe import Physics
from omsurrogate.errors import SolverMissingError

_ZONE = "airfoil"
_TYPES = {"int8": "C1", "int32": "I4", "float32": "R4", "float64": "R8"}


def write_cgns(path: Path, points: Array, physics: Physics) -> None:
    """Write ``points``, (layer, line, xy), with i around the section, j along z and k outward."""
    try:
        import h5py
    except ImportError:
        raise SolverMissingError("ADflow's mesh needs h5py: `pip install h5py`.") from None

    closed = np.hstack([points, points[:, :1]])[:, None]
    xyz = np.broadcast_arrays(closed[..., 0], closed[..., 1], np.array([[0.0], [1.0]]))
    size = np.array(xyz[0].shape[::-1])
    with h5py.File(path, "w", track_order=True) as file:
        _label(file, "HDF5 MotherNode", "Root Node of HDF5 File", "MT")
        file[" format"] = _text("IEEE_LITTLE_32\0")
        file[" hdf5version"] = _text(f"HDF5 Version {h5py.version.hdf5_version}".ljust(33, "\0"))
        _node(file, "CGNSLibraryVersion", "CGNSLibraryVersion_t", np.array([3.3], np.float32))
        base = _node(file, "Base", "CGNSBase_t", _integers([3, 3]))
        zone = _node(base, _ZONE, "Zone_t", _integers([size, size - 1, 0 * size]))
        _node(zone, "ZoneType", "ZoneType_t", _text("Structured"))
        grid = _node(zone, "GridCoordinates", "GridCoordinates_t")
        for axis, values in zip("XYZ", xyz, strict=True):
            _node(grid, f"Coordinate{axis}", "DataArray_t", values)
        _add_boundaries(zone, size, physics)
        _add_seam(zone, size)


def _add_boundaries(zone: Any, size: np.ndarray, physics: Physics) -> None:
    boundaries = _node(zone, "ZoneBC", "ZoneBC_t")
    for name, kind, face in (
        ("wall", "BCWallViscous" if physics == "rans" else "BCWallInviscid", _face(size, 2, 0)),
        ("far", "BCFarfield", _face(size, 2, 1)),
        ("sym0", "BCSymmetryPlane", _face(size, 1, 0)),
        ("sym1", "BCSymmetryPlane", _face(size, 1, 1)),
    ):
        boundary = _node(boundaries, name, "BC_t", _text(kind))
        _node(boundary, "PointRange", "IndexRange_t", face)
        _node(boundary, "FamilyName", "FamilyName_t", _text(name))


def _add_seam(zone: Any, size: np.ndarray) -> None:
    joins = _node(zone, "ZoneGridConnectivity", "ZoneGridConnectivity_t")
    for end in (0, 1):
        join = _node(joins, f"seam{end}", "GridConnectivity1to1_t", _text(_ZONE))
        _node(join, "Transform", '"int[IndexDimension]"', _integers([1, 2, 3]))
        _node(join, "PointRange", "IndexRange_t", _face(size, 0, end))
        _node(join, "PointRangeDonor", "IndexRange_t", _face(size, 0, 1 - end))


def _face(size: np.ndarray, axis: int, end: int) -> np.ndarray:
    """The first and the last node of the face at one ``end``, 0 or 1, of an axis."""
    corners = _integers([np.ones(3), size])
    corners[:, axis] = corners[end, axis]
    return corners


def _node(parent: Any, name: str, label: str, data: np.ndarray | None = None) -> Any:
    node = parent.create_group(name, track_order=True)
    _label(node, name, label, "MT" if data is None else _TYPES[data.dtype.name])
    node.attrs["flags"] = _integers([1])
    if data is not None:
        node[" data"] = data
    return node


def _label(node: Any, name: str, label: str, kind: str) -> None:
    for key, text, width in (("name", name, 33), ("label", label, 33), ("type", kind, 3)):
        node.attrs[key] = np.array(text, dtype=f"S{width}")


def _integers(values: ArrayLike) -> np.ndarray:
    return np.array(values, np.int32)


def _text(text: str) -> np.ndarray:
    return np.frombuffer(text.encode(), np.int8)
