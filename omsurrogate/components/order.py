"""Refuse a model in which a component runs before the one that feeds it.

OpenMDAO runs subsystems in the order that they were added. A component that comes too early reads
the values of the previous run, so an optimizer sees each design through the one before it.
"""

from __future__ import annotations

import openmdao.api as om

from omsurrogate.components.internals import connections
from omsurrogate.errors import InputError


def check_order(model: om.Group, only: str | None = None) -> None:
    """Raise `InputError` for the first input that is read before its source has been computed.

    ``only`` is the path of the one component whose inputs are checked; by default all are.
    Any order is allowed inside a group whose nonlinear solver iterates.
    """
    systems = {system.pathname: system for system in model.system_iter(include_self=True)}
    turn = {path: number for number, path in enumerate(systems)}
    iterated = [
        f"{path}." if path else ""
        for path, system in systems.items()
        if isinstance(system, om.Group)
        and not isinstance(system.nonlinear_solver, om.NonlinearRunOnce | None)
    ]
    for target, source in connections(model).items():
        reader, writer = target.rpartition(".")[0], source.rpartition(".")[0]
        if only not in (None, reader) or reader not in turn or turn.get(writer, 0) <= turn[reader]:
            continue
        if isinstance(systems[writer], om.IndepVarComp):  # set before the run, so never stale
            continue
        if not any(reader.startswith(group) and writer.startswith(group) for group in iterated):
            raise InputError(
                f"`{reader}` runs before `{writer}`, so it would read the `{source}` of the "
                f"previous run. Add `{writer}` first, or set their group's option `auto_order`. "
                "If each depends on the other, give that group a nonlinear solver."
            )
