"""A trained model, and what is known about it."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from omsurrogate.arrays import Array
from omsurrogate.cfd.flow import Physics
from omsurrogate.errors import OutsideDomainError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.surrogate.domain import Domain
from omsurrogate.surrogate.network import Network, input_rows
from omsurrogate.surrogate.transforms import FORCES

_ROWS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Prediction:
    """The network's estimate, which no solver has checked. ``cp`` ends in an axis for `CP_X`."""

    cl: Array
    cd: Array
    cm: Array
    cp: Array = field(repr=False)


@dataclass(eq=False)
class Model:
    """A network, ready for use in double precision.

    Attributes
    ----------
    trained_on
        The number of training cases by CFD recipe: the base's, then the adapter's.
    errors
        The metrics of `evaluate`, by the split of the data that they were measured on.
    """

    network: Network = field(repr=False)
    domain: Domain
    trained_on: dict[str, int]
    errors: dict[str, dict[str, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.network.double().requires_grad_(False)

    @property
    def physics(self) -> Physics:
        """What the model predicts: Euler flow until it has been adapted."""
        return "euler" if self.network.adapter is None else "rans"

    def predict(
        self, airfoil: Airfoil, mach: ArrayLike, alpha: ArrayLike, reynolds: ArrayLike
    ) -> Prediction:
        """Estimate the flow. The conditions broadcast; any outside the domain is an error."""
        flows = np.array(np.broadcast_arrays(mach, alpha, reynolds), dtype=float)
        parts = []
        for batch in torch.tensor(flows.reshape(3, -1)).split(_ROWS_AT_ONCE, dim=1):
            inputs = input_rows(airfoil.section, *batch)
            parts.append(self.network(inputs))
            self.domain.check(inputs, parts[-1])
        outputs = torch.cat(parts).numpy()
        outputs = outputs.reshape(*flows.shape[1:], outputs.shape[1])
        cl, cd, cm = np.moveaxis(outputs[..., :FORCES], -1, 0)
        return Prediction(cl, cd, cm, cp=outputs[..., FORCES:])

    def alpha_for(self, airfoil: Airfoil, mach: float, cl: float, reynolds: float) -> float:
        """The lowest alpha in the trained range where the predicted lift rises through ``cl``."""

        def excess(alpha: ArrayLike) -> Array:
            flows = np.array(np.broadcast_arrays(mach, np.atleast_1d(alpha), reynolds), dtype=float)
            return np.asarray(
                self.network(input_rows(airfoil.section, *torch.tensor(flows)))[:, 0] - cl
            )

        alphas = np.linspace(*self.domain.ranges["alpha"], 40) - float(airfoil.section.pitch)
        above = excess(alphas) >= 0
        crossings = np.flatnonzero(~above[:-1] & above[1:])
        if not crossings.size:
            raise OutsideDomainError(
                f"The model does not reach Cl {cl:g} with this section at Mach {mach:g}. "
                "Choose another lift, or solve the case with `--solver su2`."
            )
        bracket = alphas[crossings[0] : crossings[0] + 2]
        return float(brentq(lambda alpha: excess(alpha)[0], *bracket))
