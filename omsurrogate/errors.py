"""The errors that omsurrogate raises on purpose. Each message names a cause and a remedy."""

from __future__ import annotations

from enum import StrEnum


class Failure(StrEnum):
    """Why a solve gave no result. Each equals its text, which is what data sets and solves store.

    A solver of your own may give any other text as its reason.
    """

    MESH = "mesh"
    DIVERGED = "diverged"
    NOT_CONVERGED = "stalled"
    LIFT_OUT_OF_REACH = "lift"
    TIMEOUT = "timeout"
    KILLED = "killed"
    CRASHED = "crashed"

    @classmethod
    def _missing_(cls, value: object) -> Failure:
        other = str.__new__(cls, value)
        other._name_, other._value_ = "OTHER", str(value)
        return other

    @property
    def words(self) -> str:
        """As messages put it. To an aerodynamicist, "stalled" would mean stall."""
        return self.value if self.name == "OTHER" else self.name.lower().replace("_", " ")

    @property
    def is_transient(self) -> bool:
        """Whether the machine caused it, and not the case, so that it is worth another try."""
        return self in (Failure.TIMEOUT, Failure.KILLED, Failure.CRASHED)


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
        A `Failure`. The constructor also takes its text, such as ``"diverged"``.
    detail
        A sentence on what happened, and on what to try.
    log
        What the solver printed.
    cpu_seconds
        What the attempt cost.
    """

    def __init__(self, reason: str, detail: str, log: str = "", cpu_seconds: float = 0.0) -> None:
        super().__init__(reason, detail, log, cpu_seconds)
        self.reason = Failure(reason)
        self.detail = detail
        self.log = log
        self.cpu_seconds = cpu_seconds

    def __str__(self) -> str:
        return f"The solve failed ({self.reason.words}): {self.detail}"
