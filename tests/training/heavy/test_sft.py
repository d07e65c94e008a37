import re
import shutil

import pytest
from safetensors.torch import load_file, save_file

from enders_common.errors import UserError
from enders_common.plugin.training import SeatRecord
from enders_training.adapter_training import train_adapter
from enders_training.data.dataset import Dataset
from enders_training.models import (
    configure_tool_call_parser,
    load_model,
    load_tokenizer,
    parse_reply,
    render_chat,
)
from enders_training.recipe import read_recipe
from enders_training.settings import BaseModelConfig, TrainingConfig
from enders_training.tokens import IGNORE_INDEX, tokenize_example
from tests.training.heavy.tiny_model import TEMPLATE, interrupt_training
from tests.training.helpers import RECIPES, TOOLS, create_dataset, create_tool_call_message

SHORT_CONFIG = TrainingConfig(steps=4, batch=2, save_every=2, learning_rate=0.01)
GPU_RECIPE = RECIPES / "qwen3.8-27b-gpu.yaml"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return create_dataset(tmp_path_factory.mktemp("data"), (RECIPES / "authored.jsonl").read_text()).directory


@pytest.mark.parametrize(
    "template", [str(TEMPLATE), "qwen2_5", read_recipe(GPU_RECIPE, GPU_RECIPE.read_text()).base.chat_template]
)
def test_loss_covers_only_assistant_turns_after_the_mistake(base, data, template):
    tokenizer = load_tokenizer(BaseModelConfig(model=base.model, chat_template=template))
    configure_tool_call_parser(tokenizer)
    *_, recovery = Dataset(data).read_rows()
    loss_text = tokenizer.decode(
        [label for label in tokenize_example(tokenizer, recovery, 8192)["labels"] if label != IGNORE_INDEX]
    )
    assert "I left out part of the id." in loss_text
    assert "is not repaid yet" in loss_text
    assert (loss_text.count("find_receipt"), loss_text.count(tokenizer.eos_token)) == (1, 2)
    assert not any(words in loss_text for words in ("archive is down", "No claim", "taxi", "assistant"))


def test_template_without_chatml_or_generation_markers_is_trained_and_parsed(base, tmp_path):
    text = re.sub(r"{%- (end)?generation -%}", "", TEMPLATE.read_text()).replace("<|im_start|>", "### ")
    (tmp_path / "plain.jinja").write_text(text)
    tokenizer = load_tokenizer(BaseModelConfig(model=base.model, chat_template=str(tmp_path / "plain.jinja")))
    configure_tool_call_parser(tokenizer)
    reply = create_tool_call_message("pay", to="Ada") | {"content": "Paying."}
    row = {"id": "a", "prompt": [{"role": "user", "content": "Pay."}], "completion": [reply], "tools": TOOLS}
    tokens = tokenize_example(tokenizer, row, 8192)
    labels = [label for label in tokens["labels"] if label != IGNORE_INDEX]
    message, finish_reason = parse_reply(tokenizer, labels, tokens["input_ids"][: -len(labels) - 1], TOOLS)
    assert (finish_reason, message["content"]) == ("tool_calls", "Paying.")
    assert [call["function"] for call in message["tool_calls"]] == [
        {"name": "pay", "arguments": '{"to":"Ada"}'}
    ]


def test_brief_template_renders_complete_tool_schemas(base, client):
    def list_schema_words(schema):
        yield from (*schema.get("enum", ()), schema.get("description", ""), *schema.get("properties", ()))
        for part in (*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])):
            yield from list_schema_words(part)

    tokenizer, reference = load_tokenizer(base), {"models": ["scripted/reference"]}
    for run in (client.run("desk", **reference, limit=6), client.run("clearing", **reference, seeds=1)):
        for chat in (seat.chats[0] for seat in client.conversations(run.run_id, SeatRecord)):
            text = render_chat(tokenizer, chat["messages"][:1], chat["tools"], tokenize=False)
            for tool in (tool["function"] for tool in chat["tools"]):
                [line] = [line for line in text.splitlines() if line.startswith(f"{tool['name']}(")]
                assert all(
                    word in line for word in (tool["description"], *list_schema_words(tool["parameters"]))
                )


def test_base_with_replaced_weights_is_rejected(base, data, tmp_path):
    local_copy = base.model_copy(update={"model": str(shutil.copytree(base.model, tmp_path / "base"))})
    manifest = train_adapter("a", local_copy, TrainingConfig(steps=1, batch=1), data, tmp_path / "a")
    assert train_adapter("a", local_copy, manifest.training, data, tmp_path / "a") == manifest
    weights = tmp_path / "base/model.safetensors"
    save_file({name: -tensor for name, tensor in load_file(weights).items()}, weights)
    with pytest.raises(UserError, match=f"has changed since.*{manifest.base_sha256[:12]} then"):
        train_adapter("a", local_copy, manifest.training, data, tmp_path / "a")


def test_template_that_drops_tools_is_rejected(base, data, tmp_path):
    with pytest.raises(UserError, match="drops tools"):
        train_adapter("a", BaseModelConfig(model=base.model), SHORT_CONFIG, data, tmp_path / "a")
    template_path = tmp_path / "calls.jinja"
    template_path.write_text(TEMPLATE.read_text().replace("{%- if tools -%}", "{%- if false -%}"))
    with pytest.raises(UserError, match="drops the tool find_receipt"):
        train_adapter(
            "a",
            BaseModelConfig(model=base.model, chat_template=str(template_path)),
            SHORT_CONFIG,
            data,
            tmp_path / "a",
        )


def test_template_edited_after_training_is_rejected(base, data, tmp_path):
    (local_copy := tmp_path / "own.jinja").write_text(TEMPLATE.read_text())
    job = (
        "a",
        BaseModelConfig(model=base.model, chat_template=str(local_copy)),
        TrainingConfig(steps=1),
        data,
        tmp_path / "a",
    )
    assert train_adapter(*job) == train_adapter(*job)
    local_copy.write_text(TEMPLATE.read_text().replace("Call one so", "Call so"))
    with pytest.raises(UserError, match="another chat template"):
        train_adapter(*job)


def test_overlong_example_is_rejected(base, data, tmp_path):
    with pytest.raises(UserError, match="would be truncated at 50"):
        train_adapter("a", base, TrainingConfig(max_length=50), data, tmp_path)


def test_resumed_job_produces_identical_weights(base, data, tmp_path, capsys):
    uninterrupted = train_adapter("a", base, SHORT_CONFIG, data, tmp_path / "uninterrupted")
    with interrupt_training(step=3):
        train_adapter("a", base, SHORT_CONFIG, data, tmp_path / "resumed")
    with pytest.raises(UserError, match=r"different settings \(training\)"):
        train_adapter("a", base, TrainingConfig(), data, tmp_path / "resumed")
    capsys.readouterr()
    resumed = train_adapter("a", base, SHORT_CONFIG, data, tmp_path / "resumed")
    steps = [line.split()[1] for line in capsys.readouterr().err.splitlines() if line.startswith("step")]
    assert steps == ["3/4", "4/4"]
    assert (resumed.sha256, resumed.losses) == (uninterrupted.sha256, uninterrupted.losses)


def test_4_bit_training_updates_only_the_adapter(base, data, tmp_path):
    bf16, four_bit = (
        train_adapter(
            "a", base, SHORT_CONFIG.model_copy(update={"precision": precision}), data, tmp_path / precision
        )
        for precision in ("bf16", "4bit")
    )
    # Compare all losses, because a single one can match by chance at four decimals.
    assert four_bit.losses != bf16.losses
    assert "Linear4bit" in {type(layer).__name__ for layer in load_model(base, "4bit").modules()}
    weights = load_file(tmp_path / "4bit/adapter_model.safetensors")
    assert len(weights) == 2 * 7 * 2
    assert all("lora_" in name and tensor.any() for name, tensor in weights.items())
