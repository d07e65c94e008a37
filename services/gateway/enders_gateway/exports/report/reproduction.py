"""Builds the inputs that reproduce a run: its models' settings, and a study file."""

import json
from typing import Any

import yaml

from enders_api.v1.store_pb2 import Run
from enders_common.plugin.options import get_path_options
from enders_common.plugin.registry import get_environment
from enders_common.serialization.messages import message_to_dict
from enders_gateway.runs.environments import describe_run_setup

# Reports are shared, so they omit a model's URL and the settings that carry its key.
_REQUEST_SETTINGS = ("action_mode", "max_tokens", "temperature", "reasoning", "extra_body", "quantization")
_IDENTITY_FIELDS = ("provider", "model_id", "protocol", "version", "weights", "prices")


def get_model_settings(run: Run, is_operator: bool) -> dict[str, dict[str, Any]]:
    """Returns the settings by model name. A secret could have been typed into `extra_body`."""
    shown = [name for name in (*_IDENTITY_FIELDS, *_REQUEST_SETTINGS) if is_operator or name != "extra_body"]
    described = {model.name: message_to_dict(model) for model in (*run.models, *run.lineup)}
    return {
        model: {name: fields[name] for name in shown if name in fields} for model, fields in described.items()
    }


def format_study_file(run: Run, settings: dict[str, dict[str, Any]]) -> str:
    setup = run.plan.setup
    environment, shown = get_environment(run.environment), describe_run_setup(run).options
    options = environment.read_options(setup).model_dump(mode="json", exclude_defaults=True)
    for name in options.keys() & get_path_options(environment.options_model):
        options[name] = f"{name}/" if isinstance(shown[name], list) else shown[name]
    study = {
        "environment": run.environment,
        "models": [model.name for model in run.models],
        "lineup": [model.name for model in run.lineup],
        "prompts": [message_to_dict(prompt) if prompt.text else prompt.name for prompt in setup.prompts],
        "system_prompt": run.system_prompt and "system-prompt.txt",
        "seed": setup.seed,
        "seeds": run.draws if run.draws > 1 else shown.get("seeds", setup.seeds),
        **options,
        "limit": setup.limit,
        "repeats": run.repeats,
    }
    study = {name: value for name, value in study.items() if value or name == "seed"}
    providers = [fields for fields in settings.values() if "protocol" in fields]
    for name in _REQUEST_SETTINGS:
        # Models that differ in a setting were registered with it.
        if len({json.dumps(fields.get(name)) for fields in providers}) == 1 and name in providers[0]:
            study[name] = providers[0][name]
    return yaml.safe_dump(study, sort_keys=False, allow_unicode=True)
