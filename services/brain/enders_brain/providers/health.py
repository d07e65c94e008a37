"""Tracks each provider's reply count, latency and failures since this service started."""

import math
import secrets
import time
from collections import Counter, deque
from collections.abc import Sequence

from enders_api.v1.brain_pb2 import BrainHealth
from enders_api.v1.decision_pb2 import ErrorInfo, Fault
from enders_brain.providers.errors import FAILURE_KINDS
from enders_brain.providers.metrics import get_provider_metrics
from enders_common.error_info import build_error_info, build_public_error

# The number of consecutive failed attempts at which a provider is reported as failing.
_FAILING_ATTEMPT_COUNT = 3


class HealthTracker:
    def __init__(self, brain: str) -> None:
        self.metrics = get_provider_metrics(brain)
        self._brain = brain
        self._instance_id = secrets.token_hex(8)
        self._updated_at = 0.0
        self._reply_count = 0
        self._latencies: deque[float] = deque(maxlen=1000)
        self._failures: Counter[str] = Counter()
        self._error: ErrorInfo | None = None
        self._consecutive_failure_count = 0

    def record_reply(self, seconds: float) -> None:
        self._reply_count += 1
        self._consecutive_failure_count = 0
        self._updated_at = time.time()
        self._latencies.append(seconds)
        self.metrics.latency.observe(seconds)
        if self._error:
            self._error = None
            self.metrics.up.set(1)

    def record_failure(self, kind: str) -> None:
        self._failures[kind] += 1
        self.metrics.record_failure(kind)
        # A healthy provider rejects bursts of calls while the rate limiter searches for its limit.
        self._consecutive_failure_count += kind != "rate_limit"
        if self._consecutive_failure_count >= _FAILING_ATTEMPT_COUNT and not self._error:
            message = f"the provider of {self._brain} {FAILURE_KINDS[kind].cause}"
            self._error, self._updated_at = build_public_error(kind, message), time.time()

    def record_fault(self, fault: Fault) -> None:
        self._error = build_error_info(fault)
        self._updated_at = time.time()
        self.metrics.up.set(0)

    def build_report(self) -> BrainHealth:
        report = BrainHealth(
            name=self._brain, replies=self._reply_count, failures=self._failures, error=self._error
        )
        report.instance_id, report.updated_at = self._instance_id, self._updated_at
        if latencies := sorted(self._latencies):
            report.p50_seconds, report.p90_seconds, report.p99_seconds = (
                _get_percentile(latencies, fraction) for fraction in (0.5, 0.9, 0.99)
            )
        return report


def _get_percentile(latencies: Sequence[float], fraction: float) -> float:
    return latencies[math.ceil(fraction * len(latencies)) - 1]
