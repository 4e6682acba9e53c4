"""Solves on disk, one file each, named by the recipe, the shape and the flow."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import Flow, Gradient, Physics, Solution, Weights
from omsurrogate.cfd.mesh import build_mesh
from omsurrogate.cfd.wall import wall_values
from omsurrogate.errors import PASSING, InputError, SolveError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.storage import check_version, write_whole

FORMAT_VERSION = 2
_VERSION_KEY, _ENTRY_KEY = "omsurrogate.solve_format", "omsurrogate.solve"

Question = Weights | str | float | None
"""What is asked of a shape and a flow: an adjoint, by its weights or its output's name; the flow
at a lift, for which the given alpha is a guess; or with None, the flow itself."""


@dataclass(frozen=True)
class _Entry:
    """A file's description. ``values`` holds the scalars of its result, or of its `SolveError`."""

    recipe: str
    physics: Physics
    flow: Flow
    failed: bool
    values: dict[str, Any]


class Archive:
    """The solves of one recipe in ``folder``. Files appear whole, so a kill spoils none."""

    def __init__(self, folder: Path, recipe: str, physics: Physics) -> None:
        self._folder, self._recipe, self._physics = folder, recipe, physics

    def find(
        self, airfoil: Airfoil, flow: Flow, of: Question = None
    ) -> Solution | Gradient | SolveError | None:
        """How the solve ended; None if it has not been run."""
        path = self._path(airfoil, flow, of)
        if not path.exists():
            return None
        entry, arrays = _read(path)
        if entry.failed:
            return SolveError(**entry.values)
        if is_adjoint(of):
            return Gradient(arrays["coords"], **entry.values)
        return _solution(airfoil, entry, arrays)

    def add(
        self,
        airfoil: Airfoil,
        flow: Flow,
        of: Question,
        end: Solution | Gradient | SolveError,
    ) -> None:
        """A failure that the machine caused is left out, so that the solve is tried again."""
        if isinstance(end, SolveError) and end.reason in PASSING:
            return
        parts = {"coords": airfoil.coords} | vars(end)
        arrays = {k: np.ascontiguousarray(v) for k, v in parts.items() if isinstance(v, np.ndarray)}
        values = {k: v for k, v in parts.items() if k not in (*arrays, "airfoil", "flow")}
        solved = end.flow if isinstance(end, Solution) else flow
        entry = _Entry(self._recipe, self._physics, solved, isinstance(end, SolveError), values)
        text = msgspec.json.encode(entry, enc_hook=lambda number: number.item()).decode()
        self._folder.mkdir(parents=True, exist_ok=True)
        metadata = {_VERSION_KEY: str(FORMAT_VERSION), _ENTRY_KEY: text}
        write_whole(self._path(airfoil, flow, of), safetensors.numpy.save(arrays, metadata))

    def _path(self, airfoil: Airfoil, flow: Flow, of: Question) -> Path:
        name, more = (of, ()) if isinstance(of, str) else ("", () if of is None else of)
        numbers = np.hstack([airfoil.coords.ravel(), astuple(flow), more]) + 0.0
        key = hashlib.sha256((self._recipe + name).encode() + numbers.tobytes()).hexdigest()[:24]
        return self._folder / f"{'adjoint' if is_adjoint(of) else 'flow'}-{key}.safetensors"


def is_adjoint(of: Question) -> bool:
    return isinstance(of, tuple | str)


def read_solutions(folder: Path) -> Iterator[tuple[str, Physics, Solution]]:
    """Every converged flow in and below ``folder``, once, with its recipe and its physics."""
    paths = {path.name: path for path in folder.rglob("flow-*.safetensors")}
    for name in sorted(paths):
        entry, arrays = _read(paths[name])
        if not entry.failed:
            yield entry.recipe, entry.physics, _solution(Airfoil(arrays["coords"]), entry, arrays)


def _solution(airfoil: Airfoil, entry: _Entry, arrays: dict[str, Array]) -> Solution:
    values: dict[str, Any] = {**entry.values, **arrays}
    del values["coords"]
    if values.get("mesh") and "cf" not in values:  # format 1 has the field, but not its friction
        reynolds = entry.flow.reynolds if entry.physics == "rans" else None
        mesh = build_mesh(airfoil.section, values["mesh"], reynolds)
        values = wall_values(mesh, values["state"], entry.flow) | values
    return Solution(airfoil, entry.flow, **values)


def _read(path: Path) -> tuple[_Entry, dict[str, Array]]:
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
        check_version(path, "solve", metadata.get(_VERSION_KEY), FORMAT_VERSION)
        entry = msgspec.json.decode(metadata[_ENTRY_KEY], type=_Entry)
        return entry, safetensors.numpy.load_file(path)
    except (safetensors.SafetensorError, msgspec.DecodeError, KeyError) as error:
        raise InputError(f"{path} is damaged ({error}). Remove it to solve it again.") from error
