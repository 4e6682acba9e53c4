import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from omsurrogate.optimization.rule import decide
from omsurrogate.optimization.tuning import STEPS


@pytest.mark.parametrize(
    ("ratio", "length", "radius", "accepted", "usable", "next_radius"),
    [
        (-math.inf, 1.0, 1.0, False, False, 0.4),  # the solve failed
        (math.nan, 1.0, 1.0, False, False, 0.4),
        (-1.01, 1.0, 1.0, False, False, 0.4),  # a jump to a second solution
        (-1.0, 1.0, 1.0, False, True, 0.4),
        (0.019, 0.5, 1.0, False, True, 0.2),  # it shrinks from the step, not from the old radius
        (0.02, 0.5, 1.0, True, True, 0.2),
        (0.249, 1.0, 1.0, True, True, 0.4),
        (0.25, 0.1, 1.0, True, True, 1.0),
        (0.7, 1.0, 1.0, True, True, 1.0),
        (0.701, 1.0, 1.0, True, True, 1.6),
        (0.9, 0.1, 1.0, True, True, 1.0),  # a short step says nothing for a wider region
        (5.0, 3.0, 3.0, True, True, 4.0),
        (1.0, 2.0, 8.0, True, True, 4.0),  # after a leap
    ],
)
def test_the_table(ratio, length, radius, accepted, usable, next_radius):
    assert decide(ratio, length, radius) == (accepted, usable, pytest.approx(next_radius))


@given(st.floats(), st.floats(0.01, 1), st.floats(0.01, 4))
def test_a_rejected_step_cannot_be_proposed_again(ratio, share, radius):
    decision = decide(ratio, share * radius, radius)
    assert decision.accepted or decision.radius < share * radius
    assert decision.usable or not decision.accepted


def test_other_thresholds_can_be_given():
    assert not decide(0.1, 1, 1, STEPS._replace(accept=0.2)).accepted
