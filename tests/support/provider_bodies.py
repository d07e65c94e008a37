"""Response bodies in each protocol."""

import json
from typing import Any

ARGUMENTS = {"title": "Walden"}
ENCODED = json.dumps(ARGUMENTS)


def build_chat_call(name: str = "find_book", arguments: Any = ENCODED, id: Any = "a1") -> dict:
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


def build_chat_body(
    *calls: dict, content: Any = None, finish: Any = ..., usage: Any = ..., **extra: Any
) -> dict:
    message = {"role": "assistant", "content": content, **({"tool_calls": list(calls)} if calls else {})}
    finish = ("tool_calls" if calls else "stop") if finish is ... else finish
    return {
        "model": "served-1",
        "choices": [{"index": 0, "message": message | extra, "finish_reason": finish}],
        "usage": build_usage(100, 20) if usage is ... else usage,
    }


def build_usage(prompt: int, completion: int, **extra: Any) -> dict:
    return {"prompt_tokens": prompt, "completion_tokens": completion, **extra}


def build_tool_use(id: str = "toolu_a", name: str = "find_book", input: Any = ARGUMENTS) -> dict:
    return {"type": "tool_use", "id": id, "name": name, "input": input}


def build_messages_body(*blocks: dict, stop: Any = "tool_use", **usage: Any) -> dict:
    usage = {"input_tokens": 100, "output_tokens": 20} | usage
    return {"type": "message", "model": "served-1", "content": blocks, "stop_reason": stop, "usage": usage}


def build_function_call(call_id: str = "call_a", arguments: Any = ENCODED, name: str = "find_book") -> dict:
    return {"type": "function_call", "id": "fc_a", "call_id": call_id, "name": name, "arguments": arguments}


def build_output_message(*parts: dict) -> dict:
    return {"type": "message", "id": "msg_a", "role": "assistant", "status": "completed", "content": parts}


def build_responses_body(*items: dict, status: str = "completed", **extra: Any) -> dict:
    usage = {"input_tokens": 100, "output_tokens": 20}
    return {"model": "served-1", "status": status, "error": None, "output": items, "usage": usage} | extra


def build_error_body(message: str = "no", **fields: Any) -> dict:
    return {"error": {"message": message, **fields}}
