"""Resolves what to serve, and registers each served model as a brain."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from enders.client import Client
from enders_common.errors import UserError
from enders_training.manifest import TEMPLATE_FILE, read_manifest
from enders_training.serving.registry import AdapterRegistry, ServedModel, ServerSpec
from enders_training.serving.server import get_base_url
from enders_training.settings import MAX_BATCHED_REQUESTS, BaseModelConfig

_MAX_REPLY_TOKENS = 1024
# The transformers engine can be slow on a CPU.
_TRANSFORMERS_FLOW_SETTINGS: dict[str, Any] = {"max_in_flight": MAX_BATCHED_REQUESTS, "timeout_seconds": 1800}


def resolve_base_and_template(
    adapters: Sequence[Path], base: BaseModelConfig | None
) -> tuple[BaseModelConfig, str]:
    """The base uses its adapters' chat template, so that they differ only in their weights."""
    if adapters and base:
        raise UserError("an adapter specifies its own base; omit --base")
    if adapters:
        return read_manifest(adapters[0]).base, (adapters[0] / TEMPLATE_FILE).read_text(encoding="utf-8")
    if base is None:
        raise UserError("give an adapter directory, or a model with --base")
    from enders_training.models import load_tokenizer, pin_revision

    base = pin_revision(base)
    return base, load_tokenizer(base).chat_template


def get_concurrency(spec: ServerSpec) -> int:
    """Returns the number of episodes to play at a time. More would evict each other's cached prompts."""
    return 64 if spec.serving.engine == "vllm" else MAX_BATCHED_REQUESTS


def register_brain(client: Client, registry: AdapterRegistry, served_model: ServedModel) -> None:
    """Register the model under its exact id, and under its name, which refers to the latest version."""
    spec = registry.read_spec()
    reserved_names = {
        brain.name for brain in client.brains.list() if brain.registered and not brain.settings.get("weights")
    }
    if served_model.name in reserved_names:
        raise UserError(
            f"another brain is registered as {served_model.name}; `enders brains remove` frees the name"
        )
    # Reports and site visitors see this value, so it omits a local base's path.
    base = Path(spec.base.model).name if spec.base_sha256 else spec.base.model
    for name in (served_model.id, served_model.name):
        client.brains.add(
            name,
            f"openai-compatible/{served_model.id}",
            base_url=get_base_url(registry),
            max_tokens=min(_MAX_REPLY_TOKENS, spec.serving.max_length // 4 or 1),
            quantization=spec.precision,
            prices={"input": 0, "output": 0},
            weights={
                "base": "@".join(filter(None, (base, spec.base_version))),
                "adapter_sha256": served_model.adapter_sha256,
                "engine": spec.engine,
                "trained_on": served_model.trained_on,
            },
            **(_TRANSFORMERS_FLOW_SETTINGS if spec.serving.engine == "transformers" else {}),
        )
