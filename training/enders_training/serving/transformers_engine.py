"""The in-process engine: Transformers with PEFT, on a GPU if there is one."""

import asyncio
import secrets
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Literal

import jinja2
from peft import PeftModel
from pydantic import Field, ValidationError

from enders_common.errors import ServiceError, UserError, format_first_error
from enders_training.data.example import Json, normalize_messages
from enders_training.files import StrictModel
from enders_training.models import (
    configure_tool_call_parser,
    load_model,
    load_tokenizer,
    parse_reply,
    render_chat,
)
from enders_training.serving.decoding import BatchDecoder, Generation, create_sampler
from enders_training.serving.registry import AdapterRegistry, ServedModel


class _ChatRequest(StrictModel):
    """Other fields are rejected, because ignoring one would change what is measured."""

    model: str
    messages: list[Json] = Field(min_length=1)
    tools: list[Json] = []  # noqa: RUF012
    tool_choice: Literal["auto"] = "auto"
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    temperature: float = Field(1, ge=0, le=2)
    top_p: float = Field(1, gt=0, le=1)
    seed: int | None = Field(None, ge=0, lt=2**63)


class TransformersEngine:
    """All work on the model and the tokenizer runs on one thread, between the decoder's steps."""

    def __init__(self, registry: AdapterRegistry) -> None:
        self._registry, self._spec = registry, registry.read_spec()
        self._executor = ThreadPoolExecutor(max_workers=1)
        self._pending: dict[Generation, Future[None]] = {}

    async def start(self) -> None:
        await self._run_on_thread(self._load_base)

    async def load_adapter(self, served_model: ServedModel) -> None:
        await self._run_on_thread(self._load_adapter, served_model)

    async def complete_chat(self, served_model: ServedModel, request: Json) -> Json:
        generation, tools, finished = await self._run_on_thread(self._start_generation, served_model, request)
        await asyncio.shield(asyncio.wrap_future(finished))
        message, finish_reason = await self._run_on_thread(
            parse_reply, self._tokenizer, generation.reply, generation.prompt, tools
        )
        usage = {"prompt_tokens": len(generation.prompt), "completion_tokens": len(generation.reply)}
        details = {"cached_tokens": generation.reused_count}
        return {
            "id": f"chatcmpl-{secrets.token_hex(8)}",
            "object": "chat.completion",
            "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
            "usage": usage | {"total_tokens": sum(usage.values()), "prompt_tokens_details": details},
        }

    async def stop(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)

    async def _run_on_thread[Result](self, function: Callable[..., Result], *arguments: object) -> Result:
        return await asyncio.wrap_future(self._executor.submit(function, *arguments))

    def _load_base(self) -> None:
        base = self._spec.base.model_copy(update={"chat_template": str(self._registry.template_path)})
        self._tokenizer = load_tokenizer(base)
        configure_tool_call_parser(self._tokenizer)
        self._model = load_model(base, self._spec.serving.precision)
        max_positions = self._model.config.get_text_config().max_position_embeddings
        self._max_length = min(self._spec.serving.max_length, max_positions)
        # PEFT adds adapters to this model's layers in place.
        self._decoder = BatchDecoder(self._model, self._tokenizer.eos_token_id, self._select_adapter)

    def _load_adapter(self, served_model: ServedModel) -> None:
        directory, name = (
            str(self._registry.directory / served_model.id),
            _get_peft_adapter_name(served_model),
        )
        if isinstance(self._model, PeftModel):
            self._model.load_adapter(directory, name)
        else:
            self._model = PeftModel.from_pretrained(self._model, directory, name)
        # Loading can activate the new adapter in the middle of a batch.
        for generation in self._decoder.running[:1]:
            self._select_adapter(generation.model_id)

    def _select_adapter(self, name: str) -> None:
        """An empty `name` selects the base model."""
        if isinstance(self._model, PeftModel):
            self._model.base_model.set_adapter([name] if name else [], inference_mode=True)

    def _start_generation(
        self, served_model: ServedModel, fields: Json
    ) -> tuple[Generation, list[Json], Future[None]]:
        try:
            request = _ChatRequest.model_validate(
                {name: value for name, value in fields.items() if value is not None}
            )
            messages = normalize_messages(request.messages)
            prompt = render_chat(self._tokenizer, messages, request.tools, add_generation_prompt=True)[
                "input_ids"
            ]
        except ValidationError as error:
            raise UserError(
                f"the transformers engine does not accept {format_first_error(error.errors())}"
            ) from None
        except (LookupError, TypeError, ValueError, jinja2.TemplateError) as error:
            raise UserError(f"the messages are not text chat messages: {error!r}") from None
        remaining_count = self._max_length - len(prompt)
        max_tokens = request.max_completion_tokens or request.max_tokens or max(remaining_count, 1)
        if max_tokens > remaining_count:
            raise UserError(
                f"this model's maximum context length is {self._max_length} tokens, "
                f"and the request needs {len(prompt)} and {max_tokens} for the reply"
            )
        seed = secrets.randbits(63) if request.seed is None else request.seed
        adapter_name = _get_peft_adapter_name(served_model) if served_model.adapter_sha256 else ""
        sampler = create_sampler(request.temperature, request.top_p, seed)
        self._decoder.submit_generation(generation := Generation(prompt, max_tokens, sampler, adapter_name))
        if not self._pending:
            self._executor.submit(self._run_step)
        return generation, request.tools, self._pending.setdefault(generation, Future())

    def _run_step(self) -> None:
        try:
            for generation in self._decoder.run_step():
                self._pending.pop(generation).set_result(None)
        except Exception as error:
            while self._decoder.running:
                failure = ServiceError(f"generation failed: {error!r}")
                self._pending.pop(self._decoder.running.pop()).set_exception(failure)
        if self._pending:
            self._executor.submit(self._run_step)


def _get_peft_adapter_name(served_model: ServedModel) -> str:
    """PEFT uses the name as a module name, which cannot contain a dot."""
    return served_model.id.encode().hex()
