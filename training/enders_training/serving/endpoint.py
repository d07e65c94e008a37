"""The OpenAI-compatible HTTP routes of a Ray Serve replica."""

import asyncio
import time
from pathlib import Path
from typing import Protocol

import orjson
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from enders_common.errors import EndersError, NotFoundError, UserError
from enders_training.data.example import Json
from enders_training.serving.registry import AdapterRegistry, ServedModel

_MAX_BODY_BYTES = 5_000_000


class Engine(Protocol):
    async def start(self) -> None: ...

    async def load_adapter(self, served_model: ServedModel) -> None: ...

    async def complete_chat(self, served_model: ServedModel, request: Json) -> Json:
        """Return a non-streaming chat completion."""

    async def stop(self) -> None: ...


class Endpoint:
    def __init__(self, home: Path, port: int) -> None:
        self._registry = AdapterRegistry(home, port)
        self._loaded_ids: set[str] = set()
        self._load_lock = asyncio.Lock()
        self._start_task: asyncio.Task[None] | None = None
        self._engine: Engine
        if self._registry.read_spec().serving.engine == "vllm":
            from enders_training.serving.vllm_engine import VllmEngine

            self._engine = VllmEngine(self._registry)
        else:
            from enders_training.serving.transformers_engine import TransformersEngine

            self._engine = TransformersEngine(self._registry)

    async def __call__(self, request: Request) -> Response:
        try:
            # Checking the Host header prevents DNS rebinding attacks.
            if request.url.hostname not in ("127.0.0.1", "localhost"):
                raise UserError("this server accepts only the host names 127.0.0.1 and localhost")
            match request.method, request.url.path.split("/")[1:]:
                case "POST", ["v1", "chat", "completions"]:
                    return await self._complete_chat(await _read_json_body(request))
                case "GET", ["v1", "models"]:
                    models = [
                        _describe_model(served_model) for served_model in self._registry.read_spec().models
                    ]
                    return JSONResponse({"object": "list", "data": models})
                case "GET", ["v1", "models", model]:
                    return JSONResponse(_describe_model(await self._prepare_model(model)))
            raise NotFoundError("the routes are POST /v1/chat/completions and GET /v1/models")
        except EndersError as error:
            status = 404 if isinstance(error, NotFoundError) else 400 if isinstance(error, UserError) else 503
            error_type = "server_error" if status == 503 else "invalid_request_error"
            return JSONResponse({"error": {"message": str(error), "type": error_type}}, status)

    async def stop(self) -> None:
        await self._engine.stop()

    async def _prepare_model(self, model: str) -> ServedModel:
        served_model = self._registry.read_spec().find_model(model)
        self._start_task = self._start_task or asyncio.create_task(self._engine.start())
        await asyncio.shield(self._start_task)
        if served_model.adapter_sha256 and served_model.id not in self._loaded_ids:
            await asyncio.shield(self._load_adapter_once(served_model))
        return served_model

    async def _load_adapter_once(self, served_model: ServedModel) -> None:
        async with self._load_lock:
            if served_model.id not in self._loaded_ids:
                await self._engine.load_adapter(served_model)
                self._loaded_ids.add(served_model.id)

    async def _complete_chat(self, request: Json) -> Response:
        served_model = await self._prepare_model(str(request.get("model")))
        fields = {name: value for name, value in request.items() if name not in ("stream", "stream_options")}
        completion = await self._engine.complete_chat(served_model, fields | {"model": served_model.id})
        completion |= {"model": served_model.id, "created": int(time.time())}
        return _create_stream_response(completion) if request.get("stream") else JSONResponse(completion)


async def _read_json_body(request: Request) -> Json:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_BODY_BYTES:
            raise UserError("the request exceeds the limit of 5 MB")
    try:
        if isinstance(fields := orjson.loads(body), dict):
            return fields
    except orjson.JSONDecodeError:
        pass
    raise UserError("the request is not a JSON object")


def _describe_model(served_model: ServedModel) -> Json:
    return {"object": "model", "created": 0, "owned_by": "enders", **served_model.model_dump()}


def _create_stream_response(completion: Json) -> Response:
    for choice in completion["choices"]:
        choice["delta"] = choice.pop("message")
        for index, call in enumerate(choice["delta"].get("tool_calls") or ()):
            call["index"] = index
    chunk = orjson.dumps(completion | {"object": "chat.completion.chunk"})
    return Response(b"data: %b\n\ndata: [DONE]\n\n" % chunk, media_type="text/event-stream")
