"""Solves on disk, one file each, named by the recipe, the shape and the flow."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import Flow, Gradient, Solution
from omsurrogate.cfd.mesh import build_mesh
from omsurrogate.cfd.recipe import Physics, Recipe
from omsurrogate.cfd.solver import Weights
from omsurrogate.cfd.transition import METHOD_VERSION
from omsurrogate.cfd.variables import COEFFICIENTS, INPUTS, ONSETS
from omsurrogate.cfd.wall import wall_values
from omsurrogate.errors import InputError, SolveError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.storage import check_version, write_whole

FORMAT_VERSION = 3
ROUNDING = 1e-9  # of the chord, and of a flow's numbers; far below what a solve can tell apart
_VERSION_KEY, _ENTRY_KEY = "omsurrogate.solve_format", "omsurrogate.solve"


@dataclass(frozen=True, eq=False)
class Request:
    """What a solver is asked for: a flow, the flow at a lift, or an adjoint.

    With a ``cl``, the flow's alpha is only a first guess.
    """

    airfoil: Airfoil
    flow: Flow
    cl: float | None = None
    adjoint_of: Weights | None = None

    @property
    def is_adjoint(self) -> bool:
        return self.adjoint_of is not None

    @cached_property
    def key(self) -> bytes:
        """Equal only for the same request. Stored solves are named by it, so it must not change."""
        numbers = [getattr(self.flow, name) for name in INPUTS]
        numbers += [] if self.cl is None else [self.cl]
        others = dict(self.adjoint_of or {})
        numbers += [others.pop(name, 0) for name in COEFFICIENTS if self.is_adjoint]
        names = "".join(f"{name}={weight!r}" for name, weight in sorted(others.items()))
        if not self.flow.is_turbulent:
            names += f"transition={self.flow.transition} ncrit={self.flow.ncrit!r}"
            names += f" method={METHOD_VERSION}"
        return names.encode() + (np.append(self.airfoil.coords, numbers) + 0.0).tobytes()

    def __str__(self) -> str:
        given = f"alpha {self.flow.alpha:.3f}" if self.cl is None else f"Cl {self.cl:g}"
        return f"{'Adjoint' if self.is_adjoint else 'Flow'} at Mach {self.flow.mach:g}, {given}"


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
        self._folder, self._recipe, self._physics = folder, str(recipe), physics

    def find(self, request: Request) -> Solution | Gradient | SolveError | None:
        """How the solve ended; None if it has not been run.

        A flow that an earlier run stored also answers a request that differs from it by rounding,
        as that of another release or another processor may.
        """
        path = self._path(request)
        if not path.exists():
            if request.is_adjoint or request.cl is not None:
                return None
            twin = next((one for one in self._earlier if _alike(one, request)), None)
            return self.find(twin) if twin else None
        entry, arrays = _read(path)
        if entry.failed:
            return SolveError(**entry.values)
        if request.is_adjoint:
            return Gradient(arrays["coords"], **entry.values)
        return _solution(request.airfoil, entry, arrays)

    def add(self, request: Request, end: Solution | Gradient | SolveError) -> None:
        """A failure that the machine caused is left out, so that the solve is tried again."""
        if isinstance(end, SolveError) and end.reason.is_transient:
            return
        parts = {"coords": request.airfoil.coords} | vars(end)
        arrays = {k: np.ascontiguousarray(v) for k, v in parts.items() if isinstance(v, np.ndarray)}
        values = {k: v for k, v in parts.items() if k not in (*arrays, "airfoil", "flow")}
        solved = end.flow if isinstance(end, Solution) else request.flow
        entry = _Entry(self._recipe, self._physics, solved, isinstance(end, SolveError), values)
        text = msgspec.json.encode(entry, enc_hook=lambda number: number.item()).decode()
        self._folder.mkdir(parents=True, exist_ok=True)
        metadata = {_VERSION_KEY: str(FORMAT_VERSION), _ENTRY_KEY: text}
        write_whole(self._path(request), safetensors.numpy.save(arrays, metadata))

    @cached_property
    def _earlier(self) -> list[Request]:
        """The flows at a given alpha that the folder held when a request first missed."""
        found = []
        for path in self._folder.glob("flow-*.safetensors"):
            with suppress(InputError):  # a damaged file is named once it is asked for
                entry, arrays = _read(path, only="coords")
                request = Request(Airfoil(arrays["coords"]), entry.flow)
                found += [request] * (self._path(request) == path)
        return found

    def _path(self, request: Request) -> Path:
        digest = hashlib.sha256(self._recipe.encode() + request.key).hexdigest()[:24]
        return self._folder / f"{'adjoint' if request.is_adjoint else 'flow'}-{digest}.safetensors"


def _alike(one: Request, other: Request) -> bool:
    points, others = one.airfoil.coords, other.airfoil.coords
    flows = np.array([[getattr(request.flow, name) for name in INPUTS] for request in (one, other)])
    return (
        points.shape == others.shape
        and one.flow.has_transition_of(other.flow)
        and np.allclose(flows[0], flows[1], rtol=ROUNDING, atol=ROUNDING)
        and np.abs(points - others).max() <= ROUNDING * np.ptp(points[:, 0])
    )


def read_solutions(folder: Path) -> Iterator[tuple[Recipe, Physics, Solution]]:
    """Every converged flow in and below ``folder``, once, with its recipe and its physics."""
    paths = {path.name: path for path in folder.rglob("flow-*.safetensors")}
    for name in sorted(paths):
        entry, arrays = _read(paths[name])
        if not entry.failed:
            solution = _solution(Airfoil(arrays["coords"]), entry, arrays)
            yield Recipe(entry.recipe), entry.physics, solution


def _solution(airfoil: Airfoil, entry: _Entry, arrays: dict[str, Array]) -> Solution:
    values: dict[str, Any] = {**entry.values, **arrays}
    del values["coords"]
    if values.get("mesh") and "cf" not in values:  # format 1 has the field, but not its friction
        reynolds = entry.flow.reynolds if entry.physics == "rans" else None
        mesh = build_mesh(airfoil.section, values["mesh"], reynolds)
        values = wall_values(mesh, values["state"], entry.flow) | values
    if values.get("mesh"):  # before format 3 every flow was turbulent
        values = dict.fromkeys(ONSETS, 0.0) | values
    return Solution(airfoil, entry.flow, **values)


def _read(path: Path, only: str | None = None) -> tuple[_Entry, dict[str, Array]]:
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
            check_version(path, "solve", metadata.get(_VERSION_KEY), FORMAT_VERSION)
            arrays = {name: file.get_tensor(name) for name in ([only] if only else file.keys())}
        return msgspec.json.decode(metadata[_ENTRY_KEY], type=_Entry), arrays
    except (safetensors.SafetensorError, msgspec.DecodeError, KeyError) as error:
        raise InputError(f"{path} is damaged ({error}). Remove it to solve it again.") from error
