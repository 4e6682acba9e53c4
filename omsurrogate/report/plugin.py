"""`VerifiedDriver`'s report, as one of OpenMDAO's. Every script imports this, so it stays light."""

from __future__ import annotations

from typing import TYPE_CHECKING

from openmdao.utils import reports_system

from omsurrogate.components import internals

if TYPE_CHECKING:
    from omsurrogate.optimization.driver import VerifiedDriver

NAME = "omsurrogate"


def register() -> None:
    """Add the report to OpenMDAO's. It is on by default, and only for `VerifiedDriver`."""
    description = "Checks, flows and cost of a VerifiedDriver run"
    reports_system.register_report(NAME, _write, description, "VerifiedDriver", "run", "post")
    internals.report_by_default(NAME)


def _write(driver: VerifiedDriver) -> None:
    from omsurrogate.report.page import Page
    from omsurrogate.storage import write_whole

    problem = internals.problem_of(driver)
    if driver.outcome is not None:
        model = next(iter(driver.corrections.values())).aero.model
        page = Page.of(driver.outcome, internals.name_of(problem), model)
        write_whole(problem.get_reports_dir() / f"{NAME}.html", page.render().encode())
