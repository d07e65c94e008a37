"""Maps `Model.reasoning` to the Messages API, where thinking modes and effort levels depend on the model."""

import re
from typing import NamedTuple

from enders_api.v1.model_pb2 import Model
from enders_brain.protocols.lenient_json import Json
from enders_common.errors import UserError

# Matches claude-opus-4-5-20251101, claude-3-7-sonnet and anthropic/claude-sonnet-4.5.
_CLAUDE_ID = re.compile(r"claude-(?:([a-z]+)-)?(\d)(?:[-.](\d))?(?!\d)")
_MIN_BUDGET_TOKENS = 1024
# The fraction of `max_tokens` that each effort allows for thinking, on models without adaptive thinking.
_BUDGET_FRACTIONS = {"minimal": 0, "low": 0.2, "medium": 0.5, "high": 0.8}
_ADAPTIVE_EFFORTS = ("low", "medium", "high", "xhigh", "max")
# From version 5, thinking is always on except for these models.
_OFF_MODES = {
    ("opus", 5, 0): "disabled",
    ("sonnet", 5, 0): "disabled",
    ("sonnet", 5, 5): "between_tools",
    ("haiku", 5, 5): "disabled",
}


class _Capabilities(NamedTuple):
    efforts: tuple[str, ...] = _ADAPTIVE_EFFORTS
    # The `thinking.type` that turns thinking off, or "" if none does.
    off_mode: str = "disabled"
    uses_budget: bool = False


def build_thinking_fields(model: Model) -> Json:
    capabilities = _get_capabilities(model.model_id)
    if model.reasoning == "off":
        return {"thinking": {"type": capabilities.off_mode or "disabled"}}
    if capabilities.uses_budget:
        budget = max(_MIN_BUDGET_TOKENS, int(model.max_tokens * _BUDGET_FRACTIONS.get(model.reasoning, 0)))
        return {"thinking": {"type": "enabled", "budget_tokens": budget}}
    return {"thinking": {"type": "adaptive"}, "output_config": {"effort": model.reasoning}}


def check_thinking(model: Model) -> None:
    """Rejects an unsupported effort. Substituting another would make the run's recorded settings false."""
    capabilities = _get_capabilities(model.model_id)
    supported = ("off", *capabilities.efforts) if capabilities.off_mode else capabilities.efforts
    if model.reasoning not in supported:
        raise UserError(
            f"{model.name} does not support --reasoning {model.reasoning}; use one of: {', '.join(supported)}"
        )
    if capabilities.uses_budget and model.reasoning != "off" and model.max_tokens <= _MIN_BUDGET_TOKENS:
        raise UserError(
            f"--reasoning {model.reasoning} on {model.name} needs --max-tokens above {_MIN_BUDGET_TOKENS}, "
            "the minimum thinking budget"
        )


def _get_capabilities(model_id: str) -> _Capabilities:
    match = _CLAUDE_ID.search(model_id.lower())
    if not match:
        return _Capabilities()
    version = int(match[2]), int(match[3] or 0)
    if version < (3, 7):
        return _Capabilities(efforts=())
    if version < (4, 6):
        return _Capabilities(tuple(_BUDGET_FRACTIONS), uses_budget=True)
    if version == (4, 6):
        return _Capabilities(("low", "medium", "high", "max"))
    if version < (5, 0):
        return _Capabilities()
    return _Capabilities(off_mode=_OFF_MODES.get((match[1], *version), ""))
