"""The errors that omsurrogate raises on purpose. Each message names a cause and a remedy."""

from __future__ import annotations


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
        One of ``mesh``, ``diverged``, ``stalled``, ``timeout``, ``killed``, ``crashed`` and
        ``lift`` (the target lift was not reached).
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
        return f"The solve failed ({self.reason}): {self.detail}"
