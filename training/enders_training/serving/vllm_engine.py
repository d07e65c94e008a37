"""The GPU engine. vLLM's pins conflict with ours, so it runs as a separately installed subprocess."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress

import httpx

from enders_common.errors import ServiceError, UserError
from enders_training.data.example import Json
from enders_training.serving.registry import AdapterRegistry, ServedModel, ServerSpec

VERSION = "0.36.0"
ENVIRONMENT = {
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "VLLM_ALLOW_RUNTIME_LORA_UPDATING": "1",
}
# `VLLM_*` variables can require a key, substitute the model, change replies or log prompts, and a model's
# digest covers none of that. Only the machine-specific variables below are inherited.
_INHERITED_VARIABLES = re.compile(
    r"VLLM_(CACHE_ROOT|CONFIG_ROOT|RPC_BASE_PATH|ENGINE_READY_TIMEOUT_S|EXECUTE_MODEL_TIMEOUT_SECONDS"
    r"|WORKER_MULTIPROC_METHOD|DISABLE_COMPILE_CACHE|NCCL_SO_PATH|NCCL_INCLUDE_PATH|CUDART_SO_PATH"
    r"|ENABLE_CUDA_COMPATIBILITY|CUDA_COMPATIBILITY_PATH|DISABLE_PYNCCL|SKIP_P2P_CHECK"
    r"|USE_FLASHINFER_SAMPLER|USE_DEEP_GEMM|CPU_KVCACHE_SPACE|CPU_OMP_THREADS_BIND)"
)
_INSTALL_HINT = f"install it separately with `uv tool install --python 3.14 vllm=={VERSION}`"
_MAX_ADAPTERS_PER_BATCH = 4
_SUPPORTED_RANKS = (8, 16, 32, 64, 128, 256, 512)


def build_environment() -> dict[str, str]:
    """Return the environment variables of the vLLM process."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("VLLM_") or _INHERITED_VARIABLES.fullmatch(name)
    } | ENVIRONMENT


def get_installed_version() -> str:
    if not shutil.which("vllm"):
        raise UserError(f"there is no `vllm` on PATH; {_INSTALL_HINT}, or use --engine transformers")
    result = subprocess.run(["vllm", "--version"], capture_output=True, text=True, env=build_environment())
    if result.returncode or not result.stdout.strip():
        raise UserError(f"`vllm --version` failed; {_INSTALL_HINT}")
    return result.stdout.split()[-1]


def build_command(spec: ServerSpec, template: str, socket: str) -> list[str]:
    serving = spec.serving
    options = {
        "--uds": socket,
        "--served-model-name": spec.models[0].id,
        "--revision": spec.base.revision,
        "--tokenizer-revision": spec.base.revision,
        "--dtype": "bfloat16",
        "--quantization": "nvfp4_weight_only" if serving.precision == "4bit" else "",
        # Ignore the checkpoint's sampling defaults, which could differ between a base and its control.
        "--generation-config": "vllm",
        "--tensor-parallel-size": serving.gpus,
        "--max-model-len": serving.max_length,
        "--chat-template": template,
        "--chat-template-content-format": "string",
        "--default-chat-template-kwargs": '{"enable_thinking": false}',
        "--tool-call-parser": serving.tool_parser,
        "--max-lora-rank": min(rank for rank in _SUPPORTED_RANKS if rank >= serving.max_rank),
        "--max-loras": _MAX_ADAPTERS_PER_BATCH,
    }
    arguments = [str(argument) for option in options.items() if option[1] for argument in option]
    return [
        "vllm",
        "serve",
        spec.base.model,
        "--enable-lora",
        "--enable-auto-tool-choice",
        *arguments,
        *serving.vllm_options,
    ]


class VllmEngine:
    def __init__(self, registry: AdapterRegistry) -> None:
        self._registry = registry
        # Use a private socket, because any client of vLLM can make it load any directory.
        self._socket_directory = tempfile.TemporaryDirectory(prefix="enders-vllm-")
        self._socket = f"{self._socket_directory.name}/vllm"
        transport = httpx.AsyncHTTPTransport(uds=self._socket, limits=httpx.Limits(max_connections=None))
        self._http = httpx.AsyncClient(base_url="http://localhost", transport=transport, timeout=None)
        self._process: asyncio.subprocess.Process | None = None

    async def start(self) -> None:
        command = build_command(self._registry.read_spec(), str(self._registry.template_path), self._socket)
        environment = build_environment()
        if ignored := sorted(os.environ.keys() - environment.keys()):
            print(f"not passed to vLLM: {', '.join(ignored)}", file=sys.stderr)
        self._process = await asyncio.create_subprocess_exec(*command, env=environment, stdout=sys.stderr)
        while self._process.returncode is None:
            with suppress(httpx.TransportError):
                if (await self._http.get("/health")).is_success:
                    return
            await asyncio.sleep(0.5)
        raise UserError(
            f"vLLM exited with status {self._process.returncode} during startup; see its log above"
        )

    async def load_adapter(self, served_model: ServedModel) -> None:
        adapter = {
            "lora_name": served_model.id,
            "lora_path": str(self._registry.directory / served_model.id),
            "load_inplace": True,
        }
        await self._post_json("/v1/load_lora_adapter", adapter)
        # If an adapter's layer names do not match, vLLM only logs a warning and serves the base model.
        if await self._get_first_token_logprobs(served_model) == await self._get_first_token_logprobs(
            self._registry.read_spec().models[0]
        ):
            raise UserError(
                f"vLLM did not apply the adapter {served_model.name}: its output equals the base's"
            )

    async def complete_chat(self, served_model: ServedModel, request: Json) -> Json:
        return dict((await self._post_json("/v1/chat/completions", request)).json())

    async def stop(self) -> None:
        if self._process and self._process.returncode is None:
            self._process.terminate()
            await self._process.wait()
        await self._http.aclose()
        self._socket_directory.cleanup()

    async def _get_first_token_logprobs(self, served_model: ServedModel) -> object:
        probe = {
            "model": served_model.id,
            "prompt": "The case is",
            "max_tokens": 1,
            "temperature": 0,
            "logprobs": 5,
        }
        return (await self._post_json("/v1/completions", probe)).json()["choices"][0]["logprobs"][
            "top_logprobs"
        ]

    async def _post_json(self, path: str, body: Json) -> httpx.Response:
        try:
            response = await self._http.post(path, json=body)
        except httpx.TransportError as error:
            raise ServiceError("vLLM has stopped; see the log of `enders train serve`") from error
        if response.is_client_error:
            raise UserError(response.json()["error"]["message"])
        if not response.is_success:
            raise ServiceError(f"vLLM failed: {response.text[:500]}")
        return response
