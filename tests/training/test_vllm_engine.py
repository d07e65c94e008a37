"""Tests the endpoint against a fake vLLM subprocess on a Unix socket."""

import asyncio
import os
import sys
from pathlib import Path

import httpx
import psutil
import pytest
from starlette.requests import Request

from enders_common.errors import UserError
from enders_training.serving.endpoint import Endpoint
from enders_training.serving.registry import AdapterRegistry
from enders_training.serving.server import create_server_spec
from enders_training.settings import BaseModelConfig, ServingConfig
from tests.training.helpers import create_fake_adapter

VLLM_CONFIG = (BaseModelConfig(model="base"), ServingConfig(engine="vllm"))


@pytest.fixture
async def server(tmp_path, monkeypatch):
    command = tmp_path / "vllm"
    command.write_text(
        f'#!/bin/sh\nexec "{sys.executable}" "{Path(__file__).with_name("fake_vllm.py")}" "$@"'
    )
    command.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    registry = AdapterRegistry(tmp_path, 7700)
    with registry.reserve_port("plain", create_server_spec(*VLLM_CONFIG), "T"):
        endpoint = Endpoint(tmp_path, 7700)

        async def request_completion(model, **fields):
            async def handle_request(scope, receive, send):
                await (await endpoint(Request(scope, receive)))(scope, receive, send)

            async with httpx.AsyncClient(transport=httpx.ASGITransport(handle_request)) as http:
                return await http.post("http://localhost/v1/chat/completions", json={"model": model} | fields)

        yield registry, request_completion
        pid = (await request_completion("plain")).json()["pid"]
        await endpoint.stop()
        assert not psutil.pid_exists(pid)


async def test_requests_are_routed_to_their_adapter_and_errors_are_forwarded(server, tmp_path):
    registry, request_completion = server
    old, _ = (
        registry.add_adapter(create_fake_adapter(tmp_path / weights, weights)) for weights in ("one", "two")
    )
    responses = await asyncio.gather(*(request_completion(model) for model in ["plain", old.id, "clerk"] * 2))
    assert [response.json()["choices"][0]["message"]["content"] for response in responses] == [
        "base",
        "one",
        "two",
    ] * 2
    assert (await request_completion("clerk", stream=True)).text.endswith("data: [DONE]\n\n")
    rejected = await request_completion("clerk", max_tokens=0)
    assert (rejected.status_code, rejected.json()["error"]["message"]) == (
        400,
        "max_tokens must be at least 1",
    )


async def test_adapter_that_vllm_ignores_is_rejected(server, tmp_path):
    registry, request_completion = server
    registry.add_adapter(create_fake_adapter(tmp_path / "adapter", "base"))
    for _ in range(2):
        assert "did not apply the adapter" in (await request_completion("clerk")).json()["error"]["message"]


async def test_vllm_inherits_only_allowed_variables(server, monkeypatch):
    removed = {
        "VLLM_API_KEY",
        "VLLM_MODEL_REDIRECT_PATH",
        "VLLM_REQUEST_BODY_LOG_LEVEL",
        "VLLM_FUTURE_OPTION",
    }
    inherited = {"VLLM_CACHE_ROOT", "CUDA_VISIBLE_DEVICES"}
    for name in removed | inherited:
        monkeypatch.setenv(name, "1")
    _, request_completion = server
    assert set((await request_completion("plain")).json()["variables"]) & (removed | inherited) == inherited


def test_api_key_option_is_rejected():
    with pytest.raises(UserError, match="remove --api-key"):
        create_server_spec(
            BaseModelConfig(model="base"), ServingConfig(engine="vllm", vllm_options=["--api-key=secret"])
        )


def test_missing_vllm_error_has_install_command(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match=r"uv tool install --python 3\.14 vllm=="):
        create_server_spec(*VLLM_CONFIG)
