"""The errors that omsurrogate raises on purpose. Each message names a cause and a remedy."""

from __future__ import annotations

PASSING = ("timeout", "killed", "crashed")
"""The reasons of a `SolveError` that the machine caused, not the case: it is worth another try."""


class OmsurrogateError(Exception):
    """Base of all errors whose message is written for the user."""


class InputError(OmsurrogateError, ValueError):
    """A file, a shape or a setting that cannot be used as given."""


class OutsideDomainError(InputError):
    """A case unlike those that the model was trained on."""


class SolverMissingError(OmsurrogateError):
    """A flow solver or an optimizer is not installed, or could not be."""


class SolveError(OmsurrogateError):
    """A flow or adjoint solve that gave no result.

    Attributes
    ----------
    reason
        One of ``mesh``, ``diverged``, ``stalled`` (the iterations did not converge), ``timeout``,
        ``killed``, ``crashed`` and ``lift`` (the target lift was not reached).
    log
        What the solver printed.
    cpu_seconds
        What the attempt cost.
    """

    def __init__(self, reason: str, detail: str, log: str = "", cpu_seconds: float = 0.0) -> None:
        super().__init__(reason, detail, log, cpu_seconds)
        self.reason = reason
        self.detail = detail
        self.log = log
        self.cpu_seconds = cpu_seconds

    def __str__(self) -> str:
        return f"The solve failed ({in_words(self.reason)}): {self.detail}"


def in_words(reason: str) -> str:
    """A `SolveError`'s reason as it is shown. To an aerodynamicist, "stalled" would mean stall."""
    return {"stalled": "not converged", "lift": "lift out of reach"}.get(reason, reason)
