"""Routes for scenes, live updates and visitors' seats."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Body, Depends, HTTPException
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from enders_api.v1.clock_pb2 import Clock
from enders_api.v1.decision_pb2 import Call
from enders_common.errors import ConflictError
from enders_common.serialization.enums import get_enum_name
from enders_common.serialization.messages import message_to_dict
from enders_gateway.api.dependencies import CallerDependency, GatewayDependency, SiteDependency
from enders_gateway.episodes.ids import split_episode_id
from enders_gateway.live import update_streams
from enders_gateway.live.scenes import Scene, build_scene
from enders_gateway.live.schemas import Briefing, LiveEpisode, LiveUpdate
from enders_gateway.live.visitor_seat import VISITOR, VisitorSeat

router = APIRouter()

_MAX_LISTED_EPISODES = 24
_BRIEFING_TIMEOUT_SECONDS = 30
_ShortText = Annotated[str, Field(max_length=200)]
_UPDATE_RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"model": LiveUpdate, "description": "Server-sent events."}
}


class _EventStreamResponse(StreamingResponse):
    media_type = "text/event-stream"

    def __init__(self, events: AsyncIterator[bytes], status_code: int = 200) -> None:
        super().__init__(events, status_code, {"X-Accel-Buffering": "no"})


class ActionRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(max_length=40)
    arguments: dict[_ShortText, _ShortText | bool | int] = Field({}, max_length=10)


async def _get_caller_seat(site: SiteDependency, caller: CallerDependency, run_id: str) -> VisitorSeat:
    if seat := site.seat_manager.find_seat(run_id, caller.session_id):
        return seat
    raise HTTPException(403, "you have no seat in this run, or it has ended")


SeatDependency = Annotated[VisitorSeat, Depends(_get_caller_seat)]


@router.get("/episodes/{episode_id}/scene")
async def get_scene(gateway: GatewayDependency, episode_id: str) -> Scene:
    """Returns the stored part of the episode in the form that the viewer's renderer needs."""
    # Read the status before the record, so that a run that ends in between is not reported as incomplete.
    stored = await gateway.store.read_run(split_episode_id(episode_id)[0])
    is_running = gateway.leases.is_running(stored.state)
    return build_scene(stored.run, *await gateway.read_record(episode_id), is_running)


@router.get("/live")
async def list_live_episodes(site: SiteDependency, caller: CallerDependency) -> list[LiveEpisode]:
    """Lists the episodes that are running in this gateway's world service."""
    worlds = (await site.gateway.services.list_worlds(_MAX_LISTED_EPISODES)).worlds
    return [
        LiveEpisode(
            episode_id=world.episode_id,
            run_id=(run_id := split_episode_id(world.episode_id)[0]),
            seconds=world.seconds,
            clock=get_enum_name(Clock, world.clock),
            brains=[VISITOR if name.startswith(VISITOR) else name for name in world.brains],
            open_seats=len(site.seat_manager.list_open_seats(run_id)),
            sealed=site.seat_manager.is_hidden_from(run_id, caller),
            my_seat=bool(site.seat_manager.find_seat(run_id, caller.session_id)),
        )
        for world in worlds
    ]


@router.get("/episodes/{episode_id}/frames", response_class=_EventStreamResponse, responses=_UPDATE_RESPONSES)
async def watch_episode(
    site: SiteDependency, caller: CallerDependency, episode_id: str
) -> _EventStreamResponse:
    """Streams the full state until the episode ends or a visitor takes a seat and it is hidden."""
    run_id, _ = split_episode_id(episode_id)
    await site.read_run(run_id)
    source = partial(
        update_streams.stream_spectator_updates,
        site.gateway,
        episode_id,
        partial(site.seat_manager.is_hidden_from, run_id, caller),
    )
    # Only callers from whom the episode is hidden at the same time may share a stream.
    key = (episode_id, caller if caller.role == "operator" else None)
    return _EventStreamResponse(site.broadcaster.subscribe(key, source))


@router.post("/live/{run_id}/seat", status_code=201)
async def take_seat(site: SiteDependency, caller: CallerDependency, run_id: str) -> Briefing:
    """Assigns an open seat to the caller's session until the episode ends."""
    return await get_seat(site.seat_manager.assign_seat(run_id, caller.session_id))


@router.get("/live/{run_id}/seat")
async def get_seat(seat: SeatDependency) -> Briefing:
    with suppress(TimeoutError):
        await asyncio.wait_for(seat.has_briefing.wait(), _BRIEFING_TIMEOUT_SECONDS)
        tools = [
            message_to_dict(tool) | {"parameters": orjson.loads(tool.parameters)}
            for tool in seat.briefing.tools
        ]
        return Briefing(instructions=seat.briefing.instructions, tools=tools)
    raise ConflictError("the seat is assigned to you, but the episode has not started; try again")


@router.get("/live/{run_id}/seat/frames", response_class=_EventStreamResponse, responses=_UPDATE_RESPONSES)
async def watch_from_seat(site: SiteDependency, seat: SeatDependency, run_id: str) -> _EventStreamResponse:
    """Streams only what the caller's actor perceives."""
    source = partial(update_streams.stream_player_updates, site.gateway, run_id, seat, seat.session_id)
    return _EventStreamResponse(site.broadcaster.subscribe((seat, seat.session_id), source))


@router.delete("/live/{run_id}/seat", status_code=204)
async def leave_seat(seat: SeatDependency) -> None:
    """Opens the seat to another visitor. The episode stays hidden until it ends."""
    seat.release_seat()


@router.post("/live/{run_id}/seat/actions", status_code=204)
async def submit_actions(
    seat: SeatDependency, actions: Annotated[list[ActionRequest], Body(min_length=1, max_length=4)]
) -> None:
    """A visitor has the same tools and turns as a model. Actions sent between turns are queued."""
    seat.submit_calls([Call(name=action.name, arguments=json.dumps(action.arguments)) for action in actions])
