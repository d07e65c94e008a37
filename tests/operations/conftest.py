import pytest

from enders.runtime.background import run_in_background
from enders_gateway.storage.run_store import RunStore
from tests.operations.deployment import ClickHouseServer, MockModel
from tests.support.provider import run_provider


@pytest.fixture
def clickhouse(tmp_path, enders):
    """Starts a ClickHouse server and configures the `enders` fixture to use it, with 6-second leases."""
    with ClickHouseServer(tmp_path / "server") as server:
        enders.env |= {"ENDERS_CLICKHOUSE_URL": server.url, "ENDERS_LEASE_SECONDS": "6"}
        yield server


@pytest.fixture
async def store(client, client_settings):
    """A second connection to the `client` fixture's store, which the client has opened and serves."""
    client.runs(limit=1)
    store = RunStore(client_settings)
    yield store
    await store.close()


@pytest.fixture
def model():
    mock_model = MockModel()
    with run_in_background(run_provider(mock_model)) as provider:
        mock_model.url = provider.url
        yield mock_model
