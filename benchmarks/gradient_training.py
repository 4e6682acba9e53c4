"""Do adjoint gradients teach the adapter more than the same CPU time spent otherwise?

OMP_NUM_THREADS=1 python benchmarks/gradient_training.py [MODEL]

Adapters are fitted on a model's base, with and without the Cl and Cd adjoints of some coarse-mesh
cases. With few cases, the rival gets as many more cases as those adjoints cost. With all the cases,
it gets as many more training steps. The adjoints take 7 CPU minutes, and are kept in build/.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from common import DATA, in_parallel, kept, record
from gradient_cosine import cosines
from trials import ADAPTER, SEPARATED, one_base, training_cases, validation_errors

from omsurrogate import Builtin, SolveError, load_model
from omsurrogate.arrays import Named, take
from omsurrogate.data.cases import Case
from omsurrogate.data.store import read_cases
from omsurrogate.geometry.encoding import SLOPES
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.fitting import fit, seeded
from omsurrogate.surrogate.metrics import errors
from omsurrogate.surrogate.network import Network
from omsurrogate.surrogate.untrained import with_adapter

WITH_ADJOINTS, FEW = 500, 250
FORCES = ("cl", "cd")
BATCH, WEIGHT = 48, 0.05  # of the gradients' loss
STEP = 1e-3  # degrees
Loss = Callable[[Network], torch.Tensor]


def directions(network: Network) -> Named:
    """Changes of the inputs: one degree along each mode of the shape, and in alpha."""
    modes = network.mode_shapes()
    modes /= np.linalg.norm(modes @ SLOPES, axis=1, keepdims=True)
    return {"ordinates": np.pad(modes, ((0, 1), (0, 0))), "alpha": np.eye(len(modes) + 1)[-1]}


def solve_adjoints(cases: list[Case]) -> dict[str, np.ndarray]:
    """Cl's and Cd's derivatives by each point's y and by alpha; NaN where a solve failed."""
    solver = Builtin(mesh="coarse", timeout=5)

    def solve(case: Case) -> np.ndarray:
        try:
            solution = solver.solve(case.airfoil, case.flow)
            found = [solver.gradient(solution, name) for name in FORCES]
        except SolveError:
            return np.full((2, len(case.x) + 3), np.nan)
        return np.array(
            [[*g.coords[:, 1], g.alpha, g.cpu_seconds, solution.cpu_seconds] for g in found]
        )

    found = np.array(in_parallel(solve, cases))
    return {"gradients": found[..., :-2], "seconds": found[..., -2:]}


def gradient_loss(network: Network, examples: Examples, gradients: np.ndarray) -> Loss:
    """The error of a network's slopes along the `directions`, on the scale that it learns."""
    twin, known = network.in_numpy(), np.isfinite(gradients[:, 0, 0])
    examples, moves = examples[: len(known)][known], directions(twin)
    sides = moves["ordinates"].reshape(len(moves["alpha"]), 2, -1)[..., 1::2]
    by_point = np.hstack([sides[:, 0, ::-1], np.zeros((len(sides), 1)), sides[:, 1]])
    slopes = gradients[known] @ np.column_stack([by_point, moves["alpha"]]).T

    shape, outputs = twin.encode(examples.inputs["ordinates"]), examples.outputs
    nudged = outputs | {name: outputs[name] + 1e-7 for name in FORCES}
    scales = (twin.targets(nudged, shape) - twin.targets(outputs, shape))[:, :2, None] / 1e-7
    features = twin.features(shape, examples.inputs, examples.coarseness())
    first = take(examples.inputs, np.zeros(len(sides), int))
    moved = first | {name: first[name] + STEP * move for name, move in moves.items()}
    steps = twin.features(twin.encode(moved["ordinates"]), moved, examples.coarseness()[0])
    features, along, wanted = (
        torch.tensor(values).float()
        for values in (features, (steps - features[0]).T / STEP, slopes * scales)
    )

    def loss(network: Network) -> torch.Tensor:
        """The first half of a batch gives the slopes of Cl, and the second those of Cd."""
        rows, force = torch.randint(len(wanted), (BATCH,)), torch.arange(BATCH) // (BATCH // 2)
        given = features[rows].requires_grad_()
        picked = network.members(given).outputs[0, torch.arange(BATCH), force]
        (by_feature,) = torch.autograd.grad(picked.sum(), given, create_graph=True)
        sizes = (by_feature @ along - wanted[rows, force]).norm(dim=-1)
        return WEIGHT * (ADAPTER.cl_weight + ADAPTER.cd_weight) * sizes.mean()

    return loss


def main(model: str = "default") -> None:
    base, everything = one_base(load_model(model)), training_cases()
    stored = [case for name in ("rippled", "coarse") for case in read_cases(DATA / f"rans-{name}")]
    cases = [c for c in stored if not c.failure and c.cl > 0.15 and c.separation < SEPARATED]
    coarse = Examples.select(cases, "rans", "train")
    adjoints = kept("gradient_training", lambda: solve_adjoints(cases[:WITH_ADJOINTS]))
    of_adjoints, of_flows = np.nanmean(adjoints["seconds"], axis=0).T
    cost = 1 + of_adjoints.sum() / of_flows[0]

    def trained(examples: Examples, steps: int, with_adjoints: int = 0) -> tuple[Network, float]:
        batch = min(ADAPTER.batch, len(examples) // 4)
        settings, start = replace(ADAPTER, steps=steps, batch=batch, outputs=()), time.thread_time()
        with seeded(0):
            network = with_adapter(base, settings, examples.outputs)
            layers = [name for name in network.weights if name not in base.weights]
            loss = None
            if with_adjoints:
                known = replace(coarse, recipe=examples.recipe)
                loss = gradient_loss(network, known, adjoints["gradients"][:with_adjoints])
            fit(network, layers, examples, settings, lambda: None, extra_loss=loss)
        return network, time.thread_time() - start

    probes = Examples.select(read_cases(DATA / "rans-probe"), "rans", "validation")
    results: dict[str, object] = {"cost_with_adjoints": cost}
    for count, with_adjoints in [(FEW, 0), (FEW, FEW), (round(FEW * cost), 0)]:
        network = trained(coarse[:count], 1000, with_adjoints)[0].in_numpy()
        name = f"{len(coarse[:count])} cases, {with_adjoints} with adjoints"
        results[name] = errors(network(probes.inputs), probes.outputs)

    def judged(network: Network, seconds: float) -> dict[str, object]:
        cosine = np.median(cosines(network, "validation")["cubic 12x2"])
        return validation_errors(network) | {"cosine": cosine, "training_seconds": seconds}

    results[f"all cases, {WITH_ADJOINTS} with adjoints"] = judged(
        *trained(everything, 3000, WITH_ADJOINTS)
    )
    results["all cases, 0 with adjoints"] = judged(*trained(everything, 5000))
    record("gradient_training", results)


if __name__ == "__main__":
    main(*sys.argv[1:])
