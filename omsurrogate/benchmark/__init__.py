"""A suite of design problems, on which optimization methods are compared. See docs/benchmark.md."""

from omsurrogate.benchmark.functions import Functions
from omsurrogate.benchmark.meter import Meter, OutOfBudgetError
from omsurrogate.benchmark.task import Task

__all__ = ["Functions", "Meter", "OutOfBudgetError", "Task"]
