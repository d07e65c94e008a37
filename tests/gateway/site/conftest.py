import pytest

from tests.support.desk_endpoint import DeskEndpoint
from tests.support.site import SMOKE_REQUEST, serve_site

ALLOWED_BRAINS = "scripted/reference, scripted/idle, scripted/selfish, priced, unpriced, failing"


@pytest.fixture(scope="session")
def endpoint():
    with DeskEndpoint() as endpoint:
        yield endpoint


@pytest.fixture(scope="session")
def public_site(tmp_path_factory, endpoint):
    limits = {"allowed_brains": ALLOWED_BRAINS, "launches_per_hour": 1000, "launch_max_episodes": 40}
    with serve_site(tmp_path_factory.mktemp("public"), open_seats=True, **limits) as site:
        # Each call costs $0.10.
        site.register_brain("priced", endpoint, prices={"input": 0, "output": 1e5 / 30}, max_tokens=31)
        site.register_brain("unpriced", endpoint)
        site.train_run_id = site.complete_run(SMOKE_REQUEST | {"suite": "train"})
        site.held_out_run_id = site.complete_run(SMOKE_REQUEST | {"suite": "held-out"})
        yield site


@pytest.fixture
def site(public_site):
    yield public_site
    public_site.cancel_all_runs()
