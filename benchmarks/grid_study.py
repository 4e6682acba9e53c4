"""Three-level grid study of the SU2 recipe, beside published values. About 15 CPU minutes.

    python benchmarks/grid_study.py [--reference FOLDER]

FOLDER holds the RAE2822 tunnel pressures, as rae2822/case1_cp.csv and case9_cp.csv with columns
x, cp and surface. They are on NASA's Turbulence Modeling Resource.
"""

from __future__ import annotations

import argparse
import csv
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from common import coefficients, in_parallel, record

from omsurrogate import SU2, Airfoil, Flow, trim
from omsurrogate.cfd.flow import COUNT, CP_X, Physics, Solution
from omsurrogate.cfd.mesh import REFINEMENT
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
        NACA, Flow(0.15, 0, 6e6), published={"cl": 0, "counts": 81.9, "source": CFL3D}
    ),
    "NACA 0012 M 0.15 alpha 10": Study(
        NACA, Flow(0.15, 10, 6e6), published={"cl": 1.0909, "counts": 123.1, "source": CFL3D}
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
        level: SU2(study.physics, level).solve(study.airfoil, study.flow) for level in REFINEMENT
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
    level = trim(SU2(study.physics), study.airfoil, guess, limit["cl"])
    result = levels | {
        "extrapolated": limit,
        "standard_error_at_equal_lift_counts": level.cd / COUNT - limit["counts"],
        "published": study.published,
    }
    if reference and study.pressures:
        result["standard_cp_rms"] = pressure_error(standard, reference / study.pressures)
    return result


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
    record("grid_study", dict(zip(STUDIES, results, strict=True)))
