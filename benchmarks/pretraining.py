"""What does pre-training on Euler cases give, beside training on the RANS cases alone?

OMP_NUM_THREADS=1 python benchmarks/pretraining.py [MODEL]

The same network is fitted in both ways, for the same number of steps. Without pre-training, its
base starts from random weights and is trained along with the adapter. It takes three CPU minutes.
"""

from __future__ import annotations

import sys
from dataclasses import replace

from common import record
from trials import ADAPTER, one_base, training_cases, validation_errors

from omsurrogate import load_model
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.fitting import fit, seeded
from omsurrogate.surrogate.network import Network
from omsurrogate.surrogate.untrained import new_base, with_adapter

STEPS = {0.05: 2000, 1.0: 6000}  # for each share of the cases


def trained(base: Network, examples: Examples, steps: int, is_pretrained: bool) -> Network:
    settings, weights = replace(ADAPTER, steps=steps), base.weights
    with seeded(0):
        blank = new_base(base.settings, examples.inputs, examples.outputs).weights
        fresh = {} if is_pretrained else {k: v for k, v in blank.items() if k.startswith("base.")}
        start = Network(base.settings, (), weights | fresh)
        network = with_adapter(start, settings, examples.outputs)
        free = [name for name in network.weights if name in fresh or name not in weights]
        fit(network, free, examples, settings, lambda: None)
    return network


def main(model: str = "default") -> None:
    base, everything, results = one_base(load_model(model)), training_cases(), {}
    for share, steps in STEPS.items():
        examples = everything[: round(share * len(everything))]
        results[f"{len(examples)} cases"] = {
            name: validation_errors(trained(base, examples, steps, is_pretrained))
            for name, is_pretrained in {"pre-trained": True, "RANS alone": False}.items()
        }
    record("pretraining", results)


if __name__ == "__main__":
    main(*sys.argv[1:])
