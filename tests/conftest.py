import os
import signal

import pytest
from hypothesis import settings

from enders import Client
from enders.runtime.backends import run_backends
from enders_common.settings import Settings
from enders_gateway.execution.executor import RunExecutor
from tests.support.commands import CommandRunner
from tests.support.desk_endpoint import DeskEndpoint
from tests.support.service_harness import ServiceHarness

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# A shell ignores SIGINT in a background job, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Tests must not use the developer's API keys, store or gateway.
for name in [
    name
    for name in os.environ
    if name.startswith(("ENDERS_", "CRS_")) or name.endswith(("_API_KEY", "_BASE_URL"))
]:
    del os.environ[name]
# Overrides any `.env` file in the checkout.
os.environ["CRS_BASE_URL"] = "unset://"
# OpenBLAS threads busy-wait after they start, in every command that imports NumPy.
os.environ["OPENBLAS_NUM_THREADS"] = "1"


@pytest.fixture(scope="session")
def client_settings(tmp_path_factory):
    """The settings of the `client` fixture."""
    return Settings(home=tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def client(client_settings):
    """All five services in this process. A process can open only one data directory, so it is shared."""
    with Client(home=client_settings.home) as client:
        yield client


@pytest.fixture
def enders(tmp_path):
    """Runs the real command in subprocesses, with an empty data directory."""
    with CommandRunner(tmp_path) as commands:
        yield commands


@pytest.fixture
def no_drain(monkeypatch):
    """Makes `client.cancel` abandon calls in flight, for tests whose endpoint never answers them."""
    stop = RunExecutor.request_stop
    monkeypatch.setattr(
        RunExecutor, "request_stop", lambda runner, reason: (stop(runner, reason), runner.request_abort())
    )


@pytest.fixture
def desk_endpoint():
    with DeskEndpoint() as endpoint:
        yield endpoint


@pytest.fixture
async def harness(tmp_path):
    """The environments, brain and verifier over real gRPC, with no gateway or store."""
    async with run_backends(Settings(home=tmp_path)) as addresses, ServiceHarness(addresses) as harness:
        yield harness
