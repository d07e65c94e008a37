"""A mock model whose replies depend only on the request, and a responder that injects random failures."""

import json
from collections import Counter
from hashlib import sha256
from random import Random

from tests.support.provider import HANG, RESET, HttpResponse, RecordedRequest
from tests.support.provider_bodies import build_chat_body, build_chat_call, build_error_body, build_usage

FAILURES = {
    "rate_limit": HttpResponse(429, build_error_body("slow down")),
    "server_error": HttpResponse(500, "oops"),
    "connection": RESET,
    "timeout": HANG,
}


def generate_reply(request: RecordedRequest) -> dict:
    """Calls a random offered tool, seeded by the request, so any changed byte changes the episode."""
    random, body = Random(sha256(request.raw).digest()), request.body
    usage = build_usage(len(request.raw) // 4, 20)
    tools = {tool["function"]["name"]: tool["function"]["parameters"] for tool in body.get("tools", [])}
    if not tools:
        return build_chat_body(content="I have no tools.", usage=usage)
    name = "close_case" if "close_case" in tools and random.random() < 0.25 else random.choice(list(tools))
    arguments = {
        field: _generate_value(schema, random) for field, schema in tools[name]["properties"].items()
    }
    return build_chat_body(build_chat_call(name, json.dumps(arguments)), usage=usage)


def _generate_value(schema: dict, random: Random) -> object:
    if schema["type"] == "array":
        return [_generate_value(schema["items"], random)]
    return random.choice(schema.get("enum") or (["S-1", "S-2"] if schema["type"] == "string" else [1, 12]))


class FlakyResponder:
    def __init__(self, failure_rate: float, seed: int = 0) -> None:
        self.failures = Counter[str]()
        self._failure_rate, self._seed = failure_rate, seed
        self._attempts = Counter[bytes]()

    def __call__(self, request: RecordedRequest) -> object:
        # By request and attempt, so that the order in which requests arrive does not matter.
        digest = sha256(request.raw).digest()
        self._attempts[digest] += 1
        random = Random(f"{self._seed} {digest.hex()} {self._attempts[digest]}")
        if random.random() >= self._failure_rate:
            return generate_reply(request)
        self.failures[kind := random.choice(list(FAILURES))] += 1
        return FAILURES[kind]
