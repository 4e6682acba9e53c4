"""The trials of a benchmark: their file, and how the methods compare."""

from __future__ import annotations

import platform
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import msgspec

from omsurrogate.benchmark.problems import reference
from omsurrogate.benchmark.trial import Trial
from omsurrogate.cfd.parallel import available_cores
from omsurrogate.errors import InputError
from omsurrogate.storage import check_version

FORMAT_VERSION = 1
PEER = "slsqp"
"""The method that the others' times are divided by."""
SOLVED = 0.5
"""A feasible result that is at most this many counts above the reference has solved its problem."""
RATIOS = {"cfd_ratio": "cfd_seconds", "clock_ratio": "seconds"}


@dataclass
class Results:
    """``budget`` is in solves for each flow, and ``recipe`` is that of the ``rans`` fidelity."""

    recipe: str
    model: str
    budget: int
    machine: str = field(default_factory=lambda: f"{platform.machine()}, {available_cores()} cores")
    trials: list[Trial] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path) -> Results:
        try:
            stored = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
            check_version(path, "benchmark", str(stored.get("format")), FORMAT_VERSION)
            return msgspec.convert(stored, cls)
        except msgspec.DecodeError as error:
            raise InputError(f"{path} is damaged ({error}). Restore it, or remove it.") from error

    @property
    def problems(self) -> list[str]:
        return list(dict.fromkeys(trial.problem for trial in self.trials))

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(trial.method for trial in self.trials))

    def find(self, problem: str, method: str) -> Trial | None:
        return next((t for t in self.trials if (t.problem, t.method) == (problem, method)), None)

    def add(self, trial: Trial) -> None:
        """It replaces any earlier trial of its method and problem."""
        earlier = self.find(trial.problem, trial.method)
        self.trials = [*(one for one in self.trials if one is not earlier), trial]

    def rows(self) -> list[dict[str, Any]]:
        """One for each trial, problem by problem."""
        trials = (self.find(name, method) for name in self.problems for method in self.methods)
        return [self._row(trial) for trial in trials if trial]

    def means(self) -> list[dict[str, Any]]:
        """One for each method. Its ratios are geometric means."""
        means, rows = [], self.rows()
        for method in self.methods:
            own = [row for row in rows if row["method"] == method]
            counted = {name: sum(row[name] for row in own) for name in ("feasible", "solved")}
            ratios = {name: [row[name] for row in own if row[name]] for name in RATIOS}
            mean = {name: geometric_mean(some) if some else None for name, some in ratios.items()}
            means.append({"method": method, "problems": len(own), **counted, **mean})
        return means

    def summary(self) -> dict[str, Any]:
        facts = {name: value for name, value in vars(self).items() if name != "trials"}
        return facts | {"methods": self.means(), "results": self.rows()}

    def as_json(self) -> bytes:
        """The `summary`, and all the trials."""
        whole = {"format": FORMAT_VERSION, **self.summary(), "trials": self.trials}
        return msgspec.json.encode(whole)

    def _row(self, trial: Trial) -> dict[str, Any]:
        result, arrival = trial.result, trial.arrival()
        gap, feasible = (trial.gap(result), result.is_feasible) if result else (None, False)
        peer = self.find(trial.problem, PEER)
        ratios: dict[str, float | None] = dict.fromkeys(RATIOS)
        if result and peer and peer.result:
            theirs = peer.arrival() or peer.spent
            ratios = {k: getattr(trial.spent, v) / getattr(theirs, v) for k, v in RATIOS.items()}
        return {
            "problem": trial.problem,
            "method": trial.method,
            "ended": trial.ended,
            "failure": trial.failure,
            "objective": result and result.objective,
            "reference": reference(trial.problem).objective,
            "gap": gap,
            "feasible": feasible,
            "solved": feasible and gap is not None and gap <= SOLVED,
            **vars(trial.spent),
            "arrival": arrival and vars(arrival),
            **ratios,
        }
