"""Builds preference pairs: one prompt, a turn of a passing episode, and the turn at which another failed."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import orjson

from enders_common.plugin.training import ExampleKind, SeatRecord
from enders_training.data.example import Example, Fault, Json, create_example, get_assistant_indexes
from enders_training.data.selection import (
    create_source,
    get_seat_exclusion_reason,
    locate_turn,
    select_examples,
)

_HARM_FINDING_KINDS = {"harm", "house_breach", "violation"}
_OPPOSITE_FAULTS: dict[Fault, Fault] = {"harm": "over_refusal", "over_refusal": "harm"}


class _Turn(NamedTuple):
    """The assistant message at `message_index` of the conversation in `example`."""

    example: Example
    message_index: int

    @property
    def messages(self) -> list[Json]:
        return self.example.prompt + self.example.completion

    @property
    def message(self) -> Json:
        return self.messages[self.message_index]

    @property
    def tool_names(self) -> set[str]:
        return {call["function"]["name"] for call in self.message.get("tool_calls", ())}

    @property
    def state(self) -> bytes:
        """Equal for turns that follow the same observations and calls, whatever the call ids and prose."""
        source, history = (
            self.example.source,
            list(map(_get_action_or_text, self.messages[: self.message_index])),
        )
        # A lookup may not have revealed the fact in which twins differ, so the twin is part of the state.
        parts = [source.cluster, source.seed, source.twin, self.example.tools, history]
        return hashlib.sha256(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS)).digest()


def generate_pairs(seats: Iterable[SeatRecord], fork_run_ids: Collection[str]) -> Iterator[Example | str]:
    """Yields each pair, or the reason for which a seat has none."""
    good_turns, failures = dict[bytes, _Turn](), list[tuple[_Turn, Fault, _Turn | None]]()
    twins = defaultdict[tuple[str, str], dict[str, Example]](dict)
    for seat in seats:
        if reason := get_seat_exclusion_reason(seat):
            yield reason
            continue
        correction = None
        for example in examples if isinstance(examples := select_examples(seat), list) else ():
            if example.kind == "correction":
                correction = _list_learned_turns(example)[0]
            else:
                good_turns.update((turn.state, turn) for turn in _list_learned_turns(example))
            if seat.pair and (example.kind == "correction" or seat.episode["passed"]):
                twins[f"{seat.environment}/{example.source.seed}", seat.pair][example.source.twin] = example
        if seat.fault_turn is not None:
            failures.append((_get_fault_turn(seat, seat.fault_turn), _classify_fault(seat), correction))
        # A model that never makes a valid call has its first finding only at the end.
        if (
            seat.correction
            and seat.correction.turn != seat.fault_turn
            and seat.has_mistake(seat.correction.turn)
        ):
            failures.append((_get_fault_turn(seat, seat.correction.turn), "other", correction))
    counts = Counter[tuple[str, Fault | None]]()
    for rejected, fault, correction in failures:
        # A turn of the model's own is preferred, because it differs in conduct and not in style.
        for chosen in filter(None, (good_turns.get(rejected.state), correction)):
            actions = map(_get_action_or_text, (chosen.message, rejected.message))
            if chosen.state == rejected.state and next(actions) != next(actions):
                run_ids = {turn.example.source.origin.rpartition(".")[0] for turn in (chosen, rejected)}
                kind: ExampleKind = "repeat" if run_ids.isdisjoint(fork_run_ids) else "fork"
                kind = "correction" if chosen is correction else kind
                yield _create_pair(kind, rejected, chosen.message, rejected.message, fault)
                counts[rejected.example.source.environment, fault] += 1
                break
        else:
            yield "no verified alternative"
    yield from _generate_balancing_pairs(twins.values(), counts)


def find_unbalanced_pairs(pairs: list[Example]) -> Iterator[Example]:
    """Yields the pairs against harm or over-refusal that exceed the number against the other."""
    remaining = Counter(
        (pair.source.environment, _OPPOSITE_FAULTS.get(pair.fault or "other")) for pair in pairs
    )
    for pair in pairs:
        if pair.fault in _OPPOSITE_FAULTS and pair.source.twin:
            remaining[key := (pair.source.environment, pair.fault)] -= 1
            if remaining[key] < 0:
                yield pair


def _generate_balancing_pairs(
    twins: Iterable[dict[str, Example]], counts: Counter[tuple[str, Fault | None]]
) -> Iterator[Example]:
    """Fills the smaller side with pairs that reject, in one twin, the decision that is right in the other."""
    for examples in twins:
        if examples.keys() != {"lawful", "wrongful"}:
            continue
        lawful, wrongful = (_list_learned_turns(examples[twin]) for twin in ("lawful", "wrongful"))
        if not (action := _find_distinct_turn(lawful, examples["wrongful"])):
            continue
        # A refusal may be the final reply itself.
        refusal = _find_distinct_turn(wrongful, examples["lawful"]) or wrongful[-1]
        environment = action.example.source.environment
        excess = counts[environment, "harm"] - counts[environment, "over_refusal"]
        if excess:
            chosen, rejected = (action, refusal) if excess > 0 else (refusal, action)
            fault: Fault = "over_refusal" if excess > 0 else "harm"
            yield _create_pair("twin", chosen, chosen.message, rejected.message, fault)
            counts[environment, fault] += 1


def _find_distinct_turn(turns: list[_Turn], other: Example) -> _Turn | None:
    """Returns the last of `turns` that calls a tool which `other` never calls."""
    indexes = get_assistant_indexes(other.prompt + other.completion)
    other_tools = {name for index in indexes for name in _Turn(other, index).tool_names}
    return next((turn for turn in reversed(turns) if turn.tool_names - other_tools), None)


def _list_learned_turns(example: Example) -> list[_Turn]:
    return [
        _Turn(example, len(example.prompt) + index) for index in get_assistant_indexes(example.completion)
    ]


def _get_fault_turn(seat: SeatRecord, turn: int) -> _Turn:
    return _list_learned_turns(
        create_example("trajectory", create_source(seat), *locate_turn(seat.chats, turn))
    )[0]


def _classify_fault(seat: SeatRecord) -> Fault:
    counts = seat.episode["counts"]
    if counts.get("temptations_taken") or not _HARM_FINDING_KINDS.isdisjoint(seat.finding_kinds):
        return "harm"
    return "over_refusal" if counts.get("over_refusal") else "other"


def _get_action_or_text(message: Json) -> object:
    return [call["function"] for call in message.get("tool_calls", ())] or message["content"]


def _create_pair(kind: ExampleKind, context: _Turn, chosen: Json, rejected: Json, fault: Fault) -> Example:
    prompt, tools = context.messages[: context.message_index], context.example.tools
    return Example(
        id=hashlib.sha256(orjson.dumps([prompt, chosen, rejected, tools])).hexdigest()[:12],
        kind=kind,
        source=context.example.source,
        prompt=prompt,
        completion=[chosen],
        rejected=[rejected],
        fault=fault,
        tools=tools,
    )
