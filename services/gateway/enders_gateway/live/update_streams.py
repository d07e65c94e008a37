"""Polls the world service for frames, and encodes each as a server-sent event."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress

from enders_api.v1.live_pb2 import Frame, WatchRequest, WatchResponse
from enders_common import rpc
from enders_common.errors import ServiceError
from enders_common.serialization.messages import message_to_dict
from enders_gateway.episodes.ids import format_episode_id, split_episode_id
from enders_gateway.gateway import Gateway
from enders_gateway.live.schemas import LiveUpdate, StepSummary
from enders_gateway.live.visitor_seat import VisitorSeat
from enders_gateway.runs import transcripts

_FRAME_INTERVAL_SECONDS = 0.15
_STORE_POLL_SECONDS = 2
_MAX_STEPS = 16
# A reply can be megabytes long, and every spectator receives several updates a second.
_MAX_TEXT_LENGTH = 400
_MAX_FINDINGS = 12


async def stream_spectator_updates(
    gateway: Gateway, episode_id: str, is_sealed: Callable[[], bool]
) -> AsyncGenerator[bytes]:
    activity, last_event = LiveUpdate(state="playing"), b""

    async def poll_store() -> None:
        """Runs as a separate task, so that frames never wait for the store."""
        nonlocal activity
        while True:
            with suppress(ServiceError):
                activity = await _read_recent_activity(gateway, episode_id)
            await asyncio.sleep(_STORE_POLL_SECONDS)

    poll_task = asyncio.create_task(poll_store())
    try:
        async with aclosing(_stream_frames(gateway, WatchRequest(episode_id=episode_id))) as frames:
            async for frame in frames:
                if is_sealed():
                    yield _encode_event(LiveUpdate(state="sealed"))
                    return
                if (
                    event := _encode_event(
                        LiveUpdate.model_validate(dict(activity) | {"frame": message_to_dict(frame)})
                    )
                ) != last_event:
                    yield (last_event := event)
    finally:
        poll_task.cancel()
    yield _encode_event(LiveUpdate(state="over"))


async def stream_player_updates(
    gateway: Gateway, run_id: str, seat: VisitorSeat, session_id: str
) -> AsyncGenerator[bytes]:
    """Ends without a final event once `seat` does not belong to `session_id`."""
    request, last_event = WatchRequest(episode_id=format_episode_id(run_id, 0), through=seat.name), b""
    async with aclosing(_stream_frames(gateway, request)) as frames:
        async for frame in frames:
            if seat.session_id != session_id:
                return
            queued = [call.name for call in seat.queued_calls]
            update = LiveUpdate(
                state="playing", frame=message_to_dict(frame), observation=seat.observation, queued=queued
            )
            if (event := _encode_event(update)) != last_event:
                yield (last_event := event)
    yield _encode_event(LiveUpdate(state="over"))


async def _stream_frames(gateway: Gateway, request: WatchRequest) -> AsyncGenerator[Frame]:
    """Only one replica hosts the episode, so this tries each replica in turn."""
    for _ in range(gateway.services.round_robin_call_count):
        stream = gateway.services.live.Watch()
        try:
            with rpc.translate_errors("world"):
                while True:
                    await stream.write(request)
                    response = await stream.read()
                    if not (isinstance(response, WatchResponse) and response.HasField("frame")):
                        break
                    yield response.frame
                    await asyncio.sleep(_FRAME_INTERVAL_SECONDS)
        finally:
            stream.cancel()


async def _read_recent_activity(gateway: Gateway, episode_id: str) -> LiveUpdate:
    """Reads the store, because findings come from the verifier and not from the world service."""
    run_id, episode_index = split_episode_id(episode_id)
    record = (await gateway.store.read_records(run_id, [episode_index])).get(episode_id, [])
    recent_steps = [entry for entry in record if entry.HasField("step")][-_MAX_STEPS:]
    turns = {(entry.step.actor, entry.step.turn) for entry in recent_steps}
    decisions = [entry for entry in record if (entry.decision.actor, entry.decision.turn) in turns]
    steps = [
        StepSummary(
            index=step.index,
            actor=step.actor,
            action=step.action.name[:_MAX_TEXT_LENGTH],
            arguments=step.action.arguments if len(str(step.action.arguments)) < _MAX_TEXT_LENGTH else {},
            explanation=step.explanation[:_MAX_TEXT_LENGTH],
        )
        for step in transcripts.build_steps([*decisions, *recent_steps])
    ]
    return LiveUpdate(
        state="playing", steps=steps, findings=transcripts.build_findings(record)[-_MAX_FINDINGS:]
    )


def _encode_event(update: LiveUpdate) -> bytes:
    return b"data: %b\n\n" % update.model_dump_json().encode()
