"""The list of commands, and the one place where errors become messages."""

from __future__ import annotations

import atexit
import errno
import gc
import os
import sys
import tempfile

import typer

from omsurrogate.cli import analyze, benchmark, generate, learn, optimize, polar, setup, tradeoff
from omsurrogate.cli.display import printable
from omsurrogate.errors import OmsurrogateError, SolveError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

app = typer.Typer(
    help="Airfoil analysis and drag optimization with a surrogate that RANS checks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    analyze.info,
    analyze.analyze,
    polar.polar,
    optimize.optimize,
    tradeoff.tradeoff,
    benchmark.benchmark,
    generate.generate,
    learn.train,
    learn.transfer,
    learn.evaluate,
    setup.install,
):
    app.command()(command)


def main() -> None:
    # The arrays are small and solves run side by side, so extra threads only get in the way.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    # Collecting garbage takes a fifth of a short command: while torch loads, and again at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="omsurrogate")
    except OmsurrogateError as error:
        sys.exit(printable(f"Error: {error}{_keep_log(error)}"))
    except OSError as error:
        remedy = ". Make room, and run the same command again." * (error.errno in _NO_ROOM)
        sys.exit(printable(f"Error: {error}{remedy}"))


def _keep_log(error: Exception) -> str:
    if not (isinstance(error, SolveError) and error.log):
        return ""
    try:
        with tempfile.NamedTemporaryFile(
            prefix="omsurrogate-", suffix=".log", delete=False
        ) as file:
            file.write(error.log.encode())
    except OSError:
        return ""
    return f" The solver's log is in {file.name}."
