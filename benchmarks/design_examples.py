"""The three design examples, each checked by separate `analyze` and `polar` runs. Seven minutes.

python benchmarks/design_examples.py [transport] [wind_turbine] [inverse]

Everything goes through the command line, and no check reuses a solve of the optimization. The
results stay in build/examples/. The script exits with 1 if an example misses its goal or its time.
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

from omsurrogate import Airfoil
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


EXAMPLES = {
    transport: ("transport.toml", "sc20712"),
    wind_turbine: ("wind_turbine.toml", "naca4424"),
    inverse: ("inverse/rae2822.toml", "naca0012"),
}


def meets_its_goal(before: Figures, after: Figures) -> bool:
    lower = {"mean_counts", "separation"} & set(after)
    higher = {"divergence_mach", "cl_max", "lift_to_drag"} & set(after)
    return (
        all(after[name] <= before[name] for name in lower)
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
