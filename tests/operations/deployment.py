"""Runs the services and ClickHouse as subprocesses that a test can kill and restart."""

import asyncio
import json
import math
import os
import subprocess
import sys
import time
from collections import Counter
from hashlib import sha256
from pathlib import Path

import clickhouse_connect
import httpx

from enders import Client
from tests.support.commands import find_free_port, wait_until
from tests.support.flaky import generate_reply

ROOT = Path(__file__).parents[2]
MODEL = "openai-compatible/m"
BACKENDS = ("world", "desk", "brain", "verifier")
TOKEN = "the-deployment-token"


def get_binary_path(name):
    path = ROOT / ".cache" / "k8s" / "bin" / name
    assert path.exists(), f"`make install-k8s` installs {name}"
    return path


class ClickHouseServer:
    def __init__(self, directory):
        self._directory, self.port = directory, find_free_port()
        self.url = f"http://enders:sesame@127.0.0.1:{self.port}"

    def __enter__(self):
        self.start_server()
        return self

    def __exit__(self, *_):
        self.kill_server()

    def start_server(self):
        script = ROOT / "tests" / "support" / "clickhouse_http_server.py"
        command = [sys.executable, script, str(self.port), self._directory]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE)
        assert self._process.stdout.readline() == b"ready\n"

    def kill_server(self):
        self._process.kill()
        self._process.wait()
        self._process.stdout.close()

    def run_query(self, sql):
        with clickhouse_connect.get_client(dsn=f"{self.url}/enders") as client:
            return client.query(sql).result_rows


class MockModel:
    """A mock model that blocks an environment's requests once it has answered `allowed[environment]`."""

    def __init__(self):
        self.url = ""
        self.allowed = {"desk": math.inf, "clearing": math.inf}
        self.answered, self.blocked = Counter(), Counter()
        self.requests = Counter()
        self.arrival_times, self.in_flight, self.max_in_flight = [], 0, 0
        self.responder = generate_reply
        self.latency_seconds = 0

    @property
    def arguments(self):
        return ["--model", MODEL, "--base-url", self.url, "--no-preflight"]

    @property
    def options(self):
        return {"models": [MODEL], "base_url": self.url, "preflight": False}

    def allow_calls(self, **calls):
        """Allows the given number of further replies for each environment, and blocks later requests."""
        for environment, count in calls.items():
            self.allowed[environment] = self.answered[environment] + count

    def wait_until_blocked(self, *environments):
        """Waits until each of `environments` has used its allowed replies and has a blocked request."""
        wait_until(
            lambda: all(
                self.answered[name] >= self.allowed[name] and self.blocked[name] for name in environments
            ),
            200,
        )

    async def __call__(self, request):
        environment = "desk" if b"close_case" in request.raw else "clearing"
        self.arrival_times.append(time.monotonic())
        self.in_flight += 1
        self.max_in_flight = max(self.max_in_flight, self.in_flight)
        self.blocked[environment] += 1
        try:
            await asyncio.sleep(self.latency_seconds)
            while self.answered[environment] >= self.allowed[environment]:  # noqa: ASYNC110
                await asyncio.sleep(0.05)
        finally:
            self.blocked[environment] -= 1
            self.in_flight -= 1
        self.answered[environment] += 1
        self.requests[sha256(request.raw).digest()] += 1
        return self.responder(request)


class Deployment:
    """The five services as subprocesses. Like a pod, each gets an empty data directory on every start."""

    def __init__(self, enders, replicas=1, env=None):
        self._directory, self._processes, self._start_count = enders.directory, {}, 0
        self.ports = {
            (name, replica): (find_free_port(), find_free_port())
            for name in (*BACKENDS, "gateway")
            for replica in range(1 if name in ("brain", "gateway") else replicas)
        }
        self.url = f"http://127.0.0.1:{self.ports['gateway', 0][0]}"
        self.env = enders.env | {"ENDERS_TOKEN": TOKEN, "ENDERS_REPLICAS": str(replicas)} | (env or {})
        self.env |= {"ENDERS_LOG_FORMAT": "json", "ENDERS_LOG_LEVEL": "INFO"}
        for name in BACKENDS:
            ports = [port for (service, _), (port, _) in self.ports.items() if service == name]
            self.env[f"ENDERS_{name.upper()}_ADDRESS"] = "ipv4:" + ",".join(
                f"127.0.0.1:{port}" for port in ports
            )

    def __enter__(self):
        try:
            self.start_services(*self.ports)
        except BaseException:
            self.__exit__()
            raise
        self.client = Client(self.url, token=TOKEN)
        return self

    def __exit__(self, *_):
        for process in self._processes.values():
            process.kill()
            process.wait()

    def start_services(self, *instances):
        logs = {instance: self._start_process(*instance) for instance in instances}
        for instance, log in logs.items():
            process = self._processes[instance]
            wait_until(
                lambda log=log, process=process: "serving on" in log.read_text() or process.poll(), 200
            )
            assert process.poll() is None, log.read_text()

    def get_process(self, name, replica=0):
        return self._processes[name, replica]

    def kill_service(self, name, replica=0):
        self._processes[name, replica].kill()
        self._processes[name, replica].wait()

    def read_logs(self, name):
        texts = [log.read_text() for log in sorted(self._directory.glob(f"*-{name}.log"))]
        assert not any("Traceback" in text for text in texts), texts
        return [json.loads(line) for text in texts for line in text.splitlines() if line.startswith("{")]

    def read_metric(self, name, replica, sample):
        text = httpx.get(f"http://127.0.0.1:{self.ports[name, replica][1]}/metrics", trust_env=False).text
        return sum(float(line.split()[-1]) for line in text.splitlines() if line.startswith(sample))

    def _start_process(self, name, replica):
        port, metrics_port = self.ports[name, replica]
        self._start_count += 1
        log = self._directory / f"{self._start_count:03}-{name}.log"
        overrides = {
            "ENDERS_HOME": str(log.with_suffix("")),
            "ENDERS_METRICS_ADDRESS": f"127.0.0.1:{metrics_port}",
        }
        overrides[f"ENDERS_{name.upper()}_ADDRESS"] = f"127.0.0.1:{port}"
        command = [sys.executable, "-m", "enders", "service", name, "--port", str(port)]
        with log.open("w") as file:
            self._processes[name, replica] = subprocess.Popen(
                command, env=os.environ | self.env | overrides, cwd=self._directory, stderr=file
            )
        return log


def read_outcome(client, run_id):
    """Returns the results of `run_id` without ids, latencies and usage, so that runs can be compared."""
    summary = client.summary(run_id)
    excluded = {"episode_id", "run_id", "latency_seconds", "usage"}

    def list_rows(read_rows):
        return [
            (row.episode_id.rpartition(".")[2], row.model_dump(exclude=excluded)) for row in read_rows(run_id)
        ]

    return {
        "status": summary.status,
        "groups": [group.model_dump(exclude={"usage"}) for group in summary.groups],
        "episodes": list_rows(client.episodes),
        "steps": list_rows(client.steps),
    }
