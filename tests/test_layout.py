import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest

import omsurrogate

ORDER = ["geometry", "cfd", "data", "surrogate", "analysis", "components", "optimization"]
ORDER += ["active_learning", "benchmark", "report", "cli"]
UNKNOWN_TO = {"openmdao": ORDER[:5], "typer": ORDER[:-1], "rich": ORDER[:-1]}
HOMES = omsurrogate._HOMES | {"mphys": "components"}


def packages_used(source, package):
    """Ours and others' that a module in ``package`` imports, however it spells the import."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "omsurrogate":
            names.append(f"omsurrogate.{node.attr}")
    used = set()
    for first, *rest in (name.split(".") for name in names):
        if first != "omsurrogate":
            used.add(first)
        elif rest:
            homes = HOMES.values() if rest[0] == "*" else [HOMES.get(rest[0], rest[0])]
            used.update(home.split(".")[0] for home in homes)
    return used


@pytest.mark.parametrize(
    "source",
    [
        "from omsurrogate.optimization.driver import VerifiedDriver",
        "from omsurrogate import Airfoil, VerifiedDriver as Driver",
        "from omsurrogate import optimization",
        "from omsurrogate import *",
        "import os, omsurrogate.optimization.driver",
        "import omsurrogate\nomsurrogate.VerifiedDriver()",
        "def late():\n    from ..optimization import driver",
        "from .. import slsqp",
    ],
)
def test_every_spelling_of_an_import_is_seen(source):
    assert "optimization" in packages_used(source, "omsurrogate.geometry")


def test_imports_run_one_way():
    root = Path(omsurrogate.__path__[0])
    for number, package in enumerate(ORDER):
        barred = ORDER[number + 1 :] + [name for name in UNKNOWN_TO if package in UNKNOWN_TO[name]]
        for path in (root / package).rglob("*.py"):
            parent = ".".join(path.parent.relative_to(root.parent).parts)
            assert not packages_used(path.read_text(), parent) & set(barred), path


def test_only_one_module_reaches_into_openmdaos_private_parts():
    """In a module that imports OpenMDAO, each private attribute must be the module's own."""
    for path in Path(omsurrogate.__path__[0]).rglob("*.py"):
        source = path.read_text()
        if path.name == "internals.py" or "openmdao" not in packages_used(source, "omsurrogate"):
            continue
        nodes = list(ast.walk(ast.parse(source)))
        attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
        own = {
            node.attr
            for node in attributes
            if ast.unparse(node.value) == "self" and isinstance(node.ctx, ast.Store)
        }
        own |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
        assert not {node.attr for node in attributes if re.match("_[a-z]", node.attr)} - own, path
