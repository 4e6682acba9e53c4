"""Real SU2 solves, on the coarse mesh."""

from dataclasses import replace

import numpy as np
import pytest
from test_geometry import moved

from omsurrogate import SU2, Airfoil, Flow, SolveError, trim
from omsurrogate.cfd.su2 import recipe
from omsurrogate.cfd.variables import CP_X
from omsurrogate.geometry.ffd import FFD

EULER, RANS = SU2("euler", "coarse"), SU2("rans", "coarse")


def test_euler_is_near_the_published_naca0012():
    # Vassberg and Jameson's grid-converged values: Cl 0.356 and 227 counts.
    solution = EULER.solve(Airfoil.load("naca0012"), Flow(0.8, 1.25, 1e7))
    assert solution.cl == pytest.approx(0.356, abs=0.03)
    assert solution.cd == pytest.approx(0.0227, abs=0.002)


def test_rans_is_near_the_tunnel_and_its_pressures_add_up(rae):
    # RAE2822 Case 9, from AGARD AR-138: Cn 0.803, 168 counts, Cm -0.099.
    solution = RANS.solve(rae, Flow(0.73, 2.79, 6.5e6))
    assert solution.cl == pytest.approx(0.803, abs=0.02)
    assert solution.cd == pytest.approx(0.0168, abs=0.001)
    assert solution.cm == pytest.approx(-0.099, abs=0.015)
    assert solution.separation < 0.05
    x, cp = (CP_X[1:] + CP_X[:-1]) / 2, (solution.cp[1:] + solution.cp[:-1]) / 2
    assert cp @ np.diff(CP_X) == pytest.approx(solution.cl, abs=0.005)
    assert (cp * (0.25 - x)) @ np.diff(CP_X) == pytest.approx(solution.cm, abs=0.003)

    again = RANS.solve(rae, solution.flow, solution)
    assert again.iterations < solution.iterations / 3
    assert again.cd == pytest.approx(solution.cd, abs=1e-5)


def test_scale_pitch_and_position_do_not_change_the_flow(rae):
    plain = EULER.solve(rae, Flow(0.7, 2, 1e7))
    other = EULER.solve(Airfoil(moved(rae.coords, 300, 1.5, 2)), Flow(0.7, 0.5, 1e7))
    assert (other.cl, other.cd, other.cm) == pytest.approx((plain.cl, plain.cd, plain.cm), abs=2e-5)


def test_trim_reaches_the_lift_that_a_cold_solve_confirms(rae):
    solution = trim(EULER, rae, Flow(0.6, 0, 1e7), cl=0.6)
    assert solution.cl == pytest.approx(0.6, abs=1e-4)
    assert EULER.solve(rae, solution.flow).cl == pytest.approx(0.6, abs=3e-4)


def test_adjoints_match_central_differences_on_a_blunt_section(monkeypatch):
    monkeypatch.setitem(recipe.SETTLING_STEP, "rans", 2e-7)
    airfoil, flow = Airfoil.load("naca2412"), Flow(0.6, 2, 6e6)
    bump = (
        FFD.around(airfoil.coords).deform(np.eye(14)[9] - np.eye(14)[5] + np.eye(14)[13])
        - airfoil.coords
    )
    base = RANS.solve(airfoil, flow)
    gradients = {of: RANS.gradient(base, of) for of in ("cl", "cd", "cm")}
    for wrt, step in (("coords", 1e-3), ("mach", 5e-3), ("alpha", 0.1), ("reynolds", 4e5)):
        ahead, behind = (
            RANS.solve(Airfoil(airfoil.coords + h * bump), flow, base)
            if wrt == "coords"
            else RANS.solve(airfoil, replace(flow, **{wrt: getattr(flow, wrt) + h}), base)
            for h in (step, -step)
        )
        for of, gradient in gradients.items():
            slope = np.sum(getattr(gradient, wrt) * (bump if wrt == "coords" else 1))
            change = getattr(ahead, of) - getattr(behind, of)
            # Subsonic drag hardly moves with Mach, so there the adjoint's own scatter shows.
            floor = {"cl": 5e-5, "cd": 3e-6, "cm": 1e-5}[of]
            assert 2 * step * slope == pytest.approx(change, rel=0.02, abs=floor), (of, wrt)


def test_one_adjoint_gives_the_gradient_of_a_weighted_sum(rae):
    solution, weights = EULER.solve(rae, Flow(0.73, 1.5, 1e7)), (-0.03, 1.0, 0.2)
    basis, whole = FFD.around(rae.coords).basis, EULER.gradient(solution, weights)
    parts = [EULER.gradient(solution, of) for of in ("cl", "cd", "cm")]
    expected = np.dot(weights, [part.coords[:, 1] @ basis for part in parts])
    assert whole.coords[:, 1] @ basis == pytest.approx(expected, abs=0.01 * np.abs(expected).max())
    for wrt in ("mach", "alpha"):
        summed = np.dot(weights, [getattr(part, wrt) for part in parts])
        assert getattr(whole, wrt) == pytest.approx(summed, rel=0.03)


def test_an_unconverged_solve_is_a_failure_with_its_log(rae, monkeypatch):
    attempts = recipe.flow_attempts
    monkeypatch.setattr(
        recipe, "flow_attempts", lambda *a, **k: [s | {"ITER": 20} for s in attempts(*a, **k)]
    )
    with pytest.raises(SolveError, match="no convergence in 40 steps") as caught:
        EULER.solve(rae, Flow(0.73, 2, 1e7))
    assert caught.value.reason == "stalled"
    assert "rms[Rho]" in caught.value.log
    assert caught.value.cpu_seconds > 0


def test_an_unconverged_adjoint_is_a_failure(rae, monkeypatch):
    attempts = recipe.adjoint_iterations
    monkeypatch.setattr(recipe, "adjoint_iterations", lambda: [s | {"ITER": 5} for s in attempts()])
    with pytest.raises(SolveError, match="not converged"):
        EULER.gradient(EULER.solve(rae, Flow(0.5, 2, 1e7)), "cl")
