"""A campaign on a real Dask cluster of this machine's own."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from distributed import Client, LocalCluster
from test_data import PLAN

from omsurrogate.data import workers
from omsurrogate.errors import InputError


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def test_a_worker_killed_in_a_solve_loses_and_doubles_no_case():
    Path("plan.toml").write_text(PLAN)
    Path("elsewhere").mkdir()
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        address = cluster.scheduler_address
        worker = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads", "1"]
        worker += ["--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
        generate = [sys.executable, "-m", "omsurrogate", "generate", "plan.toml", "--json"]
        run = subprocess.Popen([*generate, "--scheduler", address], stdout=subprocess.PIPE)
        started = [run, subprocess.Popen(worker, cwd="elsewhere")]
        try:
            wait_for(lambda: len(list(Path().glob("mine/case-*.parquet"))) >= 2)
            assert any(client.processing().values())
            started[1].kill()
            started.append(subprocess.Popen(worker, cwd="elsewhere"))
            printed, _ = run.communicate(timeout=300)
        finally:
            for process in started:
                process.kill()
                process.wait()
    assert json.loads(printed) == {"mine": {"converged": 8}}
    assert sorted(pq.read_table("mine")["index"].to_pylist()) == list(range(8))


def test_an_absent_scheduler_or_dask_gets_a_plain_message(monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.5)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))  # held, but not listening
        address = f"tcp://127.0.0.1:{own.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler"), workers.dask_workers(address):
            pass
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(InputError, match="pip install"), workers.dask_workers(address):
            pass
