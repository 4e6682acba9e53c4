"""Three-level grid study of the recipe, and its Clmax, beside published values. Under a minute.

    python benchmarks/grid_study.py [--reference FOLDER]

FOLDER holds the RAE2822 tunnel pressures, as rae2822/case1_cp.csv and case9_cp.csv with columns
x, cp and surface, and CFL3D's skin friction, as naca0012/n0012cf_cfl3d_sa.dat. All are on NASA's
Turbulence Modeling Resource.
"""

from __future__ import annotations

import argparse
import csv
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from common import coefficients, in_parallel, record

from omsurrogate import Airfoil, Builtin, Flow, load_model, trim
from omsurrogate.analysis.point import Condition
from omsurrogate.analysis.polar import sweep
from omsurrogate.cfd.flow import Solution
from omsurrogate.cfd.mesh import REFINEMENT
from omsurrogate.cfd.recipe import Physics
from omsurrogate.cfd.variables import COUNT, CP_X
from omsurrogate.geometry.naca import half_thickness
from omsurrogate.geometry.stations import cosine_stations, surface_order


def sharp_naca0012() -> Airfoil:
    """The section of both NACA references: extended to where its surfaces meet."""
    x = 1.008930411365 * cosine_stations(100)
    y = np.append(half_thickness(x[:-1], 0.12), 0)
    return Airfoil(np.column_stack([surface_order(x, 0, x), surface_order(y, 0, -y)]))


@dataclass(frozen=True)
class Study:
    airfoil: Airfoil
    flow: Flow
    physics: Physics = "rans"
    published: dict[str, float | str] | None = None
    pressures: str | None = None
    friction_zone: int | None = None


RAE, NACA = Airfoil.load("rae2822"), sharp_naca0012()
TUNNEL = "Cook, McDonald and Firmin, AGARD AR-138"
CFL3D = "CFL3D, NASA Turbulence Modeling Resource"
FLO82 = "FLO82, Vassberg and Jameson, J. Aircraft 47(4)"
STUDIES = {
    "RAE2822 Case 9": Study(
        RAE,
        Flow(0.73, 2.79, 6.5e6),
        published={"cn": 0.803, "counts": 168, "cm": -0.099, "source": TUNNEL},
        pressures="rae2822/case9_cp.csv",
    ),
    "RAE2822 Case 1": Study(
        RAE,
        Flow(0.676, 1.93, 5.7e6),
        published={"cn": 0.566, "counts": 85, "cm": -0.082, "source": TUNNEL},
        pressures="rae2822/case1_cp.csv",
    ),
    "NACA 0012 M 0.15 alpha 0": Study(
        NACA,
        Flow(0.15, 0, 6e6),
        published={"cl": 0, "counts": 81.9, "source": CFL3D},
        friction_zone=1,
    ),
    "NACA 0012 M 0.15 alpha 10": Study(
        NACA,
        Flow(0.15, 10, 6e6),
        published={"cl": 1.0909, "counts": 123.1, "source": CFL3D},
        friction_zone=2,
    ),
    "NACA 0012 M 0.15 alpha 15": Study(
        NACA,
        Flow(0.15, 15, 6e6),
        published={"cl": 1.5461, "counts": 212.4, "source": CFL3D},
        friction_zone=3,
    ),
    "NACA 0012 M 0.8 alpha 0.5": Study(NACA, Flow(0.8, 0.5, 9e6)),
    "SC(2)-0712 blunt M 0.73": Study(Airfoil.load("sc20712"), Flow(0.73, -0.5, 2e7)),
    "NACA 0012 Euler M 0.5": Study(
        NACA, Flow(0.5, 1.25, 1e7), "euler", {"cl": 0.18035, "counts": 0, "source": FLO82}
    ),
    "NACA 0012 Euler M 0.8": Study(
        NACA, Flow(0.8, 1.25, 1e7), "euler", {"cl": 0.35621, "counts": 226.8, "source": FLO82}
    ),
}


def run(study: Study, reference: Path | None) -> dict[str, object]:
    solved = {
        level: Builtin(study.physics, level).solve(study.airfoil, study.flow)
        for level in REFINEMENT
    }
    levels = {level: coefficients(solution) for level, solution in solved.items()}
    # Richardson extrapolation from the two finer meshes, at the scheme's second order.
    factor = 1 / (REFINEMENT["fine"] ** 2 - 1)
    limit = {
        key: levels["fine"][key] + factor * (levels["fine"][key] - levels["standard"][key])
        for key in ("cl", "cn", "counts", "cm")
    }
    standard = solved["standard"]
    nudge = (limit["cl"] - standard.cl) / 0.18
    guess = replace(study.flow, alpha=study.flow.alpha + nudge)
    level = trim(Builtin(study.physics), study.airfoil, guess, limit["cl"])
    result = levels | {
        "extrapolated": limit,
        "standard_error_at_equal_lift_counts": level.cd / COUNT - limit["counts"],
        "estimated_error_counts": Builtin(study.physics).drag_error(standard) / COUNT,
        "published": study.published,
    }
    if reference and study.pressures:
        result["standard_cp_rms"] = pressure_error(standard, reference / study.pressures)
    if reference and study.friction_zone:
        path = reference / "naca0012" / "n0012cf_cfl3d_sa.dat"
        result["standard_cf_percent"] = friction_error(standard, path, study.friction_zone)
    return result


def friction_error(solution: Solution, path: Path, zone: int) -> float:
    """Over the upper surface: the root mean square, in percent of that of CFL3D's Cf itself."""
    x, cf = np.loadtxt(path.read_text().split("zone")[zone].splitlines()[1:]).T
    upper = slice(len(CP_X) // 2, None, -1)
    inside = (CP_X[upper] > 0.01) & (CP_X[upper] < 0.99)
    theirs = np.interp(CP_X[upper], x, np.abs(cf))[inside]
    error = np.abs(solution.cf[upper][inside]) - theirs
    return float(100 * np.linalg.norm(error) / np.linalg.norm(theirs))


def stall() -> dict[str, object]:
    """Of the tunnel's model, which has the usual blunt edge."""
    conditions = [Condition(0.15, 6e6, alpha=alpha) for alpha in np.arange(14, 19.1, 0.5)]
    polar = sweep(load_model(), Builtin(), Airfoil.load("naca0012"), "alpha", conditions)
    alpha = polar.column("alpha")[np.nanargmax(polar.column("cl"))]
    published = {"cl_max": 1.612, "alpha": 17.1, "source": "Ladson, NASA TM 4074, 80 grit"}
    return {"cl_max": polar.cl_max(), "alpha": alpha, "published": published}


def pressure_error(solution: Solution, path: Path) -> float:
    """Root mean square over the tunnel's pressure taps."""
    nose = len(CP_X) // 2
    sides = {"upper": slice(nose, None, -1), "lower": slice(nose, None)}
    with path.open() as file:
        errors = [
            np.interp(float(tap["x"]), CP_X[side], solution.cp[side]) - float(tap["cp"])
            for tap in csv.DictReader(file)
            for side in [sides[tap["surface"]]]
        ]
    return float(np.sqrt(np.mean(np.square(errors))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", type=Path)
    folder = parser.parse_args().reference
    results = in_parallel(lambda study: run(study, folder), STUDIES.values())
    record("grid_study", dict(zip(STUDIES, results, strict=True)) | {"NACA 0012 stall": stall()})
