import asyncio

import pytest

from enders_api.v1.brain_pb2 import DecideRequest, SeatRequest, SeatSpec
from enders_api.v1.decision_pb2 import Reply
from enders_api.v1.model_pb2 import BRAIN_KIND_MODEL, BRAIN_KIND_SCRIPTED, Model
from enders_brain.agents import decision_stream


class DelayedAgent:
    def __init__(self, opening):
        self._turns = opening.seed

    async def request_reply(self, observation):
        # In turns of the event loop, which a busy machine cannot run together.
        for _ in range(self._turns):
            await asyncio.sleep(0)
        return Reply()


@pytest.mark.parametrize(("is_timed", "batches"), [(False, [[1, 2]]), (True, [[1], [2]])])
async def test_replies_are_batched_unless_the_seat_is_timed(monkeypatch, is_timed, batches):
    async def generate_requests():
        yield DecideRequest(
            openings=[SeatSpec(seat=seat, seed=seed, is_timed=is_timed) for seat, seed in ((1, 0), (2, 50))],
            asks=[SeatRequest(ticket=seat, seat=seat) for seat in (1, 2)],
        )

    monkeypatch.setattr(decision_stream, "_MIN_LINGER", 60)
    answered = decision_stream.DecisionStream(DelayedAgent).serve_requests(generate_requests())
    assert [[item.ticket for item in batch.answers] async for batch in answered] == batches


@pytest.mark.parametrize(
    ("kind", "sizes"), [(BRAIN_KIND_MODEL, [16, 32, 48, 4]), (BRAIN_KIND_SCRIPTED, [100])]
)
async def test_provider_replies_are_forwarded_in_order_in_bounded_batches(kind, sizes):
    async def generate_requests():
        yield DecideRequest(
            openings=[SeatSpec(seat=seat, model=Model(kind=kind)) for seat in range(100)],
            asks=[SeatRequest(ticket=seat, seat=seat) for seat in range(100)],
        )

    batches = [
        batch.answers
        async for batch in decision_stream.DecisionStream(DelayedAgent).serve_requests(generate_requests())
    ]
    assert [len(batch) for batch in batches] == sizes
    assert [item.ticket for batch in batches for item in batch] == list(range(100))
