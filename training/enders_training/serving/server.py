"""Starts the endpoint on Ray Serve."""

import re
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import httpx

from enders_common.errors import ServiceError, UserError
from enders_training.ray_runtime import start_private_ray
from enders_training.serving import vllm_engine
from enders_training.serving.endpoint import Endpoint
from enders_training.serving.registry import AdapterRegistry, ServedModel, ServerSpec
from enders_training.settings import BaseModelConfig, ServingConfig

_MAX_CONCURRENT_REQUESTS = 1024


def get_base_url(registry: AdapterRegistry) -> str:
    return f"http://127.0.0.1:{registry.port}/v1"


def create_server_spec(base: BaseModelConfig, serving: ServingConfig) -> ServerSpec:
    """`base` must already be pinned to a revision."""
    if any(re.match(r"--api[-_]key", option) for option in serving.vllm_options):
        raise UserError(
            "vLLM listens on a private socket and is sent no key; remove --api-key from its options"
        )
    if serving.engine == "auto":
        import torch

        serving = serving.model_copy(
            update={"engine": "vllm" if torch.cuda.is_available() else "transformers"}
        )
    engine_version = (
        vllm_engine.get_installed_version() if serving.engine == "vllm" else version("transformers")
    )
    return ServerSpec(base=base, serving=serving, engine=f"{serving.engine} {engine_version}")


@contextmanager
def start_server(
    registry: AdapterRegistry, spec: ServerSpec, template: str, adapters: Sequence[Path] = ()
) -> Iterator[list[ServedModel]]:
    """Yield the base model and then each adapter, once all are loaded."""
    name = re.sub(r"[^a-z0-9.]+", "-", Path(spec.base.model).name.lower()).strip("-.")[:48] or "base"
    with registry.reserve_port(f"{name}-{spec.precision}", spec, template):
        served_models = [registry.read_spec().models[0], *map(registry.add_adapter, adapters)]
        _require_free_port(registry.port)
        with start_private_ray() as ray:
            from ray import serve

            resources = ray.cluster_resources()
            gpus = spec.serving.gpus if spec.serving.engine == "vllm" else resources.get("GPU", 0)
            if gpus > resources.get("GPU", 0):
                raise UserError(f"vLLM needs {gpus} GPU(s), and Ray finds fewer; try --engine transformers")
            deployment = serve.deployment(
                Endpoint,
                max_ongoing_requests=_MAX_CONCURRENT_REQUESTS,
                ray_actor_options={"num_cpus": resources["CPU"], "num_gpus": gpus},
            )
            logging_config = {"log_level": "WARNING", "enable_access_log": False}
            serve.start(
                http_options={"host": "127.0.0.1", "port": registry.port}, logging_config=logging_config
            )
            try:
                handle = serve.run(
                    deployment.bind(registry.home, registry.port), logging_config=logging_config
                )
                try:
                    for served_model in served_models:
                        load_served_model(registry, served_model)
                    yield served_models
                finally:
                    handle.stop.remote().result()
            finally:
                serve.shutdown()


def load_served_model(registry: AdapterRegistry, served_model: ServedModel) -> None:
    """Request the model's description, which makes the server load it."""
    try:
        response = httpx.get(
            f"{get_base_url(registry)}/models/{served_model.id}", timeout=None, trust_env=False
        )
    except httpx.TransportError as error:
        raise ServiceError(f"the server on port {registry.port} is not ready; try again") from error
    if response.is_client_error:
        raise UserError(response.json()["error"]["message"])
    if not response.is_success:
        raise ServiceError(f"the server could not load {served_model.name}; see its log")


def _require_free_port(port: int) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise UserError(f"cannot listen on port {port}: {error.strerror}; choose another --port") from error
