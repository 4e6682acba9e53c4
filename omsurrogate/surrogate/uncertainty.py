"""How far a prediction may be off: the ensemble's spread, calibrated on held-out cases.

The squared uncertainty of a scalar output is a sum of three terms: the members' variance in that
output, a steadier measure, and a floor. The steadier one is the square of the error that the
network expects, if it learns that, and otherwise the members' variance in Cp. The shape's roughness
adds to the sum: each count of its drag penalty adds the output's ``scale``, and so does each of
its `waviness`. Separated flow is harder than those terms suggest, so a model that predicts
separation widens its intervals there.
"""

from __future__ import annotations

from omsurrogate.arrays import Named, Values, library_of
from omsurrogate.cfd.variables import COUNT, OUTPUTS
from omsurrogate.surrogate.network import Members, Network, Shape

CAUTION = 1.0  # times the drag's uncertainty is added to it, in a search that no solver checks
MOST_LOG_ERROR = 8.0
MAIN_MODES, WAVINESS = 28, 20.0  # counts for a square degree of slope in the other modes
SEPARATED = 0.05  # the separation at which half of the widening applies


def uncertainty(network: Network, members: Members, outputs: Named, shape: Shape) -> Named:
    """The half-width of the interval about each scalar that holds the truth 9 times in 10."""
    of_expected, of_variances, floor = network.uncertainty_weights
    variances = variance_of(members.outputs) @ of_variances + floor
    if members.log_error is not None:
        variances = variances + expected_square(members.log_error)[..., None] * of_expected
    if (gains := network.weights.get("widening")) is not None:
        variances = variances * (1 + how_separated(outputs)[..., None] * gains) ** 2
    counts = shape.penalty + waviness(network, shape)
    return {
        name: (
            variance * error_unit(name, outputs, network.drag_offset) ** 2
            + (OUTPUTS[name].scale * counts) ** 2
        )
        ** 0.5
        for name, variance in zip(network.columns.scalars, variances.T, strict=True)
    }


def waviness(network: Network, shape: Shape) -> Values:
    """The uncertainty in drag, in counts, that a shape's finest modes bring.

    An optimizer can find wavy shapes for which a network wrongly expects a small error. It cannot
    lower this term, which is not learned. The validation optima have about a third of this rate.
    """
    if not network.settings.learns_error or network.settings.cage:
        return 0.0
    slopes = (shape.modes / network.weights["mode_scale"])[..., :-MAIN_MODES]
    return WAVINESS * (slopes * slopes).sum(-1)


def how_separated(outputs: Named) -> Values:
    """From 0 in attached flow, or where that is not predicted, toward 1."""
    square = outputs.get("separation", 0 * outputs["cd"]) ** 2
    return square / (square + SEPARATED**2)


def error_unit(name: str, outputs: Named, drag_offset: float) -> Values:
    """What an output's error is in proportion to. A drag is learned as a logarithm."""
    return outputs[name] + drag_offset * COUNT if OUTPUTS[name].is_drag else 1.0


def expected_square(log_error: Values) -> Values:
    """Of the error, from the members' mean. It levels off, since far from any case that is wild."""
    xp = library_of(log_error)
    return xp.exp(
        2 * MOST_LOG_ERROR * xp.tanh(log_error.sum(0) / (MOST_LOG_ERROR * len(log_error)))
    )


def variance_of(members: Values) -> Values:
    apart = members - members.sum(0) / len(members)
    return (apart * apart).sum(0)
