"""The brain service's Prometheus metrics."""

from functools import cache

from prometheus_client import Counter, Gauge, Histogram

from enders_brain.billing.usage import TokenCounts
from enders_brain.providers.errors import FAILURE_KINDS

_MAX_BRAIN_LABELS = 100
_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300)
_LATENCY = Histogram("enders_brain_call_seconds", "Latency of answered calls.", ["brain"], buckets=_BUCKETS)
_FAILURES = Counter("enders_brain_failures", "Failed attempts, retried or not.", ["brain", "kind"])
_TOKENS = Counter("enders_brain_tokens", "Input includes cached; output, reasoning.", ["brain", "kind"])
_COST = Counter("enders_brain_cost_usd", "Cost of calls whose price is known.", ["brain"])
_UP = Gauge("enders_brain_up", "0 from a fault that stops the brain until its next reply.", ["brain"])
_QUEUED = Gauge("enders_brain_queued_calls", "Calls that wait for the provider's limits.", ["brain"])
_labels: set[str] = set()


class ProviderMetrics:
    def __init__(self, brain: str) -> None:
        self._brain = brain
        self.latency = _LATENCY.labels(brain)
        self.queued = _QUEUED.labels(brain)
        self.up = _UP.labels(brain)
        self.up.set(1)
        # Prometheus's `rate` misses a counter's first increment unless the counter was exported at 0.
        for kind in FAILURE_KINDS:
            _FAILURES.labels(brain, kind)
        self._cost = _COST.labels(brain)
        self._tokens = {
            kind: _TOKENS.labels(brain, kind) for kind in ("input", "cached", "output", "reasoning")
        }

    def record_failure(self, kind: str) -> None:
        _FAILURES.labels(self._brain, kind).inc()

    def record_bill(self, tokens: TokenCounts, cost_usd: float | None) -> None:
        for kind, counter in self._tokens.items():
            if count := getattr(tokens, kind):
                counter.inc(count)
        if cost_usd:
            self._cost.inc(cost_usd)


def get_provider_metrics(brain: str) -> ProviderMetrics:
    """Brain names are user input, so names beyond the first `_MAX_BRAIN_LABELS` share the label `other`."""
    if len(_labels) < _MAX_BRAIN_LABELS:
        _labels.add(brain)
    return _get_cached_metrics(brain if brain in _labels else "other")


_get_cached_metrics = cache(ProviderMetrics)
