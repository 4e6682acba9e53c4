"""The scales on which a network learns its outputs.

Each output goes through its `Transform`. Cd first gains an offset, in counts, because Euler drag is
near zero without a shock and would have no logarithm.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from omsurrogate.arrays import Array, Named, Values
from omsurrogate.cfd.variables import COUNT, OUTPUTS


def to_learned(outputs: Named, drag_offset: Values) -> Named:
    shifted = outputs | {"cd": outputs["cd"] + drag_offset * COUNT}
    return {name: OUTPUTS[name].transform.forward(values) for name, values in shifted.items()}


def from_learned(learned: Named, drag_offset: Values) -> Named:
    outputs = {name: OUTPUTS[name].transform.inverse(values) for name, values in learned.items()}
    outputs["cd"] = outputs["cd"] - drag_offset * COUNT
    if outputs.keys() >= {"cd_friction", "cd_pressure"}:  # the parts must add up
        outputs["cd_pressure"] = outputs["cd"] - outputs["cd_friction"]
    return outputs


def standardization(outputs: Named, names: Sequence[str], drag_offset: float) -> dict[str, Array]:
    """The mean and the spread of each column of the named outputs, over the cases that have them.

    The stations of a distribution share one spread.
    """
    learned = to_learned({name: outputs[name] for name in ("cd", *names)}, drag_offset)
    means, spreads = [], []
    for name in names:
        rows = learned[name].reshape(len(learned[name]), -1)
        known = rows[np.isfinite(rows[:, 0])]
        known = known if len(known) else np.zeros_like(rows[:1])  # a table has no Cp
        means.append(known.mean(axis=0))
        spreads.append(np.full(rows.shape[1], max(known.std(axis=0).mean(), 1e-6)))
    return {"output_mean": np.concatenate(means), "output_scale": np.concatenate(spreads)}
