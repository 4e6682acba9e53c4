"""What a run may still spend."""

from __future__ import annotations

import time

from omsurrogate.cfd.ledger import Ledger


class Budget:
    """At most ``solves`` flow and adjoint solves on the ledger, and ``seconds`` from now."""

    def __init__(self, ledger: Ledger, solves: int, seconds: float | None) -> None:
        self._ledger, self._solves, self._seconds = ledger, solves, seconds
        self._start = time.monotonic()
        self._run_before = ledger.solves_run

    def allows(self, solves: int) -> bool:
        """Whether that many more fit, if each takes as long as those run so far."""
        if self._spent + solves > self._solves:
            return False
        elapsed = time.monotonic() - self._start
        run = self._ledger.solves_run - self._run_before
        expected = solves * elapsed / run if run else 0.0
        return self._seconds is None or elapsed + expected <= self._seconds

    @property
    def _spent(self) -> int:
        return self._ledger.flow_solves + self._ledger.adjoint_solves
