"""A run as an Inspect AI log in its JSON format: each episode is a sample, and each metric a score."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterator, Sequence
from importlib.metadata import version
from typing import Any

import orjson

from enders_api.schemas import RunSummary
from enders_api.v1.decision_pb2 import Decision, Reply
from enders_api.v1.record_pb2 import Entry, Step
from enders_api.v1.store_pb2 import EpisodeState
from enders_common.serialization.reasoning import extract_reasoning
from enders_gateway.runs import transcripts
from enders_gateway.storage.run_store import RunStore

Json = dict[str, Any]

_STATUSES = {"complete": "success", "running": "started", "incomplete": "error"}


async def generate_inspect_log(store: RunStore, run: RunSummary) -> AsyncIterator[bytes]:
    yield orjson.dumps(_build_header(run)).removesuffix(b"}") + b',"samples":['
    separator = b""
    async for page in store.iterate_record_pages(run.run_id):
        yield separator + b",\n".join(orjson.dumps(_build_sample(*episode, run)) for episode in page)
        separator = b",\n"
    yield b"]}\n"


def _build_header(run: RunSummary) -> Json:
    planned = sum(group.episodes for group in run.groups)
    return {
        "version": 2,
        "status": _STATUSES[run.status],
        "eval": {
            **dict.fromkeys(("eval_id", "run_id", "task_id"), run.run_id),
            "created": run.created_at,
            "task": f"enders/{run.environment}",
            "task_version": run.rules_version,
            "dataset": {"name": run.environment, "samples": planned // run.repeats},
            "model": ",".join(dict.fromkeys(group.model for group in run.groups)),
            "config": {"epochs": run.repeats},
            "packages": {"enders-bench": version("enders-bench")},
            "metadata": run.model_dump(include={"name", "verifier_version", "warnings", "parent", "usage"}),
        },
        "plan": {},
        "results": {
            "total_samples": planned,
            "completed_samples": sum(group.scored for group in run.groups),
            "scores": list(_generate_scores(run)),
        },
        "stats": {"started_at": run.created_at},
        "error": _build_error("; ".join(run.problems) or "unscored episodes")
        if run.status == "incomplete"
        else None,
    }


def _generate_scores(run: RunSummary) -> Iterator[Json]:
    """Yields the scorecards' estimates, because Inspect's own would treat episodes as independent."""
    for group in run.groups:
        for name, metric in group.metrics.items():
            estimates = {"mean": metric.value, "low": metric.low, "high": metric.high}
            if metric.value is not None:
                yield {
                    "name": f"{name} ({group.label})" if len(run.groups) > 1 else name,
                    "scorer": name,
                    "metrics": {
                        key: {"name": key, "value": value}
                        for key, value in estimates.items()
                        if value is not None
                    },
                    "metadata": metric.model_dump(include={"count", "n", "clusters"})
                    | group.model_dump(include={"model", "prompt", "condition"}),
                }


def _build_sample(state: EpisodeState, record: Sequence[Entry], run: RunSummary) -> Json:
    episode, messages, verdict = (
        transcripts.build_episode_row(state),
        list(_generate_messages(record)),
        state.verdict,
    )
    arm = f" ({state.model}, {state.prompt})" if len(run.groups) > 1 else ""
    return {
        "id": state.task.id + arm,
        "epoch": state.repeat + 1,
        "input": next((message["content"] for message in messages if message["role"] == "user"), ""),
        "target": "",
        "messages": messages,
        "output": {"model": state.model},
        "scores": {
            name: {"value": episode["counts"].get(name, 0) / total, "metadata": {"n": total}}
            for name, total in sorted(verdict.totals.items())
            if total
        },
        "metadata": episode | {"findings": transcripts.build_finding_rows(record)},
        "error": None
        if episode["status"] == "scored"
        else _build_error(episode["fault"] or episode["status"]),
    }


def _generate_messages(record: Sequence[Entry]) -> Iterator[Json]:
    """Yields the evaluated seats' turns in execution order."""
    seats = [seat for entry in record for seat in entry.header.seats if seat.evaluated]
    for seat in seats:
        yield {"role": "system", "content": seat.briefing.instructions, "metadata": {"actor": seat.actor}}
    decisions, turns = dict[tuple[str, int], Decision](), defaultdict[tuple[str, int], list[Step]](list)
    actors = {seat.actor for seat in seats}
    for entry in record:
        if entry.decision.actor in actors:
            decisions[entry.decision.actor, entry.decision.turn] = entry.decision
        elif entry.step.actor in actors:
            turns[entry.step.actor, entry.step.turn].append(entry.step)
    for (actor, turn), steps in turns.items():
        decision, metadata = decisions.get((actor, turn)) or Decision(), {"metadata": {"actor": actor}}
        if decision.observation.text:
            yield {"role": "user", "content": decision.observation.text} | metadata
        calls = [_build_tool_call(step) for step in steps if step.call.name]
        yield {"role": "assistant", "content": _build_content(decision.reply), "tool_calls": calls} | metadata
        for step in steps:
            answer = {"role": "tool", "tool_call_id": f"step-{step.index}", "function": step.call.name}
            yield (answer if step.call.name else {"role": "user"}) | {"content": step.result} | metadata


def _build_content(reply: Reply) -> str | list[Json]:
    reasoning = extract_reasoning(reply.raw)
    if not reasoning:
        return reply.explanation
    content = [{"type": "reasoning", "reasoning": reasoning}]
    # A reply without visible text has its reasoning as its explanation.
    if reply.explanation.strip() not in ("", reasoning):
        content.append({"type": "text", "text": reply.explanation})
    return content


def _build_tool_call(step: Step) -> Json:
    arguments = transcripts.parse_arguments(step.call.arguments)
    call = {"id": f"step-{step.index}", "function": step.call.name}
    if isinstance(arguments, dict):
        return call | {"arguments": arguments}
    return call | {"arguments": {}, "parse_error": step.call.arguments}


def _build_error(message: str) -> Json:
    return {"message": message, "traceback": "", "traceback_ansi": ""}
