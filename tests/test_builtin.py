"""The built-in solver's answers: beside real SU2, central differences and published values."""

import re
from dataclasses import replace

import numpy as np
import pytest
from grid_study import NACA
from test_geometry import moved

from omsurrogate import SU2, Airfoil, Builtin, Flow, SolveError, trim
from omsurrogate.cfd.builtin import levels, solver
from omsurrogate.cfd.variables import COUNT, CP_X
from omsurrogate.errors import InputError
from omsurrogate.geometry.ffd import FFD

EULER, RANS = Builtin("euler", "coarse"), Builtin("rans", "coarse")
CASE_9 = Flow(0.73, 2.79, 6.5e6)
CASES = {
    "sharp, with a shock": ("rans", "rae2822", CASE_9),
    "blunt and slow": ("rans", "naca2412", Flow(0.2, 8, 3e6)),
    "inviscid": ("euler", "naca0012", Flow(0.8, 1.25, 1e7)),
}


@pytest.mark.parametrize(("physics", "name", "flow"), CASES.values(), ids=CASES)
def test_it_gives_the_flow_of_su2(physics, name, flow):
    airfoil, su2 = Airfoil.load(name), SU2(physics, "coarse")
    ours, theirs = Builtin(physics, "coarse").solve(airfoil, flow), su2.solve(airfoil, flow)
    close = {"rans": 0.03, "euler": 0.15}[physics] * COUNT  # as far as SU2 converges
    for output in ("cd", "cd_friction", "cd_pressure"):
        assert getattr(ours, output) == pytest.approx(getattr(theirs, output), abs=close)
    assert (ours.cl, ours.cm) == pytest.approx((theirs.cl, theirs.cm), abs=2e-4)
    assert ours.separation == pytest.approx(theirs.separation, abs=1e-3)
    assert ours.cp == pytest.approx(theirs.cp, abs=5e-3)
    assert ours.cf == pytest.approx(theirs.cf, abs=2e-5)
    assert theirs.program.startswith("SU2 8.")

    resumed = su2.solve(airfoil, flow, ours)
    assert resumed.iterations < theirs.iterations / 2
    assert resumed.cd == pytest.approx(ours.cd, abs=0.005 * COUNT)


@pytest.mark.parametrize(("physics", "name", "flow"), CASES.values(), ids=CASES)
def test_adjoints_match_central_differences(physics, name, flow, monkeypatch):
    monkeypatch.setattr(levels, "FINAL", levels.FINAL._replace(norm=1e-12, cl=1e-11, cd=1e-12))
    ours, plain = Builtin(physics, "coarse"), Airfoil.load(name).coords
    airfoil, flow = Airfoil(moved(plain, 3, 1.5, 2)), replace(flow, alpha=flow.alpha - 1.5)
    cage = FFD.around(airfoil.coords)
    bump = cage.deform(np.random.default_rng(0).normal(size=cage.size)) - airfoil.coords
    base = ours.solve(airfoil, flow)
    outputs = ("cl", "cd", "cm", "cd_friction", "cd_pressure", "separation")
    gradients = {of: ours.gradient(base, of) for of in outputs}
    # The scheme has switches, so a longer step would measure a mean slope across their kinks.
    for wrt, step in (("coords", 3e-8), ("mach", 3e-7), ("alpha", 1e-5), ("reynolds", 20)):
        ahead, behind = (
            ours.solve(Airfoil(airfoil.coords + h * bump), flow)
            if wrt == "coords"
            else ours.solve(airfoil, replace(flow, **{wrt: getattr(flow, wrt) + h}))
            for h in (step, -step)
        )
        for of, gradient in gradients.items():
            slope = np.sum(getattr(gradient, wrt) * (bump if wrt == "coords" else 1))
            change = getattr(ahead, of) - getattr(behind, of)
            assert 2 * step * slope == pytest.approx(change, rel=1e-3, abs=1e-12), (of, wrt)


def test_outputs_share_one_linearization_and_sums_are_linear(rae, monkeypatch):
    made, adjoint = [], solver.Adjoint
    monkeypatch.setattr(solver, "Adjoint", lambda *given: made.append(1) or adjoint(*given))
    solution, weights = EULER.solve(rae, CASE_9), (-0.03, 1.0, 0.2)
    parts = [EULER.gradient(solution, of).mach for of in ("cl", "cd", "cm")]
    assert EULER.gradient(solution, weights).mach == pytest.approx(np.dot(weights, parts), 1e-4)
    assert len(made) == 1
    with pytest.raises(InputError, match="129 weights"):
        EULER.gradient(solution, "cp")
    with pytest.raises(InputError, match="cd_friction"):
        EULER.gradient(solution, "cf")
    with pytest.raises(InputError, match="not on the mesh"):
        RANS.gradient(solution, "cd")


def test_naca0012_is_near_cfl3d():
    # At 10 degrees, on NASA's Turbulence Modeling Resource: Cl 1.0909, 123.1 counts, Cf as below.
    solution = Builtin().solve(NACA, Flow(0.15, 10, 6e6))
    assert solution.cl == pytest.approx(1.0909, abs=0.005)
    assert solution.cd == pytest.approx(123.1 * COUNT, abs=2 * COUNT)
    upper = slice(len(CP_X) // 2, None, -1)
    friction = np.interp([0.1, 0.5], CP_X[upper], solution.cf[upper])
    assert friction == pytest.approx([0.007, 0.0028], rel=0.03)
    assert solution.separation < 1e-3  # though the stagnation point is well aft of the nose


def test_naca0012_stalls_where_the_tunnel_does():
    # Ladson, NASA TM 4074: Clmax 1.61 at 17.1 degrees.
    airfoil = Airfoil.load("naca0012")
    lifts = [Builtin().solve(airfoil, Flow(0.15, alpha, 6e6)).cl for alpha in (16.0, 17.0, 18.0)]
    assert max(lifts) == lifts[1] == pytest.approx(1.61, abs=0.05)


def test_the_mesh_error_is_that_of_the_grid_study(rae):
    # At equal lift, the standard mesh has 8.8 counts more than the limit of finer ones.
    error = Builtin().drag_error(Builtin().solve(rae, CASE_9))
    assert error == pytest.approx(8.8 * COUNT, rel=0.25)


def test_scale_pitch_and_position_do_not_change_the_flow(rae):
    plain = RANS.solve(rae, CASE_9)
    other = RANS.solve(Airfoil(moved(rae.coords, 300, 1.5, 2)), replace(CASE_9, alpha=1.29))
    assert (other.cl, other.cd, other.cm) == pytest.approx((plain.cl, plain.cd, plain.cm), abs=1e-5)


@pytest.mark.parametrize(("mach", "cl"), [(0.73, 0.5), (0.15, 1.5), (0.3, -0.6)])
def test_a_target_lift_is_what_a_cold_solve_gives_at_its_alpha(mach, cl):
    airfoil = Airfoil(moved(Airfoil.load("naca2412").coords, 1, 2, 0))
    solution = trim(RANS, airfoil, Flow(mach, 0, 6e6), cl)
    cold = RANS.solve(airfoil, solution.flow)
    assert solution.cl == pytest.approx(cl, abs=1e-4)
    assert (cold.cl, cold.cd) == pytest.approx((solution.cl, solution.cd), abs=1e-5)


def test_a_lift_past_stall_is_named_with_the_greatest_found():
    airfoil, flow = Airfoil.load("naca0012"), Flow(0.15, 0, 6e6)
    with pytest.raises(SolveError, match="past Clmax") as caught:
        trim(RANS, airfoil, flow, cl=1.9)
    assert caught.value.reason == "lift"
    greatest, alpha = map(
        float, re.search(r"was (.+), at alpha (.+)\. A", str(caught.value)).groups()
    )
    below, peak, above = (
        RANS.solve(airfoil, replace(flow, alpha=alpha + d)).cl for d in (-1, 0, 1)
    )
    assert max(below, above) < peak == pytest.approx(greatest, abs=1e-3)
    assert trim(RANS, airfoil, flow, cl=greatest - 0.002).flow.alpha < alpha


def test_a_start_saves_work_and_never_changes_the_answer(rae):
    flow = Flow(0.4, 2, 6e6)
    cold, near = RANS.solve(rae, flow), RANS.solve(rae, replace(flow, alpha=1.5))
    warm = RANS.solve(rae, flow, near)
    assert warm.iterations < cold.iterations / 2
    assert (warm.cl, warm.cd) == pytest.approx((cold.cl, cold.cd), abs=2e-6)

    stalled = RANS.solve(rae, replace(flow, alpha=3.9))
    unusable = [replace(stalled, separation=0.9), EULER.solve(rae, flow), RANS.solve(rae, CASE_9)]
    assert [RANS.solve(rae, flow, start).cd for start in unusable] == [cold.cd] * 3
    # With a shock there can be two solutions, so no start may choose between them.
    shocked = RANS.solve(rae, replace(CASE_9, alpha=2.7))
    assert RANS.solve(rae, CASE_9, shocked).cd == unusable[-1].cd


def test_an_unconverged_flow_is_a_failure_with_its_log(rae, monkeypatch):
    unreachable = levels.FINAL._replace(norm=0, most_steps=3)
    monkeypatch.setattr(levels, "FINAL", unreachable)
    with pytest.raises(SolveError, match="not converged") as caught:
        EULER.solve(rae, Flow(0.71, 0.5, 1e7))
    assert "stalled" not in str(caught.value)
    assert "residual" in caught.value.log
    assert caught.value.cpu_seconds > 0


def test_an_unconverged_adjoint_is_a_failure(rae, monkeypatch):
    monkeypatch.setattr("omsurrogate.cfd.builtin.adjoint.ROUNDS", [(float, np.inf, 2)] * 2)
    with pytest.raises(SolveError, match="not converged"):
        EULER.gradient(EULER.solve(rae, CASE_9), "cl")
