"""The solves that optimizations stored, as cases to train on."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from omsurrogate.cfd.archive import read_solutions
from omsurrogate.data.cases import Case, case_from

CAMPAIGN = "runs"


def read_runs(folder: Path) -> list[Case]:
    """The flows in and below ``folder``, less the few that checked a result on a finer mesh."""
    cases = [
        case_from(solution, CAMPAIGN, index, "train", physics, recipe)
        for index, (recipe, physics, solution) in enumerate(read_solutions(folder))
    ]
    counts = Counter(case.recipe.discretization for case in cases)
    usual = max(counts.values(), default=0)
    return [
        case
        for case in cases
        if case.recipe.mesh != "fine" or counts[case.recipe.discretization] == usual
    ]
