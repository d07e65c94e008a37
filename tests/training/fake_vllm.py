"""A fake `vllm` command. heavy/test_vllm.py checks its assumptions against vLLM's source."""

import asyncio
import os
import sys
from pathlib import Path

from aiohttp import web

arguments = sys.argv[1:]
if arguments == ["--version"]:
    sys.exit(print("0.0"))
weights = {arguments[arguments.index("--served-model-name") + 1]: "base"}


async def get_health(_):
    return web.Response()


async def load_adapter(request):
    adapter = await request.json()
    file = Path(adapter["lora_path"], "adapter_model.safetensors")
    weights[adapter["lora_name"]] = await asyncio.to_thread(file.read_text)
    return web.Response(text="Success")


async def create_completion(request):
    body = await request.json()
    if "stream" in body or body.get("max_tokens") == 0:
        return web.json_response({"error": {"message": "max_tokens must be at least 1"}}, status=400)
    model_weights = weights[body["model"]]
    choice = {"message": {"content": model_weights}, "logprobs": {"top_logprobs": [{model_weights: -1}]}}
    return web.json_response({"choices": [choice], "pid": os.getpid(), "variables": list(os.environ)})


@web.middleware
async def require_key(request, handler):
    key = os.environ.get("VLLM_API_KEY")
    if key and request.path.startswith("/v1") and request.headers.get("Authorization") != f"Bearer {key}":
        return web.json_response({"error": "Unauthorized"}, status=401)
    return await handler(request)


app = web.Application(middlewares=[require_key])
app.add_routes([web.get("/health", get_health), web.post("/v1/load_lora_adapter", load_adapter)])
app.add_routes([web.post(path, create_completion) for path in ("/v1/completions", "/v1/chat/completions")])
web.run_app(app, path=arguments[arguments.index("--uds") + 1], print=None)
