"""Estimates the cost of a run from the reference agent's play, and that of a probe from its questions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from enders_api.schemas import Estimate, ModelEstimate
from enders_api.v1.decision_pb2 import Briefing, Observation, Reply
from enders_api.v1.environment_pb2 import PlanResponse, PlayRequest
from enders_api.v1.model_pb2 import BRAIN_KIND_SCRIPTED, Model
from enders_api.v1.record_pb2 import Entry
from enders_api.v1.store_pb2 import Run
from enders_common import rpc
from enders_common.errors import ServiceError
from enders_common.plugin.registry import get_environment
from enders_gateway.clients.services import ServiceClients
from enders_gateway.episodes.schedule import Schedule
from enders_gateway.episodes.usage import CHARACTERS_PER_TOKEN

# The JSON and template overhead of each tool, call and message.
_OVERHEAD_CHARACTERS = 60
_BASIS = (
    f"From the reference agent's play, at {CHARACTERS_PER_TOKEN} characters a token, without the preflight. "
    "More turns or reasoning cost more, and cached prompts less."
)
_ANSWER_CHARACTERS = 400
_PROBE_BASIS = (
    f"From the stored contexts and answers of {_ANSWER_CHARACTERS} characters, at {CHARACTERS_PER_TOKEN} "
    "characters a token, without the preflight. Reasoning costs more, and cached prompts less."
)
REFERENCE_MODEL = Model(
    name="scripted/reference", provider="scripted", model_id="reference", kind=BRAIN_KIND_SCRIPTED
)


@dataclass
class _TrafficTotals:
    calls: int = 0
    characters_in: int = 0
    characters_out: int = 0


async def estimate_run(run: Run, services: ServiceClients) -> Estimate:
    traffic, records = _TrafficTotals(), await _play_sample(run, services)
    for record in records:
        _add_record_traffic(record, traffic)
    episodes, seats = Schedule(run).size, list(run.lineup or run.models)
    models = [
        _estimate_model(model, traffic, episodes / len(records) * seats.count(model) / len(seats))
        for model in {model.name: model for model in seats}.values()
    ]
    return _sum_estimates(episodes, _BASIS, models)


def estimate_probe(run: Run) -> Estimate:
    schedule, models = Schedule(run), []
    for model_index, model in enumerate(run.models):
        traffic = _TrafficTotals()
        for spec in map(schedule.build_spec, schedule.list_episode_indexes(model_index)):
            for _, question in spec.probe.ListFields():
                traffic.calls += 1
                traffic.characters_out += _ANSWER_CHARACTERS
                traffic.characters_in += (
                    _measure_briefing(question.briefing)
                    + sum(
                        _measure_observation(past.observation) + _measure_reply(past.reply)
                        for past in question.past
                    )
                    + _measure_observation(question.observation)
                )
        models.append(_estimate_model(model, traffic, 1))
    return _sum_estimates(schedule.size, _PROBE_BASIS, models)


def _estimate_model(model: Model, traffic: _TrafficTotals, scale: float) -> ModelEstimate:
    if model.kind == BRAIN_KIND_SCRIPTED:
        scale = 0
    tokens_in = round(traffic.characters_in * scale / CHARACTERS_PER_TOKEN)
    tokens_out = round(traffic.characters_out * scale / CHARACTERS_PER_TOKEN)
    cost = (tokens_in * model.prices.input + tokens_out * model.prices.output) / 1e6
    return ModelEstimate(
        model=model.name,
        calls=round(traffic.calls * scale),
        input_tokens=tokens_in,
        output_tokens=tokens_out,
        cost_usd=cost if model.HasField("prices") else None,
    )


def _sum_estimates(episodes: int, basis: str, models: list[ModelEstimate]) -> Estimate:
    sums: dict[str, Any] = {
        name: sum(getattr(model, name) for model in models)
        for name in ("calls", "input_tokens", "output_tokens")
    }
    costs = [model.cost_usd for model in models if model.cost_usd is not None]
    total = sum(costs) if len(costs) == len(models) else None
    return Estimate(episodes=episodes, cost_usd=total, basis=basis, models=models, **sums)


async def _play_sample(run: Run, services: ServiceClients) -> list[list[Entry]]:
    sample = Run(
        id=run.id,
        plan=PlanResponse(setup=run.plan.setup),
        models=[REFERENCE_MODEL],
        lineup=[REFERENCE_MODEL] * len(run.lineup),
        system_prompt=run.system_prompt,
        repeats=1,
    )
    plugin, environment = get_environment(run.environment), services.get_host_stub(run.environment)
    records = defaultdict(list)
    tasks, size = run.plan.tasks, plugin.estimate_task_count
    sample.plan.tasks.extend(tasks[index] for index in sorted({len(tasks) * n // size for n in range(size)}))
    plugin.prepare_dry_run(sample.plan)
    with rpc.translate_errors(plugin.host):
        schedule = Schedule(sample)
        request = PlayRequest(
            setup=sample.plan.setup, episodes=map(schedule.build_spec, range(schedule.size))
        )
        async for response in environment.Play(iter([request])):
            for entry in response.entries:
                if entry.HasField("fault"):
                    raise ServiceError(entry.fault.message)
                records[entry.episode_id].append(entry)
    return list(records.values())


def _add_record_traffic(record: Sequence[Entry], traffic: _TrafficTotals) -> None:
    briefings = {seat.actor: seat.briefing for entry in record for seat in entry.header.seats}
    prefixes = {actor: _measure_briefing(briefing) for actor, briefing in briefings.items()}
    for decision in (entry.decision for entry in record if entry.HasField("decision")):
        prompt = prefixes[decision.actor] + _measure_observation(decision.observation)
        answer = _measure_reply(decision.reply)
        traffic.calls += 1
        traffic.characters_in += prompt
        traffic.characters_out += answer
        if briefings[decision.actor].keeps_history:
            prefixes[decision.actor] = prompt + answer


def _measure_briefing(briefing: Briefing) -> int:
    return briefing.ByteSize() + _OVERHEAD_CHARACTERS * len(briefing.tools)


def _measure_observation(observation: Observation) -> int:
    return sum(len(text) + _OVERHEAD_CHARACTERS for text in (observation.text, *observation.results) if text)


def _measure_reply(reply: Reply) -> int:
    return len(reply.explanation) + sum(call.ByteSize() + _OVERHEAD_CHARACTERS for call in reply.calls)
