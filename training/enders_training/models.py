"""Loads a base model and its tokenizer. Training and serving share this code so that they match."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import orjson
import torch
import transformers
from huggingface_hub import hf_hub_download
from transformers import AutoConfig, AutoTokenizer, BitsAndBytesConfig
from transformers.utils import logging
from trl.chat_template_utils import (
    add_response_schema,
    get_training_chat_template,
    is_chat_template_prefix_preserving,
    parse_response,
    qwen3_template,
    supports_tool_calling,
)

from enders_common.errors import UserError
from enders_training.attention import enable_packing
from enders_training.data.example import Json
from enders_training.settings import BaseModelConfig, Precision

_TEMPLATE_HINT = "give --chat-template, such as qwen2_5 for a ChatML model"

logging.disable_progress_bar()


def pin_revision(base: BaseModelConfig) -> BaseModelConfig:
    """Resolve `base` to a commit on the Hub, or to an absolute directory path."""
    base = base.resolve_paths(Path.cwd())
    if Path(base.model).is_dir():
        return base.model_copy(update={"revision": ""})
    with _translate_load_errors(base):
        config = hf_hub_download(base.model, "config.json", revision=base.revision or None)
    return base.model_copy(update={"revision": Path(config).parent.name})


def select_dtype() -> Any:
    """Returns bfloat16 if the device has instructions for it. Emulating it is slower than float32."""
    if torch.cuda.is_available():
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_bfloat16 = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if has_bfloat16 else torch.float32


def load_model(base: BaseModelConfig, precision: Precision) -> Any:
    quantization = {
        "load_in_4bit": True,
        "bnb_4bit_quant_type": "nf4",
        "bnb_4bit_compute_dtype": select_dtype(),
    }
    with _translate_load_errors(base):
        # Use the checkpoint's class: a text-only class would produce layer names that vLLM does not know.
        config = AutoConfig.from_pretrained(base.model, revision=base.revision or None)
        model = getattr(transformers, config.architectures[0]).from_pretrained(
            base.model,
            revision=base.revision or None,
            dtype=select_dtype(),
            device_map="auto" if torch.cuda.is_available() else "cpu",
            quantization_config=BitsAndBytesConfig(**quantization) if precision == "4bit" else None,
        )
    enable_packing(model)
    return model


def load_tokenizer(base: BaseModelConfig) -> Any:
    """The chat template must render tools, and never rewrite an earlier turn."""
    with _translate_load_errors(base):
        tokenizer = AutoTokenizer.from_pretrained(base.model, revision=base.revision or None)
    if base.chat_template:
        tokenizer.chat_template = _read_template(base.chat_template)
    template_label = f"the chat template {base.chat_template or f'of {base.model}'}"
    if not tokenizer.chat_template or not supports_tool_calling(tokenizer):
        raise UserError(f"{template_label} drops tools, calls or their results; {_TEMPLATE_HINT}")
    try:
        tokenizer.chat_template = get_training_chat_template(tokenizer) or tokenizer.chat_template
    except ValueError:
        # TRL also requires `{% generation %}` markers, which `tokenize_example` does not use.
        if not is_chat_template_prefix_preserving(tokenizer):
            raise UserError(f"{template_label} rewrites earlier turns; {_TEMPLATE_HINT}") from None
    return tokenizer


def render_chat(tokenizer: Any, messages: list[Json], tools: list[Json], **options: Any) -> Any:
    # Examples contain no reasoning, so thinking is disabled in both training and serving.
    return tokenizer.apply_chat_template(messages, tools=tools or None, enable_thinking=False, **options)


def configure_tool_call_parser(tokenizer: Any) -> None:
    """Use TRL's parser for this template, or the Hermes parser, and verify that a tool call round-trips."""
    messages = [{"role": "user", "content": "Wait."}]
    parameters = {"type": "object", "properties": {"until": {"type": "string"}}}
    tools = [
        {"type": "function", "function": {"name": "defer", "description": "Waits.", "parameters": parameters}}
    ]
    prompt = render_chat(tokenizer, messages, tools, tokenize=False, add_generation_prompt=True)
    try:
        add_response_schema(tokenizer)
    except ValueError:
        # Without this template's own anchor, the parser would also read the sample call in the system prompt.
        anchor = prompt.removeprefix(render_chat(tokenizer, messages, tools, tokenize=False))
        content = qwen3_template["fields"]["content"] | {
            "close_pattern": rf"{re.escape(tokenizer.eos_token)}\s*"
        }
        fields = qwen3_template["fields"] | {"content": content}
        tokenizer.response_template = qwen3_template | {"start_anchor": anchor, "fields": fields}
    calls = [{"type": "function", "function": {"name": "defer", "arguments": {"until": "noon"}}}]
    reply = {"role": "assistant", "content": "", "tool_calls": calls}
    text = render_chat(tokenizer, [*messages, reply], tools, tokenize=False)
    prompt_ids, reply_ids = tokenizer([prompt, text[len(prompt) :]], add_special_tokens=False)["input_ids"]
    if parse_response(tokenizer, reply_ids, prefix=prompt_ids, tools=tools).get("tool_calls") != calls:
        raise UserError("cannot parse this chat template's tool calls; use a TRL or Hermes-style template")


def parse_reply(
    tokenizer: Any, reply_tokens: list[int], prompt: list[int], tools: list[Json]
) -> tuple[Json, str]:
    """Returns the assistant message and its finish reason, as in a chat completion."""
    if reply_tokens[-1] != tokenizer.eos_token_id:
        return {"role": "assistant", "content": tokenizer.decode(reply_tokens)}, "length"
    parsed = parse_response(tokenizer, reply_tokens, prefix=prompt, tools=tools or None)
    message = {"role": "assistant", "content": parsed["content"] or None}
    calls = [call["function"] for call in parsed.get("tool_calls") or ()]
    if not calls or not all(call["name"] for call in calls):
        text = tokenizer.decode(reply_tokens[:-1])
        # The parser matches the template, so unparseable markup is the model's error.
        return message | {"content": text}, "malformed_function_call" if "tool_call" in text else "stop"
    message["tool_calls"] = [
        {
            "id": f"call_{len(prompt)}_{index}",
            "type": "function",
            "function": {"name": call["name"], "arguments": orjson.dumps(call["arguments"]).decode()},
        }
        for index, call in enumerate(calls)
    ]
    return message, "tool_calls"


def _read_template(name: str) -> str:
    try:
        is_path = name.endswith(".jinja")
        return (Path(name) if is_path else files("trl") / "chat_templates" / f"{name}.jinja").read_text(
            "utf-8"
        )
    except (OSError, UnicodeError):
        raise UserError(f"chat template {name!r} is not a file or a TRL template; {_TEMPLATE_HINT}") from None


@contextmanager
def _translate_load_errors(base: BaseModelConfig) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise UserError(f"cannot load the model {base.model}: {str(error).splitlines()[0]}") from error
