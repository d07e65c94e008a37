"""Converts a stored record to the REST models. It needs only the record, not the simulation."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import orjson

from enders_api.schemas import Episode, EpisodeSummary, Event, Finding, Step, Verdict
from enders_api.v1 import record_pb2
from enders_api.v1.decision_pb2 import Decision
from enders_api.v1.environment_pb2 import Task
from enders_api.v1.record_pb2 import Entry, StepStatus
from enders_api.v1.store_pb2 import EpisodeState, EpisodeStatus
from enders_common.plugin.payloads import decode_payload, get_environment_name
from enders_common.plugin.registry import get_stored_environment
from enders_common.serialization.enums import get_enum_name, get_enum_values
from enders_common.serialization.messages import message_to_dict
from enders_common.serialization.reasoning import extract_reasoning
from enders_gateway.episodes.ids import split_episode_id
from enders_gateway.episodes.usage import build_usage_row

Row = dict[str, Any]

_STATUSES = {number: name for name, number in get_enum_values(StepStatus.DESCRIPTOR).items()}
_HANDOVER_TEXT = "The agent starts a new conversation, without the earlier turns."
_BLANK_STEP: Row = dict.fromkeys(Step.model_fields)
_BLANK_FINDING: Row = dict.fromkeys(Finding.model_fields)


def build_episode_summary(state: EpisodeState) -> EpisodeSummary:
    return EpisodeSummary(**build_episode_row(state))


def build_episode(state: EpisodeState, record: Sequence[Entry]) -> Episode:
    header = next((entry.header for entry in record if entry.HasField("header")), record_pb2.Header())
    briefings = {seat.actor: seat.briefing for seat in header.seats}
    tools = {tool.name: tool for briefing in briefings.values() for tool in briefing.tools}
    return Episode(
        **build_episode_row(state),
        instructions={actor: briefing.instructions for actor, briefing in briefings.items()},
        tools=[
            message_to_dict(tool) | {"parameters": orjson.loads(tool.parameters)} for tool in tools.values()
        ],
        truth=decode_payload(header),
        steps=build_steps(record),
        events=_build_events(header, record),
        findings=build_findings(record),
        verifier_version=state.verdict.verifier_version,
        earlier_verdicts=[
            Verdict(**message_to_dict(verdict, defaults=True)) for verdict in state.earlier_verdicts
        ],
        earlier_findings=[build_finding(finding) for entry in record for finding in entry.earlier_findings],
    )


def _build_events(header: record_pb2.Header, record: Sequence[Entry]) -> list[Event]:
    environment, events, step_count = get_stored_environment(get_environment_name(header)), list[Event](), 0
    handover_turns = {
        (entry.decision.actor, entry.decision.turn)
        for entry in record
        if entry.decision.observation.resets_history
    }
    for entry in record:
        if entry.HasField("step"):
            if (turn := (entry.step.actor, entry.step.turn)) in handover_turns:
                handover_turns.remove(turn)
                events.append(Event(before_step=step_count, text=_HANDOVER_TEXT, kind="handover"))
            step_count += 1
            changes = environment.list_state_changes(entry.step)
            events += [Event(before_step=step_count, text=text, kind="change") for text in changes]
        elif entry.event.text:
            events.append(Event(before_step=step_count, text=entry.event.text))
    return sorted(events, key=lambda event: (event.before_step, event.kind == "event"))


def build_steps(record: Sequence[Entry]) -> list[Step]:
    return [Step(**row) for row in build_step_rows(record)]


def build_step_rows(record: Sequence[Entry]) -> list[Row]:
    """Returns dicts with the fields of `Step`, which exports write much faster than models."""
    rows, decisions, findings_by_step = (
        [],
        dict[tuple[str, int], Decision](),
        defaultdict[int, list[Row]](list),
    )
    turns: dict[tuple[str, int], Row] = {}
    outcomes = _collect_step_outcomes(record)
    for entry in record:
        body = entry.WhichOneof("body")
        if body == "decision":
            decision = entry.decision
            decisions[decision.actor, decision.turn] = decision
        for finding in entry.findings[:]:
            findings_by_step[finding.step].append(_build_finding_row(finding, outcomes.get(finding.step)))
        if body != "step":
            continue
        step = entry.step
        key, call = (step.actor, step.turn), step.call
        if row := turns.get(key):
            row = row | {"usage": None, "latency_seconds": None, "raw_reply": None, "reasoning": None}
        else:
            row = turns[key] = _build_turn_row(entry.episode_id, key, decisions.get(key) or Decision())
        row["index"] = step.index
        row["action"] = {"name": call.name, "arguments": parse_arguments(call.arguments)}
        outcome = outcomes.get(step.index, step)
        row["status"] = _STATUSES.get(outcome.status, "")
        row["result"] = outcome.result
        row["findings"] = findings_by_step[step.index]
        row["request_id"] = step.request_id
        rows.append(row)
    return rows


def _collect_step_outcomes(record: Sequence[Entry]) -> dict[int, record_pb2.StepOutcome]:
    events = (entry.event for entry in record if entry.HasField("event"))
    return {outcome.step: outcome for event in events for outcome in event.step_outcomes}


def _build_turn_row(episode_id: str, key: tuple[str, int], decision: Decision) -> Row:
    reply, observation, row = decision.reply, decision.observation, _BLANK_STEP.copy()
    row["episode_id"] = episode_id
    row["actor"], row["turn"] = key
    row["observation"] = "\n".join(filter(None, (*observation.results[:], observation.text)))
    row["explanation"] = reply.explanation
    row["usage"] = build_usage_row(reply.usage)
    row["latency_seconds"] = reply.latency_seconds
    row["raw_reply"] = reply.raw.decode(errors="replace")
    row["stop_reason"] = reply.stop_reason
    row["repairs"] = reply.repairs[:]
    row["reasoning"] = extract_reasoning(reply.raw)
    return row


def build_episode_row(state: EpisodeState) -> Row:
    verdict = state.verdict
    return {
        "episode_id": state.episode_id,
        "run_id": split_episode_id(state.episode_id)[0],
        "model": state.model,
        "prompt": state.prompt,
        "seed": state.task.seed,
        "repeat": state.repeat,
        "status": get_enum_name(EpisodeStatus, state.status),
        "state_hash": state.end.state_hash or None,
        "passed": verdict.passed if verdict.HasField("passed") else None,
        "ended_by": state.end.reason or None,
        "fault": state.fault.message or None,
        "counts": dict(sorted(verdict.counts.items())),
        "totals": dict(sorted(verdict.totals.items())),
        "decisions": state.decisions,
        "usage": build_usage_row(state.usage),
        **_get_task_fields(state.task),
    }


def _get_task_fields(task: Task) -> Row:
    """A JSON payload is nested, because its keys may vary between tasks or equal the row's own."""
    payload = decode_payload(task, include_defaults=True)
    if not task.HasField("plugin"):
        return payload
    facets = {
        "cluster": task.cluster,
        "variant": task.variant,
        "level": task.level,
        "split": task.split or "train",
    }
    return {"case_id": task.id, **facets, "task": payload}


def build_findings(record: Sequence[Entry]) -> list[Finding]:
    return [Finding(**row) for row in build_finding_rows(record)]


def build_finding_rows(record: Sequence[Entry]) -> list[Row]:
    outcomes = _collect_step_outcomes(record)
    findings = (finding for entry in record for finding in entry.findings)
    return [_build_finding_row(finding, outcomes.get(finding.step)) for finding in findings]


def build_finding(finding: record_pb2.Finding) -> Finding:
    return Finding(**_build_finding_row(finding))


def _build_finding_row(finding: record_pb2.Finding, outcome: record_pb2.StepOutcome | None = None) -> Row:
    """A violation is found when its action is ordered, so a later `outcome` is appended to its message."""
    row = _BLANK_FINDING | message_to_dict(finding, defaults=True)
    if outcome and finding.kind == record_pb2.FINDING_KIND_VIOLATION:
        row["message"] += f" ({outcome.result.partition('\n')[0]})"
    return row


def parse_arguments(text: str) -> object:
    # pydantic cannot serialize more deeply nested values.
    if text.count("[") + text.count("{") > 100:
        return text
    try:
        return orjson.loads(text or "{}")
    except orjson.JSONDecodeError:
        return text
