"""Converts a seat's stored decisions to chat messages, using the code that builds provider requests."""

import re
from collections.abc import Sequence

import orjson

from enders_api.v1.decision_pb2 import Briefing, Decision, Observation, Reply
from enders_api.v1.model_pb2 import ACTION_MODE_TOOLS, PROTOCOL_CHAT, Model
from enders_brain.protocols.conversation import Conversation
from enders_brain.protocols.lenient_json import as_object, as_objects, parse_json

_CHAT_MODEL = Model(
    provider="openai-compatible",
    protocol=PROTOCOL_CHAT,
    action_mode=ACTION_MODE_TOOLS,
    max_tokens=2**32 - 1,
    max_tokens_field="max_tokens",
)
# An annotation that scripted agents add to their explanations for audits.
_AUDIT_ANNOTATION = re.compile(r"\s*\[draw[: ][^\]]*\]")


def build_transcripts(briefing: Briefing, decisions: Sequence[Decision]) -> list[bytes]:
    """Returns JSON `{tools, messages}` objects: one for each conversation of the seat."""
    history_briefing = Briefing(instructions=briefing.instructions, tools=briefing.tools, keeps_history=True)
    chats: list[list[Decision]] = [[]]
    for decision in decisions:
        if decision.observation.resets_history or not briefing.keeps_history:
            chats.append([])
        chats[-1].append(decision)
    return [_build_transcript(history_briefing, chat) for chat in chats if chat]


def _build_transcript(briefing: Briefing, decisions: Sequence[Decision]) -> bytes:
    conversation = Conversation(_CHAT_MODEL, briefing)
    for decision in decisions:
        conversation.append_decision(
            Decision(observation=decision.observation, reply=_convert_to_chat_reply(decision.reply))
        )
    # A reply first appears in the following request, so build one more request and remove its observation.
    placeholder = Observation(results=[""] * len(decisions[-1].reply.calls), text="?")
    request = orjson.loads(conversation.build_request(placeholder))
    messages = request["messages"][: -len(placeholder.results) - 1]
    return orjson.dumps({"tools": request.get("tools", []), "messages": messages})


def _convert_to_chat_reply(reply: Reply) -> Reply:
    """Returns a chat completion with calls unchanged, and any other reply without its raw body."""
    choices = as_objects(as_object(parse_json(reply.raw)).get("choices"))
    if reply.calls and choices and as_object(choices[0].get("message")).get("tool_calls"):
        return reply
    explanation = reply.explanation if reply.raw else _AUDIT_ANNOTATION.sub("", reply.explanation)
    if any(as_object(parse_json(call.arguments)).get("why") == explanation for call in reply.calls):
        explanation = ""
    return Reply(kind=reply.kind, calls=reply.calls, explanation=explanation)
