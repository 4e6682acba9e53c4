"""What the benchmarks share."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np

from omsurrogate.cfd.flow import Solution
from omsurrogate.cfd.parallel import available_cores
from omsurrogate.cfd.recipe import RECIPE_VERSION
from omsurrogate.cfd.variables import COUNT

ROOT = Path(__file__).parents[1]
DATA, RESULTS = ROOT / "data", ROOT / "benchmarks" / "results"

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_parallel(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(available_cores()) as pool:
        return list(pool.map(function, items))


def median_seconds(calls: dict[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """The calls take turns in five rounds, so that a busy spell slows all of them alike."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(5):
        for name, call in calls.items():
            for _ in range(repeats):
                start = time.perf_counter()
                call()
                times[name].append(time.perf_counter() - start)
    return {name: float(np.median(found)) for name, found in times.items()}


def kept(name: str, solve: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Solver results that do not depend on the model. They are solved once, and kept in build/."""
    path = ROOT / "build" / f"{name}-v{RECIPE_VERSION}.npz"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        np.savez(path, **solve())
    return dict(np.load(path))


def coefficients(solution: Solution) -> dict[str, float]:
    alpha = math.radians(solution.flow.alpha)
    return {
        "cl": solution.cl,
        "cn": solution.cl * math.cos(alpha) + solution.cd * math.sin(alpha),
        "counts": solution.cd / COUNT,
        "cm": solution.cm,
        "cpu_seconds": solution.cpu_seconds,
    }


def record(
    name: str, results: dict[str, object], shown: str | None = None, folder: Path = RESULTS
) -> None:
    """Keep the results with the recipe's version, and print them, or only the entry ``shown``."""
    rounded = json.loads(json.dumps(results), parse_float=lambda text: float(f"{float(text):.5g}"))
    text = json.dumps({"recipe_version": RECIPE_VERSION} | rounded, indent=1)
    (folder / f"{name}.json").write_text(text + "\n")
    print(json.dumps(rounded[shown], indent=1) if shown else text)
