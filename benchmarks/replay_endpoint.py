"""A mock OpenAI-compatible endpoint that answers each request with a recorded assistant message.

`PUT /chats` takes the chats of a run. A request gets the message that followed its messages in one of them.
Usage: python -m benchmarks.replay_endpoint SOCKET_FD
"""

import socket
import sys
from typing import Any

import orjson
import uvloop
from aiohttp import web

_responses: dict[tuple[Any, ...], bytes] = {}


def _build_key(messages: list[dict[str, Any]]) -> tuple[Any, ...]:
    return tuple(None if message["role"] == "assistant" else message["content"] for message in messages[1:])


async def _store_chats(request: web.Request) -> web.Response:
    for messages in orjson.loads(await request.read()):
        for index, message in enumerate(messages):
            if message["role"] == "assistant":
                reason = "tool_calls" if message.get("tool_calls") else "stop"
                choice = {"index": 0, "message": message, "finish_reason": reason}
                usage = {"prompt_tokens": len(orjson.dumps(messages[:index])) // 4, "completion_tokens": 30}
                body = {"model": "instant", "choices": [choice], "usage": usage}
                _responses[_build_key(messages[:index])] = orjson.dumps(body)
    return web.Response()


async def _handle_completion(request: web.Request) -> web.Response:
    body = _responses[_build_key(orjson.loads(await request.read())["messages"])]
    return web.Response(body=body, content_type="application/json")


if __name__ == "__main__":
    app = web.Application(client_max_size=2**28)
    app.router.add_put("/chats", _store_chats)
    app.router.add_post("/v1/chat/completions", _handle_completion)
    listener = socket.socket(fileno=int(sys.argv[1]))
    web.run_app(app, sock=listener, backlog=2048, access_log=None, print=None, loop=uvloop.new_event_loop())
