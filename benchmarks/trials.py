"""What the experiments on training share: the shipped base and settings, the cases, and a score."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import torch
from common import DATA

from omsurrogate.arrays import Named
from omsurrogate.data.store import read_cases
from omsurrogate.settings import convert, read_toml
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.metrics import errors
from omsurrogate.surrogate.model import Model
from omsurrogate.surrogate.network import Network
from omsurrogate.surrogate.settings import AdapterSettings
from omsurrogate.surrogate.training import OVERLAP

ADAPTER = convert(read_toml(DATA / "adapter.toml"), AdapterSettings, "adapter.toml")
VALIDATION = {
    "cruise": ("rans-validation", "rans-cruise-validation"),
    "wide": ("rans-wide-validation",),
}
SEPARATED = 0.1  # of the chord


def one_base(model: Model) -> Network:
    """The first member of a model's base. An ensemble would cost more, and rank trials alike."""
    base = model.network.base_alone()
    weights = {
        name: (value[:1] if value.ndim == 3 else value).float().clone()
        for name, value in base.weights.items()
        if not name.startswith(("adapter", "shift", "edge"))
    }
    return Network(replace(base.settings, members=1), (), weights)


def training_cases() -> Examples:
    """All the RANS cases, in a random order."""
    folders = (folder for folder in sorted(DATA.glob("rans-*")) if not folder.match("*-test"))
    cases = [case for folder in folders for case in read_cases(folder)]
    examples = Examples.select(cases, "rans", "train").attached(ADAPTER.most_separation)
    return examples[np.random.default_rng(0).permutation(len(examples))].upright(OVERLAP)


def validation_errors(network: Network) -> Named:
    """In cruise, and in attached flow over the whole domain."""
    found = {}
    for name, folders in VALIDATION.items():
        cases = [case for folder in folders for case in read_cases(DATA / folder)]
        examples = Examples.select(cases, "rans", "validation")
        examples = examples.attached(SEPARATED if name == "wide" else None)
        predicted = network.converted(torch.Tensor.detach).in_numpy()(examples.inputs)
        found[name] = errors(predicted, examples.outputs)
    return found
