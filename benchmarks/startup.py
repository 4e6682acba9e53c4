"""How long the commands take to answer, beside a bare import of torch in the same run.

python benchmarks/startup.py
"""

from __future__ import annotations

import subprocess
import sys
from functools import partial

from common import median_seconds, record

ANALYZE = "analyze rae2822 --mach 0.73 --reynolds 6.5e6 --cl 0.7"
COMMANDS = {
    "import torch": ["-c", "import torch"],
    "--help": ["-m", "omsurrogate", "--help"],
    "analyze": ["-m", "omsurrogate", *ANALYZE.split()],
}

if __name__ == "__main__":
    calls = {
        name: partial(subprocess.check_output, [sys.executable, *arguments])
        for name, arguments in COMMANDS.items()
    }
    seconds = median_seconds(calls, repeats=1)
    ratios = {name: value / seconds["import torch"] for name, value in seconds.items()}
    record("startup", {"seconds": seconds, "over_import_torch": ratios})
