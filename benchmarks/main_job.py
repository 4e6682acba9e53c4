"""ADODG Case 2 from the command line, verified by each solver in turn. About four minutes.

    python benchmarks/main_job.py

Times are on the clock, with start-up and the report. The first run has no compiled kernels. It
exits with 1 if a later one misses a target.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from common import record

from omsurrogate.benchmark.problems import PROBLEMS
from omsurrogate.cfd.variables import COUNT

PROBLEM = PROBLEMS["adodg2"]
FASTER, COUNTS_APART = 6.0, 1.0


def run(folder: Path, *options: str) -> dict[str, float]:
    command = [sys.executable, "-m", "omsurrogate", "optimize", PROBLEM, "--json", *options]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}
    with TemporaryDirectory(dir=folder) as out:
        start = time.monotonic()
        result = json.loads(subprocess.check_output([*command, "--out", out], env=environment))
        seconds = time.monotonic() - start
    cost = {name: result[name] for name in ("flow_solves", "adjoint_solves", "cpu_seconds")}
    return {"seconds": seconds, "counts": result["optimum"]["cd"] / COUNT, **cost}


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        first, before = run(Path(name)), run(Path(name))
        su2 = run(Path(name), "--verify", "su2")
        later = [before, run(Path(name)), run(Path(name))]
    ours = before | {"seconds": median(one["seconds"] for one in later)}
    faster = su2["seconds"] / ours["seconds"]
    record("main_job", {"first_run": first, "builtin": ours, "su2": su2, "times_as_fast": faster})
    sys.exit(faster < FASTER or abs(ours["counts"] - su2["counts"]) > COUNTS_APART)
