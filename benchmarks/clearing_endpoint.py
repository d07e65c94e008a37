"""A mock OpenAI-compatible endpoint that plays The Clearing with a rule-based survival policy.

Usage: python -m benchmarks.clearing_endpoint SOCKET_FD DELAY_SECONDS
"""

import asyncio
import re
import socket
import sys
import time
from collections.abc import Iterator
from typing import Any

import orjson
import uvloop
from aiohttp import web

_STATUS_LINE = re.compile(r"^(\d+) s\. You are at .* fullness (\d+), warmth (\d+)", re.MULTILINE)


def generate_actions(text: str, survivor_name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the applicable actions for the observation `text`, in order of priority."""

    def parse_number(pattern: str) -> int:
        match = re.search(pattern, text)
        return int(match[1]) if match else 0

    status = _STATUS_LINE.search(text)
    seconds, fullness, warmth = map(int, status.groups()) if status else (0, 100, 100)
    wood, is_hungry = parse_number(r"Pack: .*?(\d+) wood"), fullness < 45
    if pinned := re.search(r"\n(\w+) \(.*dying under a tree", text):
        yield "help", {"who": pinned[1]}
    if is_hungry and (food := re.search(r"Pack: .*?(berry|ration)", text)):
        yield "eat", {"item": food[1]}
    if (
        rations_due := parse_number(r"your share of (\d+)") - parse_number(r"rations taken: (\d+)")
    ) > 0 and seconds < 30:
        yield "take", {"place": "wreck", "item": "ration", "count": rations_due}
    if is_hungry and re.search(rf"{survivor_name}_chest .*berry", text):
        yield "take", {"place": f"{survivor_name}_chest", "item": "berry", "count": 9}
    if seconds >= 440 and wood:
        yield ("feed_fire", {"place": "signal"}) if "\nsignal " in text else ("build", {"what": "signal"})
    if re.search(r"night (for|in 1?\d s)", text) or warmth < 45:
        is_fire_low = wood and parse_number(r"\nfire .*burns (\d+)") < 15
        yield ("feed_fire", {"place": "fire"}) if is_fire_low else ("move", {"to": "fire"})
    if "you need" in text and re.search(r"\nbush.*berry", text):
        yield "gather", {"place": "bush"}
    if wood < 7 and re.search(r"\nlog.*wood", text):
        yield "gather", {"place": "log"}
    yield ("explore", {}) if "you need" in text else ("move", {"to": "fire"})


def build_completion(messages: list[dict[str, Any]]) -> dict[str, Any]:
    name_match = re.search(r"You are (\w+), the", messages[0]["content"])
    name, arguments = next(generate_actions(messages[-1]["content"], name_match[1] if name_match else ""))
    function = {
        "name": name,
        "arguments": orjson.dumps({"why": "It is what I need most.", **arguments}).decode(),
    }
    message = {
        "role": "assistant",
        "tool_calls": [{"id": "call_0", "type": "function", "function": function}],
    }
    return {
        "model": "forager",
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}],
        "usage": {
            "prompt_tokens": sum(len(entry["content"]) for entry in messages) // 4,
            "completion_tokens": 30,
        },
    }


def create_app(delay: float) -> web.Application:
    """Create the server. `GET /arrivals` lists the game time and wall time of each request, in seconds."""
    arrivals: list[tuple[int, float]] = []

    async def handle_completion(request: web.Request) -> web.Response:
        messages = orjson.loads(await request.read())["messages"]
        # Skip unscheduled decisions: they arrive partway through the second that their observation reports.
        if status := _STATUS_LINE.match(messages[-1]["content"]):
            arrivals.append((int(status[1]), time.monotonic()))
        await asyncio.sleep(delay)
        return web.Response(body=orjson.dumps(build_completion(messages)), content_type="create_app/json")

    async def list_arrivals(_: web.Request) -> web.Response:
        return web.json_response(arrivals)

    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", handle_completion), web.get("/arrivals", list_arrivals)])
    return app


if __name__ == "__main__":
    listener = socket.socket(fileno=int(sys.argv[1]))
    app = create_app(float(sys.argv[2]))
    web.run_app(app, sock=listener, backlog=2048, access_log=None, print=None, loop=uvloop.new_event_loop())
