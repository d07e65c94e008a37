import threading

import pytest

from enders_api.v1.record_pb2 import Entry
from enders_api.v1.verifier_pb2 import EstimateRecurrenceRequest, VerifyRequest, VerifyResponse
from enders_verifier.servicer import MAX_INLINE_ENTRY_COUNT, VerifierServicer
from enders_verifier.statistics import comparisons
from enders_verifier.verification.session import VerificationSession


@pytest.fixture
def record_thread():
    """A stand-in for a slow function, which appends the thread that calls it to its `threads`."""

    def append_thread(*_):
        append_thread.threads.append(threading.current_thread())
        return VerifyResponse()

    append_thread.threads = []
    return append_thread


async def test_only_large_batches_are_verified_outside_the_event_loop(monkeypatch, record_thread):
    async def generate_requests():
        for entry_count in (MAX_INLINE_ENTRY_COUNT, MAX_INLINE_ENTRY_COUNT + 1):
            yield VerifyRequest(entries=[Entry()] * entry_count)

    monkeypatch.setattr(VerificationSession, "verify_entries", record_thread)
    assert len([response async for response in VerifierServicer().Verify(generate_requests(), None)]) == 2
    assert [thread is threading.current_thread() for thread in record_thread.threads] == [True, False]


async def test_statistics_are_computed_outside_the_event_loop(monkeypatch, record_thread):
    monkeypatch.setattr(comparisons, "estimate_recurrence", record_thread)
    await VerifierServicer().EstimateRecurrence(EstimateRecurrenceRequest(), None)
    assert [thread is threading.current_thread() for thread in record_thread.threads] == [False]
