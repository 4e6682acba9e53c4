import re
from pathlib import Path

import omsurrogate

ORDER = ["geometry", "cfd", "data", "surrogate", "components", "optimization", "report", "cli"]
UNKNOWN_TO = {"openmdao": ORDER[:4], "typer": ORDER[:-1], "rich": ORDER[:-1]}


def test_imports_run_one_way():
    for number, package in enumerate(ORDER):
        for path in Path(omsurrogate.__path__[0], package).rglob("*.py"):
            imported = re.findall(
                r"^\s*(?:from|import) (?:omsurrogate\.)?(\w+)", path.read_text(), re.M
            )
            barred = ORDER[number + 1 :] + [
                name for name in UNKNOWN_TO if package in UNKNOWN_TO[name]
            ]
            assert not set(imported) & set(barred), path
