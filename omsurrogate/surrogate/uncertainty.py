"""How far a prediction may be off: the ensemble's spread, calibrated on held-out cases.

The squared uncertainty of a scalar output is a sum of three terms: the members' variance in that
output, their mean variance in Cp, which is steadier, and a floor. The shape's roughness adds to it:
each count of its drag penalty adds the output's ``scale``.
"""

from __future__ import annotations

from omsurrogate.arrays import Named, Values
from omsurrogate.cfd.variables import COUNT, OUTPUTS
from omsurrogate.surrogate.network import Network, Shape

CAUTION = 1.0  # times the drag's uncertainty is added to it, in a search that no solver checks


def uncertainty(network: Network, members: Values, outputs: Named, shape: Shape) -> Named:
    """The half-width of the interval about each scalar that holds the truth 9 times in 10."""
    weights = network.weights["uncertainty"]
    variances = (variance_of(members) @ weights[:-1] + weights[-1]).T
    return {
        name: (
            variance * error_unit(name, outputs, network.drag_offset) ** 2
            + (OUTPUTS[name].scale * shape.penalty) ** 2
        )
        ** 0.5
        for name, variance in zip(network.columns.scalars, variances, strict=True)
    }


def error_unit(name: str, outputs: Named, drag_offset: float) -> Values:
    """What an output's error is in proportion to. A drag is learned as a logarithm."""
    return outputs[name] + drag_offset * COUNT if OUTPUTS[name].is_drag else 1.0


def variance_of(members: Values) -> Values:
    apart = members - members.sum(0) / len(members)
    return (apart * apart).sum(0)
