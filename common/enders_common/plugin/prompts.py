"""The default and the validation of a run's prompts."""

from collections.abc import Sequence

from enders_api.v1.environment_pb2 import Setup
from enders_common.errors import build_unknown_name_error


def resolve_prompts(setup: Setup, built_in_names: Sequence[str]) -> None:
    """Defaults to the first built-in prompt. Raises UserError for an unknown name that has no text."""
    if not setup.prompts:
        setup.prompts.add(name=built_in_names[0])
    for prompt in setup.prompts:
        if not prompt.text and prompt.name not in built_in_names:
            raise build_unknown_name_error("prompt", prompt.name, built_in_names)
