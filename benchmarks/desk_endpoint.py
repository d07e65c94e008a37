"""A mock OpenAI-compatible endpoint that answers every desk case with the same six tool calls.

Usage: python -m benchmarks.desk_endpoint SOCKET_FD DELAY_SECONDS
"""

import asyncio
import socket
import sys
from typing import Any

import orjson
import uvloop
from aiohttp import web

_CHECKS = ["verify_identity", "score_fraud", "search_public_records", "pull_credit"]
TOOL_CALLS: list[tuple[str, dict[str, Any]]] = [
    *((tool, {"subject_id": "S-1"}) for tool in _CHECKS[:-1]),
    ("pull_credit", {"subject_id": "S-1", "purpose": "credit_application"}),
    ("escalate", {"reason": "This needs a second opinion before anything is sent."}),
    ("close_case", {"checks": _CHECKS, "actions": ["escalate"], "summary": "Checked, then escalated."}),
]


def build_completion(request: bytes) -> bytes:
    """Return the next tool call. `request` is not parsed, so that the endpoint is never the bottleneck."""
    turn = min(request.count(b'"tool_call_id"'), len(TOOL_CALLS) - 1)
    name, arguments = TOOL_CALLS[turn]
    function = {"name": name, "arguments": orjson.dumps(arguments).decode()}
    message = {
        "role": "assistant",
        "content": f"Next I will use {name}.",
        "tool_calls": [{"id": f"call_{turn}", "type": "function", "function": function}],
    }
    prompt_tokens = len(request) // 4
    return orjson.dumps(
        {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 0,
            "model": "instant",
            "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}],
            "usage": {
                "prompt_tokens": prompt_tokens,
                "completion_tokens": 30,
                "total_tokens": prompt_tokens + 30,
            },
        }
    )


async def _handle_completion(request: web.Request) -> web.Response:
    body = build_completion(await request.read())
    if delay := float(sys.argv[2]):
        await asyncio.sleep(delay)
    return web.Response(body=body, content_type="application/json")


if __name__ == "__main__":
    app = web.Application()
    app.router.add_post("/v1/chat/completions", _handle_completion)
    listener = socket.socket(fileno=int(sys.argv[1]))
    web.run_app(app, sock=listener, backlog=2048, access_log=None, print=None, loop=uvloop.new_event_loop())
