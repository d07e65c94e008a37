"""The gateway's Prometheus metrics."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from prometheus_client import Counter, Gauge

from enders_common.plugin.environment import HOSTS
from enders_common.plugin.registry import list_environment_names

EPISODES = Counter("enders_episodes", "Episodes that ended, by how.", ["environment", "status"])
RUNS = Counter("enders_runs", "Runs and shards that stopped, by how.", ["status"])
WAITING = Gauge("enders_waiting", "Parts of runs that wait for a service to come back.", ["needs"])

for _status in ("complete", "incomplete"):
    RUNS.labels(_status)
for _needs in (*HOSTS, "brain", "verifier", "store"):
    WAITING.labels(_needs)
for _environment in list_environment_names():
    for _status in ("scored", "provider_failure"):
        EPISODES.labels(_environment, _status)


class CallbackGauge:
    """A gauge that combines one callback per active run, and calls them only at scrape time."""

    def __init__(self, name: str, meaning: str, combine: Callable[[Iterable[float]], float]) -> None:
        self._readers: set[Callable[[], float]] = set()
        Gauge(name, meaning).set_function(lambda: combine([0, *(read() for read in list(self._readers))]))

    @contextmanager
    def track_callback(self, read: Callable[[], float]) -> Iterator[None]:
        self._readers.add(read)
        try:
            yield
        finally:
            self._readers.discard(read)


QUEUED = CallbackGauge("enders_queued_episodes", "Episodes of the runs in play that have yet to start.", sum)
UNSTORED = CallbackGauge(
    "enders_store_queued_entries", "Entries that have arrived and are not yet stored.", sum
)
LAG = CallbackGauge("enders_store_lag_seconds", "The age of the oldest entry that is not yet stored.", max)
