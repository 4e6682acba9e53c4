"""A problem's objective and constraints as plain functions of a vector, at one fidelity."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

import numpy as np
import openmdao.api as om
from numpy.typing import ArrayLike

from omsurrogate.arrays import Array
from omsurrogate.cfd.parallel import in_parallel
from omsurrogate.components.rans import RANSAero
from omsurrogate.errors import Failure, InputError, SolveError
from omsurrogate.geometry.airfoil import Airfoil
from omsurrogate.optimization.design import Design


class Functions:
    """A method gets these from its `Task`. A solve that fails raises `SolveError`.

    Parameters
    ----------
    assemble
        Makes the problem, which is not yet set up. It is called when it is first needed.
    on_values
        Called with each new design and its values.
    """

    def __init__(
        self, assemble: Callable[[], om.Problem], on_values: Callable[[Array, Array], None]
    ) -> None:
        self._assemble, self._on_values = assemble, on_values
        self._latest: tuple[Array, Array] | None = None

    @cached_property
    def design(self) -> Design:
        self._problem = self._assemble()
        # Forward mode would have fewer columns in some problems, but a solver has only adjoints.
        with warnings.catch_warnings(action="ignore", category=om.DerivativesWarning):
            self._problem.setup(mode="rev").final_setup()
        return Design(self._problem.driver)

    def values(self, x: ArrayLike) -> Array:
        """The objective, which is to be made least, and then each constraint."""
        x = self.as_design(x)
        if self._latest is None or not np.array_equal(x, self._latest[0]):
            self._latest = None
            with _as_solve_error():
                self._latest = x, self.design.evaluate(x)
            self._on_values(*self._latest)
        return self._latest[1].copy()

    def jacobian(self, x: ArrayLike) -> Array:
        """A row for each of the `values`. It takes an adjoint for each flow that a row involves."""
        self.values(x)
        with _as_solve_error():
            return self.design.jacobian()

    def airfoil(self, x: ArrayLike) -> Airfoil:
        """The section of a design."""
        self.values(x)
        return Airfoil(self._problem.get_val("coords").copy())

    def as_design(self, x: Any) -> Array:
        """A copy as floats. Raises `InputError` unless it has a number for each variable."""
        count, given = len(self.design.start), np.asarray(x)
        if given.shape != (count,) or given.dtype.kind not in "fiu" or not np.isfinite(given).all():
            raise InputError(f"A design of this problem is {count} numbers, not {x!r:.60}.")
        return given.astype(float)


@contextmanager
def _as_solve_error() -> Iterator[None]:
    try:
        yield
    except om.AnalysisError as error:
        if isinstance(error.__cause__, SolveError):
            raise error.__cause__ from None
        raise SolveError(Failure.MESH, str(error)) from error


class AdjointAero(RANSAero):
    """Solves one adjoint for each response, in place of one for each output that it depends on.

    That is the cheapest way for a direct method, and the only way for a function of Cp.
    """

    def setup_partials(self) -> None:
        self.declared = []

    def compute_partials(self, inputs: Any, partials: Any) -> None:
        pass

    def compute_jacvec_product(self, inputs: Any, d_inputs: Any, d_outputs: Any, mode: str) -> None:
        nodes = range(self.node_count)
        seeds = [{n: d_outputs[n][node] for n in self.results if n in d_outputs} for node in nodes]
        # With its greatest weight 1, an adjoint that two responses share is solved once.
        sizes = [max(np.hstack([0, *seed.values()]), key=abs) for seed in seeds]
        involved = np.flatnonzero(sizes)
        solves = [
            partial(
                self.ledger.gradient,
                self.solutions[node],
                {name: weight / sizes[node] for name, weight in seeds[node].items()},
            )
            for node in involved
        ]
        with self.as_analysis_error():
            gradients = in_parallel(solves)
        for node, gradient in zip(involved, gradients, strict=True):
            if "coords" in d_inputs:
                d_inputs["coords"] += sizes[node] * gradient.coords
            if "alpha" in d_inputs:
                d_inputs["alpha"][node] += sizes[node] * gradient.alpha
