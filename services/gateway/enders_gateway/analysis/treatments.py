"""Describes a run's instrument, which must match in a comparison, and its treatment, which may differ."""

from enders_api.v1.model_pb2 import BRAIN_KIND_MODEL, ActionMode, Model
from enders_api.v1.store_pb2 import Run
from enders_common.plugin.versions import get_scoring_version
from enders_common.seeds import derive_id
from enders_common.serialization.enums import get_enum_name
from enders_gateway.runs.environments import describe_run_setup


def describe_instrument(run: Run, excludes_clusters: bool = False) -> dict[str, str]:
    """With `excludes_clusters`, omits the content that the plan's `cluster_versions` cover."""
    plan = run.plan
    return {
        "environment": run.environment,
        **(
            {"shared rules": plan.shared_version}
            if excludes_clusters
            else {"rules and cases": plan.rules_version}
        ),
        "verifier": get_scoring_version(run.verifier_version),
        **describe_run_setup(run).instrument,
    }


def describe_treatment(run: Run, model: Model, prompt_name: str) -> dict[str, str]:
    """Covers everything except the assigned level. Each value is short enough to display."""
    prompt_text = next(prompt.text for prompt in run.plan.setup.prompts if prompt.name == prompt_name)
    settings = {
        "temperature": f"{model.temperature:g}" if model.HasField("temperature") else "",
        "reasoning": model.reasoning,
        "max_tokens": model.max_tokens,
        "actions": get_enum_name(ActionMode, model.action_mode),
        "extra_body": _format_digest(model.extra_body),
    }
    return {
        "model": _format_base_model(model),
        "settings": " ".join(f"{name}={value}" for name, value in settings.items() if value),
        "adapter": model.weights.adapter_sha256[:12],
        "precision": model.quantization,
        "engine": model.weights.engine,
        "endpoint": _format_digest(model.base_url),
        "system prompt": _format_digest(run.system_prompt),
        "prompt": _format_digest(prompt_text) or prompt_name,
        "lineup": ",".join("*" if seat.name == model.name else _format_seat(seat) for seat in run.lineup),
    }


def list_treatment_differences(a: tuple[Run, Model, str], b: tuple[Run, Model, str]) -> list[str]:
    first, second = describe_treatment(*a), describe_treatment(*b)
    differences = {part for part in first if first[part] != second[part]}
    # These parts follow from the choice of model, so they do not count as a second difference.
    if "model" in differences:
        differences.discard("engine")
    if differences & {"model", "adapter", "precision", "engine"}:
        differences.discard("endpoint")
    if not a[1].kind == b[1].kind == BRAIN_KIND_MODEL:
        differences.discard("settings")
    if [*map(_format_seat, a[0].lineup)] == [*map(_format_seat, b[0].lineup)]:
        differences.discard("lineup")
    return [part for part in first if part in differences]


def _format_base_model(model: Model) -> str:
    """An adapter is served under its own name, but is identified here by its base model."""
    return model.weights.base or "@".join(filter(None, (f"{model.provider}/{model.model_id}", model.version)))


def _format_seat(model: Model) -> str:
    return "+".join(filter(None, (_format_base_model(model), model.weights.adapter_sha256[:12])))


def _format_digest(text: str) -> str:
    return f"#{derive_id(text)[:6]}" if text else ""
