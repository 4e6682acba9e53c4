"""The parts of `WingProfileDrag`. A *strip* lies between two chordwise lines of a wing's mesh."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import openmdao.api as om
from scipy.sparse import coo_array, kron

from omsurrogate.arrays import Array, Named, Values
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.geometry.stations import cosine_stations

STATIONS = cosine_stations(64)  # of each surface, at which the sections are blended
_STEP = 1e-30


class NormalFlows(om.ExplicitComponent):
    """Each strip's area and sweep, and the flow across its line of sweep."""

    def __init__(self, mesh: Array, sweep_line: float) -> None:
        super().__init__()
        self._mesh, self._line, self._count = mesh, sweep_line, mesh.shape[1] - 1
        places = np.arange(mesh.size).reshape(mesh.shape)[[0, -1]]
        # For each strip, the places in the mesh of its twelve numbers: (side, edge, xyz, strip).
        self._corners = np.moveaxis(np.stack([places[:, :-1], places[:, 1:]]), 2, -1)

    def setup(self) -> None:
        self.add_input("mesh", self._mesh, units="m")
        self.add_input("cl", np.full(self._count, 0.4))
        self.add_input("mach", 0.5)
        self.add_input(
            "reynolds_per_length",
            1e7 / self._chords(self._mesh.flat[self._corners]).mean(),
            units="1/m",
        )
        self.add_output("area", shape=self._count, units="m**2")
        for name in ("cos_sweep", "normal_mach", "normal_cl", "reynolds"):
            self.add_output(name, np.ones(self._count))
        strips = np.arange(self._count)
        self.declare_partials("*", "mesh", rows=np.tile(strips, 12), cols=self._corners.ravel())
        self.declare_partials("normal_cl", "cl", rows=strips, cols=strips)
        self.declare_partials("normal_mach", "mach")
        self.declare_partials("reynolds", "reynolds_per_length")

    def compute(self, inputs: Any, outputs: Any) -> None:
        for name, values in self._flows(inputs["mesh"].flat[self._corners], inputs).items():
            outputs[name] = values

    def compute_partials(self, inputs: Any, partials: Any) -> None:
        """By a complex step in each corner's coordinates, for all the strips at once."""
        steps = 1j * _STEP * np.eye(12).reshape(2, 2, 3, 12, 1)
        corners = inputs["mesh"].flat[self._corners][..., None, :] + steps
        found = self._flows(corners, inputs)
        for name, values in found.items():
            partials[name, "mesh"] = values.imag.ravel() / _STEP
        partials["normal_cl", "cl"] = found["cos_sweep"][0].real ** -2
        partials["normal_mach", "mach"] = found["cos_sweep"][0].real
        partials["reynolds", "reynolds_per_length"] = self._chords(corners)[0].real

    def _flows(self, corners: Values, inputs: Any) -> Named:
        one, other = corners[:, 0] + self._line * (corners[:, 1] - corners[:, 0])
        along, chord = (other - one) ** 2, self._chords(corners)
        width = np.sqrt(along[1] + along[2])
        cosine = width / np.sqrt(along.sum(axis=0))
        return {
            "area": chord * width,
            "cos_sweep": cosine,
            "normal_mach": inputs["mach"] * cosine,
            "normal_cl": inputs["cl"] / cosine**2,
            "reynolds": inputs["reynolds_per_length"] * chord,
        }

    @staticmethod
    def _chords(corners: Values) -> Values:
        return np.sqrt(((corners[:, 1] - corners[:, 0]) ** 2).sum(axis=1)).mean(axis=0)


class Resampled(om.ExplicitComponent):
    """A section at `STATIONS`, in the frame of the chord of the ``airfoil`` that it starts as."""

    def __init__(self, airfoil: Airfoil, units: str | None) -> None:
        super().__init__()
        section, self._airfoil, self._units = airfoil.section, airfoil, units
        self._along, self._turn = section.sampling(STATIONS), section.axes / section.chord
        self._shift = section.points[0] - self._turn @ airfoil.coords[0]

    def setup(self) -> None:
        self.add_input("coords", self._airfoil.coords, units=self._units)
        self.add_output("points", shape=(len(self._along), 2))
        # A point's weight falls fourfold with each point between, so most are below rounding.
        near = coo_array(self._along * (np.abs(self._along) > 1e-14))
        slopes = kron(near, coo_array(self._turn), format="coo")
        self.declare_partials("points", "coords", rows=slopes.row, cols=slopes.col, val=slopes.data)

    def compute(self, inputs: Any, outputs: Any) -> None:
        outputs["points"] = self._along @ inputs["coords"] @ self._turn.T + self._shift


class NormalSections(om.ExplicitComponent):
    """Each strip's mix of the sections, cut across its line of sweep. That makes it thicker.

    ``weights`` is (strips, sections).
    """

    def __init__(self, weights: Array, names: Sequence[str]) -> None:
        super().__init__()
        self._weights, self._names = weights, names
        self._shape = len(weights), 2 * len(STATIONS) + 1, 2

    def setup(self) -> None:
        self.add_input("cos_sweep", np.ones(len(self._weights)))
        self.add_output("coords", shape=self._shape)
        places = np.arange(np.prod(self._shape)).reshape(self._shape)
        strips = np.arange(len(places)).repeat(self._shape[1])
        self.declare_partials("coords", "cos_sweep", rows=places[..., 1].ravel(), cols=strips)
        for name, weights in zip(self._names, self._weights.T, strict=True):
            self.add_input(name, shape=self._shape[1:])
            rows = places[weights > 0].ravel()
            if rows.size:
                self.declare_partials("coords", name, rows=rows, cols=rows % places[0].size)

    def compute(self, inputs: Any, outputs: Any) -> None:
        outputs["coords"] = self._mixed(inputs) * self._stretch(inputs)

    def compute_partials(self, inputs: Any, partials: Any) -> None:
        heights = self._mixed(inputs)[..., 1]
        partials["coords", "cos_sweep"] = (-heights / inputs["cos_sweep"][:, None] ** 2).ravel()
        stretch = np.broadcast_to(self._stretch(inputs), self._shape)
        for name, weights in zip(self._names, self._weights.T, strict=True):
            if weights.any():
                partials["coords", name] = (weights[:, None, None] * stretch)[weights > 0].ravel()

    def _mixed(self, inputs: Any) -> Values:
        return np.tensordot(self._weights, [inputs[name] for name in self._names], 1)

    @staticmethod
    def _stretch(inputs: Any) -> Values:
        return inputs["cos_sweep"][:, None, None] ** np.array([0, -1])


class StreamwiseDrag(om.ExplicitComponent):
    """Friction acts along the stream. Pressure drag goes as the cube of the sweep's cosine."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self._count = count

    def setup(self) -> None:
        for name in ("normal_cd", "friction", "cos_sweep"):
            self.add_input(name, shape=self._count)
        self.add_output("cd", shape=self._count)
        self.declare_partials("cd", "*", rows=np.arange(self._count), cols=np.arange(self._count))

    def compute(self, inputs: Any, outputs: Any) -> None:
        pressure = inputs["normal_cd"] - inputs["friction"]
        outputs["cd"] = inputs["friction"] + pressure * inputs["cos_sweep"] ** 3

    def compute_partials(self, inputs: Any, partials: Any) -> None:
        pressure, cosine = inputs["normal_cd"] - inputs["friction"], inputs["cos_sweep"]
        partials["cd", "normal_cd"], partials["cd", "friction"] = cosine**3, 1 - cosine**3
        partials["cd", "cos_sweep"] = 3 * pressure * cosine**2


class AreaMean(om.ExplicitComponent):
    """The ``mean`` of the strips' ``values``, each weighted by its ``area``."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self._count = count

    def setup(self) -> None:
        self.add_input("values", shape=self._count)
        self.add_input("area", shape=self._count, units="m**2")
        self.add_output("mean")
        self.declare_partials("mean", "*")

    def compute(self, inputs: Any, outputs: Any) -> None:
        outputs["mean"] = inputs["values"] @ inputs["area"] / inputs["area"].sum()

    def compute_partials(self, inputs: Any, partials: Any) -> None:
        values, whole = inputs["values"], inputs["area"].sum()
        partials["mean", "values"] = shares = inputs["area"] / whole
        partials["mean", "area"] = (values - values @ shares) / whole
