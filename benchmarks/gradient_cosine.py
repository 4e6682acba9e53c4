"""The cosine between the model's drag gradient and the adjoint's, on 50 cruise cases.

python benchmarks/gradient_cosine.py [validation|test] [MODEL]

The gradient is by the rises of a cage's points, at fixed alpha. The solves take a CPU minute, and
are kept in build/.
"""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np
import torch
from common import DATA, in_parallel, kept, record

from omsurrogate import Airfoil, Builtin, Flow, load_model
from omsurrogate.data.store import read_cases
from omsurrogate.geometry.ffd import FFD
from omsurrogate.surrogate.inputs import network_inputs
from omsurrogate.surrogate.jacobian import jacobian
from omsurrogate.surrogate.network import Network

CASES = 50
CAGES = {"bernstein 7x2": (7, 2), "bernstein 10x2": (10, 2), "cubic 12x2": (12, 2, 4)}


def adjoint(case: tuple[Airfoil, Flow]) -> np.ndarray:
    return Builtin().gradient(Builtin().solve(*case), "cd").coords[:, 1]


def cosine(one: np.ndarray, other: np.ndarray) -> float:
    return float(one @ other / np.linalg.norm(one) / np.linalg.norm(other))


def cosines(network: Network, split: str) -> dict[str, list[float]]:
    """For each cage, those of a network's gradient in each case, whether in its domain or not."""
    stored = [case for case in read_cases(DATA / f"rans-{split}") if not case.failure][:CASES]
    cases = [(c.airfoil, c.flow) for c in stored]
    solved = kept(
        f"gradient_cosine_{split}_{CASES}", lambda: {"cd": np.array(in_parallel(adjoint, cases))}
    )["cd"]
    network, found = network.converted(torch.Tensor.double), {name: [] for name in CAGES}
    for (airfoil, flow), truth in zip(cases, solved, strict=True):
        inputs = {k: np.array([v]) for k, v in network_inputs(airfoil.section, flow.inputs).items()}
        by = jacobian(lambda some, rows: network(some), inputs, {"cd": 1})["cd"]
        by_point = airfoil.section.pull_back_ordinates(by["ordinates"][0], by["alpha"].ravel())
        for name, cage in CAGES.items():
            basis = FFD.around(airfoil.coords, *cage).basis
            found[name].append(cosine(by_point[0, 1::2] @ basis, truth @ basis))
    return found


def main(split: str = "validation", model: str = "default") -> None:
    found = cosines(load_model(model).network, split)
    record(
        f"gradient_cosine_{Path(model).stem}_{split}",
        {name: {"median": np.median(each), "least": min(each)} for name, each in found.items()},
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
