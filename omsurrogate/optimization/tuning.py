"""Every number that `VerifiedDriver`'s method is tuned by, with what it does.

Lengths are in degrees of `position`. The values were chosen on adodg2, naca0012, multipoint and
subsonic of `omsurrogate benchmark`. Its other problems are the test, so tune on none of them.
"""

from typing import NamedTuple

from omsurrogate.cfd.variables import OUTPUTS, Output


class Steps(NamedTuple):
    """How the trust region follows a step's *ratio*: the verified gain over the predicted one."""

    accept: float = 0.02
    """A step with at least this ratio moves the centre."""
    poor: float = 0.25
    """Below this ratio the region shrinks, to ``shrink`` times the step."""
    good: float = 0.7
    """Above this ratio the region grows, to ``grow`` times the step."""
    cliff: float = -1.0
    """Below this ratio the flow has jumped to a second solution, which no smooth fit can span."""
    at_wall: float = 0.8
    """In place of ``shrink``, after a rejected step that gave a wall."""
    shrink: float = 0.4
    grow: float = 1.6
    first_radius: float = 1.0
    least_radius: float = 5e-3
    greatest_radius: float = 4.0
    precision: float = 2e-5
    """SLSQP's tolerance. Its objective and constraints change by about 1 over the radius."""


class Phases(NamedTuple):
    """When each of the search's phases ends."""

    leap_radius: float = 8.0
    """Wide enough to hold the model's own optimum."""
    jump: float = 0.05
    """A leap that falls short by this share of the drag may have passed a jump in the flow."""
    second_leap: float = 0.75
    """The length of the leap that is then tried, as a share of the first."""
    slight_gain: float = 4.0
    """After a step that promised fewer tolerances than this, the earlier slopes can end the run."""
    most_failures: int = 4
    """Failed checks in a row."""
    spare_checks: int = 2
    """Of the budget, kept for restoring the constraints."""
    most_restorations: int = 8
    first_retreat: float = 0.03
    """How far restoration steps back from a jump. Each further one goes four times as far."""


class Merit(NamedTuple):
    """How the objective and the constraints are weighed against each other."""

    feasible_distance: float = 1e-3
    """An equality holds if a step this long would meet it. That is about 3e-4 in transonic Cl."""
    range_cost: float = 0.3
    """The length charged for crossing a variable's whole range, so that no move is free."""
    multiplier_factor: float = 1.5
    """A constraint's penalty is this times its Lagrange multiplier."""
    least_penalty: float = 0.3
    """In the scaled problem, where a step of length 1 changes each response by about 1."""
    shortfall_penalty: float = 30.0
    """What the subproblem charges for scaled violation that its step leaves in place."""


class Sizes(NamedTuple):
    """Of one output: the scatter of solves, the network's usual error, and its own range."""

    noise: float
    error: float
    range: float


class Fit(NamedTuple):
    """What a `Correction` expects of the network's error."""

    lift: Sizes = Sizes(1e-4, 0.008, 0.2)
    """An output that is not named here has these too, in proportion to its ``scale``."""
    drag: Sizes = Sizes(4e-4, 0.03, 0.2)
    """As shares of the drag."""
    moment: Sizes = Sizes(3e-5, 0.002, 0.03)
    slope_noise: float = 0.01
    """Of a gradient's norm, since shocks catch slightly on the cells that they cross."""
    anchor_weight: float = 100.0
    """The solve at the centre is taken to have this much less noise."""
    small_drag: float = 0.005
    """Above this, a drag is corrected by a factor and not by a sum."""
    least_margin: float = -0.5
    """Farther outside its domain than this, the network is left out."""
    memory: int = 12
    """The number of nearest solves that each node's fit uses."""

    def sizes(self, output: Output) -> Sizes:
        if output.is_drag or output.name == "cm":
            return self.drag if output.is_drag else self.moment
        return Sizes(*(size * (output.scale / OUTPUTS["cl"].scale) for size in self.lift))


STEPS, PHASES, MERIT, FIT = Steps(), Phases(), Merit(), Fit()
