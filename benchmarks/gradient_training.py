"""Do adjoint gradients teach the adapter more than further flow solves of the same cost?

python benchmarks/gradient_training.py BASE.safetensors

Three adapters are fitted on an Euler base, which `make model` leaves in build/. All get the same
coarse RANS cases. One also gets the Cl and Cd adjoints of those, and one gets as many more cases as
those adjoints cost. The solves take 15 CPU minutes, and are kept in build/.
"""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np
import torch
from common import DATA, in_parallel, kept, record

from omsurrogate import SU2, SolveError, load_model
from omsurrogate.arrays import Named, take
from omsurrogate.cfd.variables import COEFFICIENTS
from omsurrogate.data.cases import Case
from omsurrogate.data.store import read_cases
from omsurrogate.geometry.encoding import SLOPES
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.fitting import seeded
from omsurrogate.surrogate.metrics import errors
from omsurrogate.surrogate.network import Network
from omsurrogate.surrogate.settings import AdapterSettings
from omsurrogate.surrogate.soap import Soap

CASES, HELD_OUT, MODES = 80, 200, 24
SETTINGS = AdapterSettings(
    steps=700, batch=32, learning_rate=0.01, weight_decay=0.3, huber=0.02, cp_weight=5, modes=16
)
GRADIENT_WEIGHTS = (0.3, 1.0, 3.0)
SEEDS = (0, 1)
STEP = 1e-3  # degrees


def directions(network: Network) -> Named:
    """Changes of the inputs: one degree along each main mode of the shape, and in alpha."""
    modes = network.mode_shapes()[-MODES:]
    modes /= np.linalg.norm(modes @ SLOPES, axis=1, keepdims=True)
    return {"ordinates": np.pad(modes, ((0, 1), (0, 0))), "alpha": np.eye(MODES + 1)[-1]}


def solve_adjoints(cases: list[Case]) -> dict[str, np.ndarray]:
    """Cl's and Cd's derivatives by each point's y and by alpha; NaN where an adjoint failed."""
    solver = SU2(mesh="coarse")

    def solve(case: Case) -> np.ndarray:
        airfoil, flow = case.airfoil, case.flow
        try:
            solution = solver.solve(airfoil, flow)
            found = [solver.gradient(solution, name) for name in COEFFICIENTS[:2]]
        except SolveError:
            return np.full((2, len(airfoil.coords) + 2), np.nan)
        return np.array(
            [[*g.coords[:, 1], g.alpha, g.cpu_seconds / solution.cpu_seconds] for g in found]
        )

    found = np.array(in_parallel(solve, cases))
    return {"gradients": found[..., :-1], "costs": found[..., -1]}


def along(gradients: np.ndarray, moves: Named) -> np.ndarray:
    """The adjoints' slopes along ``moves``: (cases, 2, moves)."""
    sides = moves["ordinates"].reshape(MODES + 1, 2, -1)[..., 1::2]
    by_point = np.hstack([sides[:, 0, ::-1], np.zeros((len(sides), 1)), sides[:, 1]])
    return gradients @ np.column_stack([by_point, moves["alpha"]]).T


def fit(base: Network, examples: Examples, slopes: np.ndarray, weight: float) -> Network:
    """Much as `transfer` does, with the error of the slopes along `directions` added."""
    network = base.converted(lambda value: torch.tensor(value).float()).with_adapter(
        SETTINGS, examples.outputs
    )
    twin = network.in_numpy()

    def features_of(inputs: Named) -> torch.Tensor:
        return torch.tensor(twin.features(twin.encode(inputs["ordinates"]), inputs))

    shape = twin.encode(examples.inputs["ordinates"])
    features = features_of(examples.inputs)
    first = take(examples.inputs, np.zeros(MODES + 1, int))
    moved = first | {name: first[name] + STEP * move for name, move in directions(base).items()}
    moves = (features_of(moved) - features[0]) / STEP
    targets = torch.tensor(twin.targets(examples.outputs, shape)).float()
    nudged = examples.outputs | {name: examples.outputs[name] + 1e-7 for name in ("cl", "cd")}
    scales = (twin.targets(nudged, shape) - twin.targets(examples.outputs, shape))[:, :2] / 1e-7
    wanted = torch.tensor(slopes * scales[: len(slopes), :, None]).float()
    weights = torch.tensor(
        network.columns.spread({"cl": 1, "cd": 1, "cm": 0.5, "cp": SETTINGS.cp_weight / 129})
    ).float()

    free = [
        value.requires_grad_()
        for name, value in network.weights.items()
        if name not in base.weights
    ]
    optimizer = Soap(free, SETTINGS.weight_decay)
    for step in range(SETTINGS.steps):
        batch = torch.randint(len(examples), (base.settings.members, SETTINGS.batch))
        given = features[batch].float().requires_grad_()
        outputs = Network(network.settings, network.adapters, network.weights).members(given)
        loss = (_huber(outputs - targets[batch]) * weights).sum()
        for force in range(2 if weight else 0):
            (by_feature,) = torch.autograd.grad(outputs[..., force].sum(), given, create_graph=True)
            apart = by_feature @ moves.float().T - wanted[batch, force].nan_to_num()
            apart = apart * wanted[batch, force].isfinite()
            loss = loss + weight * _huber((apart.square().mean(-1) + 1e-12).sqrt()).sum()
        rate = min((step + 1) * 20, SETTINGS.steps - step) / SETTINGS.steps
        optimizer.step(torch.autograd.grad(loss, free), rate * SETTINGS.learning_rate)
    return network.in_numpy()


def _huber(apart: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.smooth_l1_loss(
        apart, 0 * apart.detach(), reduction="none", beta=SETTINGS.huber
    )


def main(base_file: Path) -> None:
    base = load_model(base_file).in_numpy
    cases = [case for case in read_cases(DATA / "rans-coarse") if not case.failure]
    stored = Examples.select(cases, "rans", "train")
    few, held_out = stored[:CASES], stored[-HELD_OUT:]
    adjoints = kept("gradient_training", lambda: solve_adjoints(cases[:CASES]))
    slopes = along(adjoints["gradients"], directions(base))
    cost = 1 + np.nanmean(adjoints["costs"].sum(axis=1))
    more = stored[: min(round(CASES * cost), len(stored) - HELD_OUT)]

    def measure(examples: Examples, weight: float) -> dict[str, float]:
        found = []
        for seed in SEEDS:
            with seeded(seed):
                network = fit(base, examples, slopes if weight else slopes[:0], weight)
            found.append(errors(network(held_out.inputs), held_out.outputs))
        means = {name: float(np.mean([one[name] for one in found])) for name in found[0]}
        return means | {"cases": len(examples)}

    runs = {"values": measure(few, 0), "more values": measure(more, 0)}
    runs |= {f"gradients, weight {weight:g}": measure(few, weight) for weight in GRADIENT_WEIGHTS}
    record("gradient_training", {"cost_with_adjoints": cost, "held_out": HELD_OUT, **runs})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
