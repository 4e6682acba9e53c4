"""How far a prediction may be off: the ensemble's spread, calibrated on held-out cases.

The squared uncertainty of a force is a sum of three terms: the members' variance in that force,
their mean variance in Cp, which is steadier, and a floor. Detail that the network cannot see adds
to the result.
"""

from __future__ import annotations

from omsurrogate.cfd.variables import COUNT
from omsurrogate.surrogate.layers import Values, side_by_side
from omsurrogate.surrogate.network import Network, Shape

CAUTION = 1.0  # times the drag's uncertainty is added to it, in a search that no solver checks
DETAIL_DOUBT = (1e-3, COUNT, 2e-4)  # of Cl, Cd and Cm, per count of the detail's price


def uncertainty(network: Network, members: Values, outputs: Values, shape: Shape) -> Values:
    """The half-width of the interval about Cl, Cd and Cm that holds the truth 9 times in 10."""
    weights = network.weights["doubt"]
    cl, cd, cm = (variance_of(members) @ weights[:-1] + weights[-1]).T
    # Drag is learned as a logarithm, so its uncertainty is in proportion to it.
    cd = cd * (outputs.T[1] + network.drag_offset * COUNT) ** 2
    pairs = zip((cl, cd, cm), DETAIL_DOUBT, strict=True)
    return side_by_side(*[(own + (rate * shape.price) ** 2) ** 0.5 for own, rate in pairs])


def variance_of(members: Values) -> Values:
    apart = members - members.sum(0) / len(members)
    return (apart * apart).sum(0)
