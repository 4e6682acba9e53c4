"""What `Model.predict` returns."""

from __future__ import annotations

from collections.abc import Callable, Collection

from omsurrogate.arrays import Array, Named


class Prediction:
    """The network's estimate, which no solver has checked.

    It has an attribute for each of the model's ``outputs``, in the shape of the flows that were
    asked about. A distribution, such as ``cp``, has a further axis for `CP_X`. Each scalar has an
    uncertainty too: the solver's value lies within that of it in 9 cases of 10.

    The distributions may be computed only when one is first read, since they take most of the
    memory.
    """

    cl: Array
    cd: Array
    cm: Array
    cp: Array
    cl_uncertainty: Array
    cd_uncertainty: Array
    cm_uncertainty: Array

    def __init__(
        self, values: Named, deferred: Collection[str] = (), compute: Callable[[], Named] = dict
    ) -> None:
        vars(self).update(values)
        self._deferred, self._compute = deferred, compute

    def __getattr__(self, name: str) -> Array:
        if name not in vars(self).get("_deferred", ()):
            raise AttributeError(f"This model does not predict `{name}`.")
        found = self._compute()
        vars(self).update({name: found[name] for name in self._deferred})
        return found[name]

    def __reduce__(self) -> tuple[type[Prediction], tuple[Named]]:
        names = [*(name for name in vars(self) if name[0] != "_"), *self._deferred]
        return Prediction, ({name: getattr(self, name) for name in names},)

    def __repr__(self) -> str:
        shown = (name for name in vars(self) if name[0] != "_" and name not in self._deferred)
        return f"Prediction({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"
