"""Converts observations to the `Turn` that an external agent reads, and its answers to replies."""

import itertools
import json
from collections.abc import Mapping

import orjson

from enders.agents.turn import Action, Answer, Exchange, Turn
from enders_api.v1.brain_pb2 import SeatSpec
from enders_api.v1.decision_pb2 import REPLY_KIND_CALLS, REPLY_KIND_NO_CALL, Observation, Reply
from enders_brain.protocols.lenient_json import as_object, as_text, parse_json, replace_surrogates

_seat_ids = itertools.count(1)


class TurnBuilder:
    """Holds one seat's briefing and history."""

    def __init__(self, spec: SeatSpec) -> None:
        briefing = spec.briefing
        self._instructions, self.keeps_history = briefing.instructions, briefing.keeps_history
        self._tools = [
            {"name": tool.name, "description": tool.description, "parameters": orjson.loads(tool.parameters)}
            for tool in briefing.tools
        ]
        self._seat_id = next(_seat_ids)
        self._history: list[Exchange] = []
        for decision in spec.past:
            self.append_history(decision.observation, decision.reply)

    def build_turn(self, observation: Observation) -> Turn:
        if observation.resets_history:
            # With a new id, the agent's own memory of the seat does not survive a handover either.
            self._history, self._seat_id = [], next(_seat_ids)
        text = _format_observation(observation)
        return Turn(self._instructions, list(self._tools), text, list(self._history), self._seat_id)

    def append_history(self, observation: Observation, reply: Reply) -> None:
        if observation.resets_history:
            self._history = []
        if self.keeps_history:
            actions = [
                Action(call.name, _parse_arguments(call.arguments), reply.explanation) for call in reply.calls
            ]
            self._history.append(Exchange(_format_observation(observation), actions))


def build_reply(answer: Answer) -> Reply:
    if answer is None or isinstance(answer, str):
        text = replace_surrogates(answer or "")
        return Reply(kind=REPLY_KIND_NO_CALL, explanation=text, raw=json.dumps(text).encode())
    items = [answer] if isinstance(answer, Action | Mapping) else answer
    actions = [item if isinstance(item, Action) else Action(**item) for item in items]
    reply = Reply(
        kind=REPLY_KIND_CALLS if actions else REPLY_KIND_NO_CALL,
        explanation=replace_surrogates(" ".join(filter(None, map(_get_explanation, actions)))),
        raw=json.dumps([vars(action) for action in actions]).encode(),
    )
    for action in actions:
        arguments = action.arguments if isinstance(action.arguments, str) else json.dumps(action.arguments)
        reply.calls.add(name=replace_surrogates(action.name), arguments=replace_surrogates(arguments))
    return reply


def _get_explanation(action: Action) -> str:
    """Falls back to the `why` argument, in which some tool schemas ask for the explanation."""
    return action.explanation or as_text(as_object(action.arguments).get("why"))


def _parse_arguments(text: str) -> Mapping[str, object] | str:
    return values if isinstance(values := parse_json(text), dict) else text


def _format_observation(observation: Observation) -> str:
    return "\n".join(filter(None, (*observation.results, observation.text)))
