"""SU2's files. All have fixed names, so no text of the user's reaches a configuration."""

from __future__ import annotations

import csv
from pathlib import Path

import numpy as np

from omsurrogate.arrays import Array
from omsurrogate.cfd.su2.recipe import Settings

CONFIG = "case.cfg"
_RESTART_MAGIC = 535532
_NAME_BYTES = 33
_FIELDS = ("x", "y", "Density", "Momentum_x", "Momentum_y", "Energy", "Nu_Tilde")
_FILES: Settings = {
    "MESH_FILENAME": "mesh.su2",
    "SOLUTION_FILENAME": "start",
    "RESTART_FILENAME": "flow",
    "RESTART_ADJ_FILENAME": "adjoint",
    "CONV_FILENAME": "history",
    "OUTPUT_FILES": "(RESTART)",
    "OUTPUT_WRT_FREQ": 100_000,
    "OUTPUT_PRECISION": 12,
}


def write_config(folder: Path, settings: Settings) -> None:
    """Write SU2's configuration file, with the fixed names of its other files."""
    lines = [f"{key}= {value}\n" for key, value in (_FILES | settings).items()]
    (folder / CONFIG).write_text("".join(lines))


def write_mesh(folder: Path, points: Array) -> None:
    """Write an O-grid, given as (layer, line, xy), with its nodes in that order."""
    node = np.arange(points[..., 0].size).reshape(points.shape[:2])
    beside = np.roll(node, -1, axis=1)
    cells = np.stack([node[:-1], node[1:], beside[1:], beside[:-1]], axis=-1)
    text = "NDIME= 2\n"
    text += _table("NELEM", "9 %d %d %d %d\n", cells)
    text += _table("NPOIN", "%r %r\n", points)
    text += "NMARK= 2\n"
    for tag, layer in (("wall", 0), ("far", -1)):
        edges = np.column_stack([node[layer], beside[layer]])
        text += f"MARKER_TAG= {tag}\n" + _table("MARKER_ELEMS", "3 %d %d\n", edges)
    (folder / "mesh.su2").write_text(text)


def _table(keyword: str, row: str, values: np.ndarray) -> str:
    rows = values[..., 0].size
    return f"{keyword}= {rows}\n" + (row * rows) % tuple(values.ravel().tolist())


def write_start(folder: Path, points: Array, state: Array) -> None:
    """Write the flow that SU2 starts from, or takes the adjoint of."""
    table = np.concatenate([points, state], axis=-1)
    width = table.shape[-1]
    header = np.array([_RESTART_MAGIC, width, table.size // width, 0, 0], dtype=np.int32)
    names = np.array(_FIELDS[:width], dtype=f"S{_NAME_BYTES}")
    (folder / "start.dat").write_bytes(header.tobytes() + names.tobytes() + table.tobytes())


def read_state(folder: Path, shape: tuple[int, ...]) -> Array:
    """The conservative variables, and nu tilde for RANS, as (layer, line, variable)."""
    fields = _read_restart(folder / "flow.dat")
    columns = [fields[name] for name in _FIELDS[2:] if name in fields]
    return np.stack(columns, axis=-1).reshape(*shape, -1)


def read_adjoint(folder: Path, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The adjoint of each variable of the state, and the objective's derivative by each node."""
    (path,) = folder.glob("adjoint*.dat")
    fields = _read_restart(path)
    adjoint, by_node = (
        np.stack([v for name, v in fields.items() if name.startswith(kind)], -1).reshape(*shape, -1)
        for kind in ("Adjoint_", "Sensitivity_")
    )
    return adjoint, by_node


def _read_restart(path: Path) -> dict[str, Array]:
    data = path.read_bytes()
    header = np.frombuffer(data, np.int32, count=5)
    width, rows = int(header[1]), int(header[2])
    names = np.frombuffer(data, f"S{_NAME_BYTES}", count=width, offset=header.nbytes)
    table = np.frombuffer(data, np.float64, count=width * rows, offset=header.nbytes + names.nbytes)
    keys = [name.split(b"\0")[0].decode() for name in names]
    return dict(zip(keys, table.reshape(rows, width).T, strict=True))


def read_history(folder: Path) -> dict[str, Array]:
    """Each column of the convergence history, by SU2's name for it."""
    with (folder / "history.csv").open() as file:
        names, *rows = csv.reader(file)
    columns = np.array(rows, dtype=float).reshape(len(rows), len(names)).T
    return {name.strip(' "'): column for name, column in zip(names, columns, strict=True)}
