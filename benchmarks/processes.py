"""Subprocess and timing helpers that the benchmarks share."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import httpx
import psutil

from enders_common.settings import load_settings

ENDERS_EXECUTABLE = str(Path(sys.executable).with_name("enders"))


class CommandResult(NamedTuple):
    seconds: float
    # Combined resident memory of the process and its descendants.
    peak_megabytes: float
    output: str


class GatewayServer(NamedTuple):
    url: str
    # Authenticated as the operator.
    http: httpx.Client
    process: psutil.Process


@contextmanager
def start_endpoint(module: str, delay: float = 0) -> Iterator[str]:
    """Run the mock provider `benchmarks.<module>` with a latency of `delay` seconds, and yield its URL."""
    with socket.create_server(("127.0.0.1", 0), backlog=2048) as listener:
        command = [sys.executable, "-m", f"benchmarks.{module}", str(listener.fileno()), str(delay)]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as server:
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                server.kill()


@contextmanager
def start_gateway(home: str) -> Iterator[GatewayServer]:
    """Run `enders serve` on the data directory `home`."""
    command, environment = [ENDERS_EXECUTABLE, "serve", "--port", "0"], os.environ | {"ENDERS_HOME": home}
    with psutil.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = re.findall(r"http://\S+", process.stderr.readline())[0]
            headers = {"Authorization": f"Bearer {load_settings(Path(home)).get_operator_token()}"}
            with httpx.Client(base_url=url, headers=headers, timeout=None, trust_env=False) as http:
                yield GatewayServer(url, http, process)
        finally:
            process.terminate()


def time_call(operation: Callable[[], object]) -> float:
    """Return the wall-clock duration of `operation` in seconds."""
    start = time.perf_counter()
    operation()
    return time.perf_counter() - start


def time_command(command: Sequence[object], home: str = "") -> CommandResult:
    """Run `command` on the data directory `home`, or on an empty one if `home` is omitted."""
    with tempfile.TemporaryDirectory() as empty_home, tempfile.TemporaryFile("w+") as output:
        environment, peak_bytes = os.environ | {"ENDERS_HOME": home or empty_home}, 0
        start = time.perf_counter()
        process = psutil.Popen(
            list(map(str, command)), env=environment, stdout=output, stderr=subprocess.PIPE
        )
        while True:
            try:
                stderr = process.communicate(timeout=0.2)[1]
                break
            except subprocess.TimeoutExpired:
                peak_bytes = max(peak_bytes, _get_resident_bytes(process))
        seconds = time.perf_counter() - start
        if process.returncode:
            raise RuntimeError(f"{command} exited with {process.returncode}: {stderr.decode()[-2000:]}")
        output.seek(0)
        return CommandResult(seconds, peak_bytes / 2**20, output.read(1_000_000))


def _get_resident_bytes(process: psutil.Process) -> int:
    try:
        return sum(member.memory_info().rss for member in (process, *process.children(recursive=True)))
    except psutil.NoSuchProcess:
        return 0


def get_stored_bytes(home: str) -> int:
    """Return the size of the active table parts in `home`, which no other process may have open."""
    # chDB opens only one data directory per process, so each query runs in a new process.
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        return executor.submit(_query_stored_bytes, home).result()


def _query_stored_bytes(home: str) -> int:
    import chdb

    query = "SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND database = 'enders'"
    with closing(chdb.connect(f"{home}/clickhouse")) as connection:
        return int(str(connection.query(query, "CSV")))
