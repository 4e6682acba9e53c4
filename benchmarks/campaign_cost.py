"""Cost and convergence of the recipe, from the stored campaigns. Solves nothing.

python benchmarks/campaign_cost.py
"""

from __future__ import annotations

from collections import Counter

import numpy as np
from common import DATA, record

from omsurrogate.data.cases import Case
from omsurrogate.data.store import read_cases


def tally(cases: list[Case]) -> dict[str, object]:
    ends = Counter(case.failure or "converged" for case in cases)
    seconds = [case.cpu_seconds for case in cases]
    return {
        "cases": dict(ends),
        "converged_percent": 100 * ends["converged"] / len(cases),
        "median_cpu_seconds": float(np.median(seconds)),
        "total_cpu_hours": sum(seconds) / 3600,
    }


if __name__ == "__main__":
    stored = read_cases(DATA)
    recipes = sorted({case.recipe for case in stored})
    record("campaign_cost", {r: tally([c for c in stored if c.recipe == r]) for r in recipes})
