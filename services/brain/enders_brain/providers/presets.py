"""Default settings for each named provider. A provider that uses a supported protocol needs one row."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from enders_api.v1.model_pb2 import PROTOCOL_CHAT, PROTOCOL_MESSAGES, PROTOCOL_RESPONSES, Model, Protocol
from enders_brain.protocols.lenient_json import as_object, parse_json

_THINKING_OFF = {"thinking": {"type": "disabled"}}
_TEMPLATE_OFF = {"chat_template_kwargs": {"enable_thinking": False}}

# Request fields that chat completions has and Responses does not.
_CHAT_ONLY_FIELDS = frozenset(
    [
        "audio",
        "chat_template_kwargs",
        "frequency_penalty",
        "logit_bias",
        "logprobs",
        "max_completion_tokens",
        "max_tokens",
        "modalities",
        "prediction",
        "presence_penalty",
        "reasoning_effort",
        "response_format",
        "seed",
        "stop",
        "verbosity",
        "web_search_options",
    ]
)


class Preset(NamedTuple):
    # The key is read from PREFIX_API_KEY, and PREFIX_BASE_URL overrides `base_url`.
    prefix: str
    # Empty if the provider has no shared base URL.
    base_url: str
    needs_key: bool = True
    protocol: Protocol.ValueType = PROTOCOL_CHAT
    # Applies to chat completions only. Empty means `max_tokens`.
    max_tokens_field: str = ""
    # The request fields that disable reasoning. None selects the protocol's default fields.
    reasoning_off: Mapping[str, Any] | None = None

    @property
    def key_variable(self) -> str:
        return f"{self.prefix}_API_KEY"


# Current OpenAI models reject tools with reasoning on chat completions.
_OPENAI = Preset(
    "OPENAI",
    "https://api.openai.com/v1",
    protocol=PROTOCOL_RESPONSES,
    max_tokens_field="max_completion_tokens",
)
PRESETS = {
    "openai": _OPENAI,
    "openai-responses": _OPENAI,
    "anthropic": Preset("ANTHROPIC", "https://api.anthropic.com", protocol=PROTOCOL_MESSAGES),
    "xai": Preset("XAI", "https://api.x.ai/v1"),
    "deepseek": Preset("DEEPSEEK", "https://api.deepseek.com", reasoning_off=_THINKING_OFF),
    "zai": Preset("ZAI", "https://api.z.ai/api/paas/v4", reasoning_off=_THINKING_OFF),
    "gemini": Preset("GEMINI", "https://generativelanguage.googleapis.com/v1beta/openai"),
    "openrouter": Preset("OPENROUTER", "https://openrouter.ai/api/v1"),
    "bitdeer": Preset("BITDEER", "https://api-inference.bitdeer.ai/v1"),
    "runpod": Preset("RUNPOD", "", reasoning_off=_TEMPLATE_OFF),
    "vllm": Preset("VLLM", "http://127.0.0.1:8000/v1", needs_key=False, reasoning_off=_TEMPLATE_OFF),
    "ollama": Preset("OLLAMA", "http://127.0.0.1:11434/v1", needs_key=False),
    "llamacpp": Preset("LLAMA", "http://127.0.0.1:8080/v1", needs_key=False, reasoning_off=_TEMPLATE_OFF),
    "openai-compatible": Preset("OPENAI_COMPATIBLE", "", needs_key=False),
}
# An A2A agent's address and key follow the same rules as a provider's.
A2A_PRESET = Preset("A2A", "", needs_key=False)


def get_default_protocol(model: Model) -> Protocol.ValueType:
    """Returns the preset's protocol, except that `openai` with a chat-only setting uses chat completions."""
    fields = {model.max_tokens_field, *as_object(parse_json(model.extra_body))}
    if model.provider == "openai" and not _CHAT_ONLY_FIELDS.isdisjoint(fields):
        return PROTOCOL_CHAT
    return PRESETS[model.provider].protocol
