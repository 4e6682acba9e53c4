"""The design examples, each checked by separate `analyze` and `polar` runs. Twelve minutes.

python benchmarks/design_examples.py [transport] [wind_turbine] [inverse]
                                     [laminar_low_speed] [laminar_transonic]

Everything goes through the command line, and no check reuses a solve of the optimization. The
results stay in build/examples/. The script exits with 1 if an example misses its goal or its time.
The low-speed laminar one is run in XFOIL too, which must be on the PATH.
"""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import ROOT, record
from xfoil import xfoil

from omsurrogate import Airfoil, Flow
from omsurrogate.cfd.variables import COUNT

MOST_SECONDS = 180
Figures = dict[str, float]


def command(line: str, *more: object) -> dict:
    words = [sys.executable, "-m", "omsurrogate", *line.split(), *map(str, more), "--json"]
    return json.loads(subprocess.check_output(words))


def polar(section: str, options: str) -> dict:
    with TemporaryDirectory() as folder:
        return command(f"polar --solver builtin {options}", section, "--out", folder)


def cl_max(section: str, flow: str) -> float:
    """In quarter degrees, about the peak that the model predicts."""
    with TemporaryDirectory() as folder:
        predicted = command(f"polar {flow} --alpha 8:24:0.25", section, "--out", folder)
    peak = predicted["alpha"][predicted["cl"].index(predicted["cl_max"])]
    return polar(section, f"{flow} --alpha {peak - 1}:{peak + 1}:0.25")["cl_max"]


def transport(section: str) -> Figures:
    rise = polar(section, "--reynolds 2e7 --cl 0.7 --mach 0.72:0.79:0.01")
    sides = polar(section, "--reynolds 2e7 --mach 0.74 --cl 0.6,0.8")
    turn = command("analyze --solver builtin --reynolds 2e7 --mach 0.74 --cl 0.91", section)
    return {
        "mean_counts": np.mean(rise["cd"][:5:2] + sides["cd"]) / COUNT,
        "divergence_mach": rise["divergence_mach"],
        "separation": turn["separation"],
        "cl_max": cl_max(section, "--mach 0.2 --reynolds 1.2e7"),
    }


def wind_turbine(section: str) -> Figures:
    flow = "--mach 0.15 --reynolds 6e6"
    best = max(polar(section, f"{flow} --alpha 4:12:1")["lift_to_drag"])
    return {"lift_to_drag": best, "cl_max": cl_max(section, flow)}


def inverse(section: str) -> Figures:
    found = command("analyze --solver builtin --mach 0.6 --reynolds 6.5e6 --alpha 1.5", section)
    one, target = (Airfoil.load(name).section for name in (section, "rae2822"))
    return {
        "chords_from_rae2822": np.abs(one.ordinates - target.ordinates).max(),
        "cl": found["cl"],
    }


def laminar(section: str, mach: float, reynolds: float, cl: float) -> Figures:
    """Counts at the design point, a hair off it in each way, and tripped."""
    design = {"mach": mach, "reynolds": reynolds, "cl": cl, "transition": "free"}
    changes: dict[str, dict] = {
        "design": {},
        "beside_less_lift": {"cl": cl - 0.04},
        "beside_more_lift": {"cl": cl + 0.04},
        "beside_slower": {"mach": mach - 0.005},
        "beside_faster": {"mach": mach + 0.005},
        "beside_larger": {"reynolds": 1.1 * reynolds},
        "beside_noisier": {"ncrit": 8},
        "tripped": {"transition": 0.05},
    }
    found = {}
    for name, change in changes.items():
        options = " ".join(f"--{key} {value}" for key, value in (design | change).items())
        found[name] = command(f"analyze --solver builtin {options}", section)["cd"] / COUNT
    return found


def laminar_low_speed(section: str) -> Figures:
    theirs = xfoil(Airfoil.load(section), Flow(0.2, 0, 5e6, "free"), 0.4)
    return laminar(section, 0.2, 5e6, 0.4) | {"xfoil": theirs["cd"] / COUNT if theirs else np.nan}


def laminar_transonic(section: str) -> Figures:
    return laminar(section, 0.72, 1.2e7, 0.55)


EXAMPLES = {
    transport: ("transport.toml", "sc20712"),
    wind_turbine: ("wind_turbine.toml", "naca4424"),
    inverse: ("inverse/rae2822.toml", "naca0012"),
    laminar_low_speed: ("laminar_low_speed.toml", "naca2412"),
    laminar_transonic: ("laminar_transonic.toml", "rae2822"),
}


def meets_its_goal(before: Figures, after: Figures) -> bool:
    lower = {"mean_counts", "separation"} & set(after)
    higher = {"divergence_mach", "cl_max", "lift_to_drag"} & set(after)
    gains = {name: before[name] - after[name] for name in after}
    kept = [gain for name, gain in gains.items() if name.startswith(("beside", "xfoil"))]
    return (
        all(gain >= 2 / 3 * gains["design"] > 0 for gain in kept)
        and all(after[name] <= before[name] for name in lower)
        and all(after[name] >= before[name] for name in higher)
        and after.get("chords_from_rae2822", 0) <= 0.001
    )


def run(name: str) -> bool:
    check = next(check for check in EXAMPLES if check.__name__ == name)
    (case, baseline), out = EXAMPLES[check], Path(ROOT, "build", "examples", name)
    shutil.rmtree(out, ignore_errors=True)
    start = time.monotonic()
    result = command("optimize", ROOT / "examples" / case, "--out", out)
    seconds = time.monotonic() - start
    before, after = check(baseline), check(str(out / "optimized.dat"))
    cost = {key: result[key] for key in ("stopped", "flow_solves", "adjoint_solves")}
    record(f"example_{name}", {"seconds": seconds, **cost, "before": before, "after": after})
    return seconds < MOST_SECONDS and meets_its_goal(before, after)


if __name__ == "__main__":
    met = [run(name) for name in sys.argv[1:] or [check.__name__ for check in EXAMPLES]]
    sys.exit(not all(met))
