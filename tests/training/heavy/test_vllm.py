"""Checks our vLLM flags and requests against the pinned source, which `make test-train` unpacks."""

import ast
import re
from pathlib import Path

import pytest

from enders_training.recipe import read_recipe
from enders_training.serving import vllm_engine
from enders_training.serving.registry import ServedModel, ServerSpec
from enders_training.settings import BaseModelConfig, ServingConfig
from tests.training.helpers import RECIPES

SOURCE = Path(__file__).parents[3] / ".cache/vllm/vllm"
GPU_RECIPE = RECIPES / "qwen3.8-27b-gpu.yaml"


def read_source(path):
    return (SOURCE / path).read_text()


def get_class_fields(path, *classes):
    class_nodes = [node for node in ast.parse(read_source(path)).body if getattr(node, "name", "") in classes]
    assert len(class_nodes) == len(classes)
    return {line.target.id for node in class_nodes for line in node.body if isinstance(line, ast.AnnAssign)}


def get_literal_choices(path, name):
    [listed] = re.findall(rf"^{name} = Literal(\[.*?\])", read_source(path), re.DOTALL | re.MULTILINE)
    return set(map(str, ast.literal_eval(listed)))


def get_command_options(**serving):
    base, served_models = BaseModelConfig(model="m", revision="r"), [ServedModel(name="m", id="m@0")]
    spec = ServerSpec(
        base=base, serving=ServingConfig(engine="vllm", **serving), engine="vllm", models=served_models
    )
    command = vllm_engine.build_command(spec, "t.jinja", "socket")
    return {
        argument: value
        for argument, value in zip(command, command[1:] + command[:1], strict=True)
        if argument[:2] == "--"
    }


def test_source_matches_pinned_version():
    assert f"'{vllm_engine.VERSION}'" in read_source("_version.py")


def test_flags_exist():
    frontend = get_class_fields("entrypoints/common/cli_args.py", "BaseFrontendArgs", "FrontendArgs")
    engine = re.findall(r'add_argument\(\s*"(--[a-z-]+)"', read_source("engine/arg_utils.py"))
    assert set(get_command_options(precision="4bit")) <= {
        *engine,
        *(f"--{name.replace('_', '-')}" for name in frontend),
    }


@pytest.mark.parametrize(
    ("flag", "path", "name"),
    [
        ("--quantization", "model_executor/layers/quantization/__init__.py", "QuantizationMethods"),
        ("--max-lora-rank", "config/lora.py", "MaxLoRARanks"),
        ("--dtype", "config/model.py", "ModelDType"),
        (
            "--chat-template-content-format",
            "renderers/chat_utils/types.py",
            "ChatTemplateContentFormatOption",
        ),
    ],
)
def test_flag_values_are_valid_choices(flag, path, name):
    assert {
        get_command_options(precision="4bit", max_rank=rank)[flag] for rank in range(1, 513)
    } <= get_literal_choices(path, name)


def test_parsers_and_variables_exist():
    for parser in (
        ServingConfig().tool_parser,
        read_recipe(GPU_RECIPE, GPU_RECIPE.read_text()).serve.tool_parser,
    ):
        assert f'"{parser}": (' in read_source("tool_parsers/__init__.py")
    for variable in vllm_engine.ENVIRONMENT:
        assert f'"{variable}": lambda' in read_source("envs.py")


def test_routes_and_fields_exist():
    for route, path in {
        "/health": "serve/instrumentator/health.py",
        "/v1/load_lora_adapter": "serve/lora/api_router.py",
        "/v1/completions": "openai/completion/api_router.py",
        "/v1/chat/completions": "openai/chat_completion/api_router.py",
    }.items():
        assert re.search(rf'@router\.(get|post)\(\s*"{route}"', read_source(f"entrypoints/{path}"))
    for path, name, used in (
        ("serve/lora", "LoadLoRAAdapterRequest", "lora_name lora_path load_inplace"),
        ("openai/completion", "CompletionRequest", "model prompt max_tokens temperature logprobs"),
        ("openai/completion", "CompletionLogProbs", "top_logprobs"),
        ("serve/engine", "ErrorResponse", "error"),
        ("serve/engine", "ErrorInfo", "message"),
    ):
        assert set(used.split()) <= get_class_fields(f"entrypoints/{path}/protocol.py", name)


def test_prefix_cache_is_keyed_by_adapter():
    assert "lora_request.lora_name" in read_source("v1/core/kv_cache_utils.py")
