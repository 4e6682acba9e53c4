"""The cosine between the model's drag gradient and the adjoint's, on 20 cruise cases.

python benchmarks/gradient_cosine.py [validation|test] [MODEL]

The gradient is by the rises of a cage's points, at fixed alpha. The solves take half a minute, and
are kept in build/.
"""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np
from common import DATA, in_parallel, kept, record

from omsurrogate import Airfoil, Builtin, Flow, load_model
from omsurrogate.data.store import read_cases
from omsurrogate.geometry.ffd import FFD
from omsurrogate.surrogate.response import Response

CASES = 20
CAGES = {"bernstein 7x2": (7, 2), "bernstein 10x2": (10, 2), "cubic 12x2": (12, 2, 4)}


def adjoint(case: tuple[Airfoil, Flow]) -> np.ndarray:
    return Builtin().gradient(Builtin().solve(*case), "cd").coords[:, 1]


def cosine(one: np.ndarray, other: np.ndarray) -> float:
    return float(one @ other / np.linalg.norm(one) / np.linalg.norm(other))


def main(split: str = "validation", model_name: str = "default") -> None:
    stored = [case for case in read_cases(DATA / f"rans-{split}") if not case.failure][:CASES]
    cases = [(c.airfoil, c.flow) for c in stored]
    solved = kept(
        f"gradient_cosine_{split}", lambda: {"cd": np.array(in_parallel(adjoint, cases))}
    )["cd"]
    model, cosines = load_model(model_name), {name: [] for name in CAGES}
    for (airfoil, flow), truth in zip(cases, solved, strict=True):
        conditions = {name: np.array([value]) for name, value in vars(flow).items()}
        found = Response(model, [airfoil.section], conditions)  # in the domain or not
        predicted = found.derivatives(["cd"])["cd"]["coords"].reshape(-1, 2)[:, 1]
        for name, cage in CAGES.items():
            basis = FFD.around(airfoil.coords, *cage).basis
            cosines[name].append(cosine(predicted @ basis, truth @ basis))
    record(
        f"gradient_cosine_{Path(model_name).stem}_{split}",
        {
            name: {"median": np.median(found), "least": min(found)}
            for name, found in cosines.items()
        },
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
