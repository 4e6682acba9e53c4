"""A model's speed, as ratios to NeuralFoil's xlarge model in the same run. One core.

pip install neuralfoil; OMP_NUM_THREADS=1 python benchmarks/speed.py [MODEL]
"""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

import neuralfoil
import numpy as np
from common import median_seconds, record

from omsurrogate import Airfoil, Flow, load_model

FLOW = Flow(0.7, 2.0, 6.5e6)
BATCH = np.linspace(0, 3, 20_000)
MILLION = """
import resource, sys, numpy, omsurrogate as oms
model = oms.load_model(sys.argv[1])
model.predict(oms.Airfoil.load("rae2822"), 0.7, numpy.linspace(0, 3, 10**6), 6.5e6)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def main(name: str = "default") -> None:
    model, airfoil = load_model(name), Airfoil.load("rae2822")
    coords = airfoil.coords

    def theirs(alpha: object) -> object:
        return neuralfoil.get_aero_from_coordinates(
            coords, alpha, FLOW.reynolds, model_size="xlarge"
        )

    def ours(alpha: object) -> object:
        return model.predict(Airfoil(coords), FLOW.mach, alpha, FLOW.reynolds)

    one = median_seconds(
        {
            "neuralfoil": lambda: theirs(FLOW.alpha),
            "values": lambda: ours(FLOW.alpha),
            "with_cp": lambda: ours(FLOW.alpha).cp,
            "same_airfoil": lambda: model.predict(airfoil, FLOW.mach, FLOW.alpha, FLOW.reynolds),
            "jacobian": lambda: model.derivatives(Airfoil(coords), FLOW),
        },
        repeats=100,
    )
    batch = median_seconds(
        {
            "neuralfoil": lambda: theirs(BATCH),
            "values": lambda: ours(BATCH),
            "with_cp": lambda: ours(BATCH).cp,
        },
        repeats=1,
    )
    peak = int(subprocess.check_output([sys.executable, "-c", MILLION, name])) * 1024
    results = {
        "milliseconds": {name: 1000 * seconds for name, seconds in one.items()},
        "cases_per_second": {name: len(BATCH) / seconds for name, seconds in batch.items()},
        "times_faster": {
            job: {k: times["neuralfoil"] / v for k, v in times.items() if k != "neuralfoil"}
            for job, times in {"one": one, "batch": batch}.items()
        },
        "gigabytes_for_a_million": peak / 1e9,
    }
    record(f"speed_{Path(name).stem}", results)


if __name__ == "__main__":
    main(*sys.argv[1:])
