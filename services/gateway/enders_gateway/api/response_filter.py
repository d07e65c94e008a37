"""Middleware that removes the fields that a caller may not read from any JSON response."""

from collections.abc import Mapping

import orjson
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from enders_gateway.access.public_errors import get_public_fields
from enders_gateway.live.visitor_seat import VISITOR

# Configured keys are stored as references, but any of these could contain another secret.
_SECRET_FIELDS = ("base_url", "extra_body", "headers", "key_id", "key_variable", "secret_variables")
_FILTERED_FIELDS = (*_SECRET_FIELDS, "system_prompt", "problem", "problems")
# A body that contains none of these byte strings is forwarded without being parsed.
_FILTER_MARKERS = [f'"{name}"'.encode() for name in _FILTERED_FIELDS] + [VISITOR.encode()]
_PLACEHOLDER = "(sign in to read it)"


def filter_responses(app: ASGIApp) -> ASGIApp:
    async def handle_request(scope: Scope, receive: Receive, send: Send) -> None:
        buffered: list[Message] = []

        async def send_filtered(message: Message) -> None:
            if message["type"] == "http.response.start" and scope.get("state", {}).get("hides_settings"):
                if MutableHeaders(scope=message).get("content-type") == "application/json":
                    return buffered.append(message)
            elif buffered:
                buffered.append(message)
                if message.get("more_body"):
                    return None
                body = b"".join(part.get("body", b"") for part in buffered[1:])
                if any(marker in body for marker in _FILTER_MARKERS):
                    body = orjson.dumps(_filter_value(orjson.loads(body), scope["state"]))
                    MutableHeaders(scope=buffered[0])["content-length"] = str(len(body))
                await send(buffered[0])
                message = {"type": "http.response.body", "body": body}
            return await send(message)

        await app(scope, receive, send_filtered)

    return handle_request


def _filter_value(value: object, state: Mapping[str, bool]) -> object:
    if isinstance(value, list):
        return [_filter_value(item, state) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get("status") == "running" and VISITOR in str(value.get("lineup")):
        # A visitor could generate the hidden state from the seed.
        value["setup"]["seed"] = None
    if state["hides_error_details"]:
        value |= get_public_fields(value)
    if state["hides_custom_content"] and "rules_version" in value and (setup := value.get("setup")):
        setup["system_prompt"] = setup["system_prompt"] and _PLACEHOLDER
        for prompt in setup["prompts"]:
            prompt["text"] = prompt.get("text", "") and _PLACEHOLDER
    return {name: _filter_value(item, state) for name, item in value.items() if name not in _SECRET_FIELDS}
