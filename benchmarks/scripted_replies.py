"""Records a scripted agent's replies in an episode of `enders.make`, for tests and benchmarks to replay."""

import asyncio

from enders.agents.turn import Action, Answer
from enders.rl.environment import StepEnvironment
from enders_api.v1.model_pb2 import BRAIN_KIND_SCRIPTED
from enders_brain.agents.scripted import ScriptedAgent
from enders_common.plugin.direct_client import record_episode


def list_scripted_replies(environment: StepEnvironment, episode_index: int, profile: str) -> list[Answer]:
    """Returns the answers of `scripted/<profile>` in the caller's seat, which must be the only one."""
    plan, spec = environment.tasks.create_spec(episode_index)
    for model in (spec.model, *spec.lineup[:1]):
        model.kind, model.model_id = BRAIN_KIND_SCRIPTED, profile
    record = asyncio.run(record_episode(environment.tasks.simulation, plan.setup, spec, ScriptedAgent))
    [actor] = [seat.actor for seat in record[0].header.seats if seat.evaluated]
    replies = [entry.decision.reply for entry in record if entry.decision.actor == actor]
    return [
        [Action(call.name, call.arguments) for call in reply.calls] or reply.explanation for reply in replies
    ]
