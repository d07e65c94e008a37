"""Plays a finished episode again from its stored inputs, and compares the result."""

from collections.abc import Sequence

from enders_api.schemas import Replay
from enders_api.v1.environment_pb2 import EpisodeSpec, PlayRequest
from enders_api.v1.model_pb2 import Model
from enders_api.v1.record_pb2 import Entry
from enders_api.v1.store_pb2 import EpisodeState, Run
from enders_common import rpc
from enders_common.errors import UserError
from enders_common.plugin.registry import get_environment
from enders_gateway.clients.services import ServiceClients
from enders_gateway.episodes.ids import split_episode_id
from enders_gateway.episodes.schedule import Schedule
from enders_gateway.runs.launch import require_same_rules


async def replay_episode(
    run: Run, state: EpisodeState, record: Sequence[Entry], services: ServiceClients
) -> Replay:
    if not state.end.state_hash:
        raise UserError(f"{state.episode_id} has not ended; `enders resume {run.id}` continues it")
    await require_same_rules(run, services)
    spec = Schedule(run).build_spec(split_episode_id(state.episode_id)[1])
    spec.recorded.extend(record)
    replayed = (await play_without_brains(run, spec, services))[-1].end.state_hash
    return Replay(
        episode_id=state.episode_id,
        stored_hash=state.end.state_hash,
        replayed_hash=replayed or None,
        matches=replayed == state.end.state_hash,
    )


async def play_without_brains(run: Run, spec: EpisodeSpec, services: ServiceClients) -> list[Entry]:
    """Replaces all models with `scripted/idle`, so that a diverging replay calls no provider."""
    for model in (spec.model, *spec.lineup):
        model.CopyFrom(Model(name=model.name, provider="scripted", model_id="idle"))
    request = PlayRequest(setup=run.plan.setup, episodes=[spec])
    with rpc.translate_errors(get_environment(run.environment).host):
        responses = services.get_host_stub(run.environment).Play(iter([request]))
        return [entry async for response in responses for entry in response.entries]
