"""Every number that `VerifiedDriver`'s method is tuned by, with what it does.

Lengths are in degrees of `position`. The values were chosen on the problems of benchmarks/suite.py,
which is the test of any change to them.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Steps:
    """How the trust region follows a step's *ratio*: the verified gain over the predicted one."""

    accept: float = 0.02
    """A step with at least this ratio moves the centre."""
    poor: float = 0.25
    """Below this ratio the region shrinks, to ``shrink`` times the step."""
    good: float = 0.7
    """Above this ratio the region grows, to ``grow`` times the step."""
    cliff: float = -1.0
    """Below this ratio the flow has jumped to a second solution, which no smooth fit can span."""
    shrink: float = 0.4
    grow: float = 1.6
    first_radius: float = 1.0
    least_radius: float = 5e-3
    greatest_radius: float = 4.0


@dataclass(frozen=True)
class Phases:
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
    most_restorations: int = 6
    first_retreat: float = 0.03
    """How far restoration steps back from a jump. Each further one goes four times as far."""


@dataclass(frozen=True)
class Merit:
    """How the objective and the constraints are weighed against each other."""

    feasible_distance: float = 1e-3
    """An equality holds if a step this long would meet it. That is about 2e-4 in transonic Cl."""
    range_cost: float = 0.3
    """The length charged for crossing a variable's whole range, so that no move is free."""
    multiplier_factor: float = 1.5
    """A constraint's penalty is this times its Lagrange multiplier."""
    least_penalty: float = 0.3
    """In the scaled problem, where a step of length 1 changes each response by about 1."""
    shortfall_penalty: float = 30.0
    """What the subproblem charges for scaled violation that its step leaves in place."""


@dataclass(frozen=True)
class Fit:
    """What a `Correction` expects of the network's error.

    Each pair gives a size for most outputs, in their own ``scale``, and then one for a drag, as a
    share of that drag.
    """

    noise: tuple[float, float] = (0.1, 4e-4)
    """The scatter of converged solves."""
    usual_error: tuple[float, float] = (8.0, 0.03)
    """The network's error in its domain."""
    usual_range: tuple[float, float] = (200.0, 0.2)
    """How much an output itself varies, for where the network is left out."""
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


STEPS, PHASES, MERIT, FIT = Steps(), Phases(), Merit(), Fit()
