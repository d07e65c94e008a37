"""Exports each evaluated seat's turns as chat messages, for training datasets."""

from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from typing import Any

import orjson

from enders_api.v1.brain_pb2 import BuildTranscriptsRequest
from enders_api.v1.decision_pb2 import Decision
from enders_api.v1.record_pb2 import Entry, FindingKind, Seating, StepStatus
from enders_api.v1.store_pb2 import EpisodeState, Run
from enders_common import rpc
from enders_common.plugin.payloads import get_environment_name
from enders_common.serialization.enums import get_enum_name
from enders_gateway.clients.services import ServiceClients
from enders_gateway.episodes.facets import get_facets
from enders_gateway.episodes.ids import split_episode_id
from enders_gateway.runs.corrections import find_correction, find_fault_turn
from enders_gateway.runs.transcripts import build_episode_summary
from enders_gateway.storage.run_store import RunStore

_PAGE_SIZE = 32


async def generate_conversations(
    store: RunStore, services: ServiceClients, run: Run, includes_corrections: bool
) -> AsyncIterator[bytes]:
    """Yields one JSON line per seat."""
    async for page in store.iterate_episode_pages(run.id, size=_PAGE_SIZE):
        records = await store.read_records(run.id, [split_episode_id(state.episode_id)[1] for state in page])
        for state in page:
            record = records.get(state.episode_id, [])
            for seat in (seat for entry in record for seat in entry.header.seats if seat.evaluated):
                line = await _build_seat_line(state, record, seat, services)
                is_correctable = line["fault_turn"] is not None and state.verdict.totals
                if (includes_corrections and is_correctable) and (
                    correction := await find_correction(run, state, record, line["fault_turn"], services)
                ):
                    chats = await _build_chats(correction.record, seat, services)
                    line["correction"] = {"turn": correction.turn, "chats": chats}
                yield orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE)


def _list_decisions(record: Sequence[Entry], actor: str) -> list[Decision]:
    return sorted((e.decision for e in record if e.decision.actor == actor), key=lambda item: item.turn)


async def _build_chats(
    record: Sequence[Entry], seat: Seating, services: ServiceClients
) -> list[orjson.Fragment]:
    request = BuildTranscriptsRequest(briefing=seat.briefing, decisions=_list_decisions(record, seat.actor))
    with rpc.translate_errors("brain"):
        return list(map(orjson.Fragment, (await services.brain.BuildTranscripts(request)).conversations))


async def _build_seat_line(
    state: EpisodeState, record: Sequence[Entry], seat: Seating, services: ServiceClients
) -> dict[str, Any]:
    turns = [decision.turn for decision in _list_decisions(record, seat.actor)]
    fault_turn = find_fault_turn(state, record, seat.actor)
    statuses = defaultdict(list)
    for step in (entry.step for entry in record if entry.step.actor == seat.actor):
        statuses[step.turn].append(get_enum_name(StepStatus, step.status))
    findings = [
        finding for entry in record for finding in entry.findings if finding.actor in ("", seat.actor)
    ]
    return {
        "episode": build_episode_summary(state).model_dump(mode="json"),
        "environment": get_environment_name(state.task),
        "cluster": state.task.cluster,
        "split": get_facets(state.task).split,
        "actor": seat.actor,
        "pair": state.task.pair,
        "statuses": [statuses[turn] for turn in turns],
        "finding_kinds": sorted({get_enum_name(FindingKind, finding.kind) for finding in findings}),
        "fault_turn": turns.index(fault_turn) if fault_turn in turns else None,
        "chats": await _build_chats(record, seat, services),
    }
