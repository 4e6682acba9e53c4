"""Which partial derivatives the current totals need."""

from __future__ import annotations

import openmdao.api as om


def is_needed(component: om.ExplicitComponent, output: str) -> bool | None:
    """Whether the totals being computed depend on ``output``; None outside of totals."""
    relevance = component._relevance
    if not relevance._active or relevance._current_rel_varray is None:
        return None
    return bool(relevance.is_relevant(f"{component.pathname}.{output}"))
