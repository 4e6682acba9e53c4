"""A base for components whose code is real, but which must work under a complex step."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import openmdao.api as om

from omsurrogate.arrays import Named, Partials


class Evaluation(NamedTuple):
    """A component's outputs at some inputs, and what gives the derivatives of the named ones."""

    values: Named
    derivatives: Callable[[Sequence[str]], Partials]


class AnalyticComponent(om.ExplicitComponent):
    """Subclasses write `evaluate` in place of ``compute`` and ``compute_partials``.

    A complex step of size h gives f(x) + i h f'(x), to rounding. That is formed here from the
    analytic derivatives, since the spline already uses complex numbers for points in the plane, and
    torch's activations take none. So the step carries exact derivatives through these components,
    but it does not test them: finite differences do.
    """

    def setup(self) -> None:
        self._latest: tuple[Named, Evaluation] | None = None
        self._for_complex_step: Partials | None = None

    def evaluate(self, inputs: Named) -> Evaluation:
        """``inputs`` are real, and are the method's own to keep."""
        raise NotImplementedError

    def outputs_to_differentiate(self) -> Sequence[str] | None:
        """Those whose partials are needed now, or None for all."""
        return None

    def compute(self, inputs: Any, outputs: Any) -> None:
        if not self.under_complex_step:
            self._latest = None
        values = self._evaluation_at(inputs).values
        for name, value in values.items():
            outputs[name] = np.reshape(value, outputs[name].shape)
        if self.under_complex_step:
            self._add_complex_step(inputs, outputs)

    def compute_partials(self, inputs: Any, partials: Any) -> None:
        for of, by_input in self._derivatives(inputs).items():
            for wrt, values in by_input.items():
                partials[of, wrt] = values.ravel()

    def _add_complex_step(self, inputs: Any, outputs: Any) -> None:
        if self._for_complex_step is None:
            self._for_complex_step = self._derivatives(inputs)
        for of, by_input in self._for_complex_step.items():
            for wrt, values in by_input.items():
                step = inputs[wrt].imag.reshape(-1, values.shape[-1], 1)
                outputs[of] += 1j * (values @ step).reshape(outputs[of].shape)

    def _derivatives(self, inputs: Any) -> Partials:
        found, wanted = self._evaluation_at(inputs), self.outputs_to_differentiate()
        wanted = list(found.values) if wanted is None else wanted
        return found.derivatives(wanted) if wanted else {}

    def _evaluation_at(self, inputs: Any) -> Evaluation:
        real = {name: np.array(value.real) for name, value in inputs.items()}
        if self._latest is None or not all(
            np.array_equal(value, self._latest[0][name]) for name, value in real.items()
        ):
            self._for_complex_step = self._latest = None
            self._latest = real, self.evaluate(real)
        return self._latest[1]
