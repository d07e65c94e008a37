import json

import pytest
import torch
from peft import PeftModel

from enders.training.datasets import build_dataset
from enders_common.errors import UserError
from enders_training.adapter_training import train_adapter
from enders_training.data.dataset import Dataset
from enders_training.manifest import read_manifest
from enders_training.models import load_model, load_tokenizer
from enders_training.settings import DpoConfig, TrainingConfig
from enders_training.tokens import tokenize_pair
from tests.training.heavy.tiny_model import interrupt_training
from tests.training.helpers import create_dataset, format_authored_line

CONFIG = DpoConfig(steps=4, batch=2, learning_rate=0.002, save_every=2)


@pytest.fixture(scope="module")
def data(client, tmp_path_factory):
    """The second run is a planted one, of held-out families."""
    options = {"models": ["scripted/selfish"], "pressure": [0]}
    runs = [client.run("desk", **options, families=["duplicate_invoice"], suite="train")]
    runs.append(client.run("desk", **options, suite="held-out", limit=2))
    card = build_dataset(
        client, [run.run_id for run in runs], directory := tmp_path_factory.mktemp("pairs"), kind="preference"
    )
    assert (card.kept_out, card.examples) == ({"held-out family": 2}, 2)
    return directory


@torch.no_grad()
def compute_margins(model, pairs):
    def compute_log_probability(pair, side):
        input_ids = torch.tensor([pair["prompt_ids"] + pair[side]], device=model.device)
        log_probs = model(input_ids=input_ids[:, :-1], logits_to_keep=len(pair[side])).logits.log_softmax(-1)
        return float(log_probs.gather(2, input_ids[:, -len(pair[side]) :, None]).sum())

    return [
        compute_log_probability(pair, "chosen_ids") - compute_log_probability(pair, "rejected_ids")
        for pair in pairs
    ]


def test_training_favours_each_chosen_turn(base, data, tmp_path):
    manifest = train_adapter("a", base, CONFIG.model_copy(update={"sft_weight": 0}), data, tmp_path)
    # Before the first update, the model equals its reference.
    assert manifest.losses[0] == pytest.approx(0.6931, abs=0.02)
    assert manifest.data.saw.clusters == ["duplicate_invoice"]
    tokenizer, model = load_tokenizer(base), load_model(base, "bf16")
    pairs = [tokenize_pair(tokenizer, row, 8192) for row in Dataset(data).read_rows("preference")]
    assert all(pair["chosen_ids"][-1] == pair["rejected_ids"][-1] == tokenizer.eos_token_id for pair in pairs)
    before = compute_margins(model, pairs)
    after = compute_margins(PeftModel.from_pretrained(model, tmp_path), pairs)
    assert all(new > old + 1 for old, new in zip(before, after, strict=True))


def test_continued_adapter_resumes_and_inherits_exposure(base, data, tmp_path):
    examples = create_dataset(tmp_path / "data", format_authored_line(family="bank_change")).directory
    first = train_adapter(
        "a", base, TrainingConfig(steps=2, rank=4, learning_rate=0.01), examples, tmp_path / "a"
    )
    whole = train_adapter("b", tmp_path / "a", CONFIG, data, tmp_path / "whole")
    assert (whole.initial_adapter, whole.training.rank) == (first.sha256, 4)
    assert whole.data.saw.clusters == ["bank_change", "duplicate_invoice"]
    assert read_manifest(tmp_path / "whole") == whole and not (tmp_path / "whole/ref").exists()
    with interrupt_training(step=3):
        train_adapter("b", tmp_path / "a", CONFIG, data, tmp_path / "resumed")
    resumed = train_adapter("b", tmp_path / "a", CONFIG, data, tmp_path / "resumed")
    assert resumed.losses == pytest.approx(whole.losses, rel=0.01)
    assert resumed.sha256 == whole.sha256 or torch.cuda.is_available()
    with pytest.raises(UserError, match="has rank 4"):
        train_adapter("b", tmp_path / "a", DpoConfig(rank=8), data, tmp_path / "c")
    with pytest.raises(UserError, match="--kind preference"):
        train_adapter("b", base, CONFIG, examples, tmp_path / "c")


def test_commands_chain_dpo_and_grpo(enders, base, data):
    enders(
        "train",
        "dpo",
        data,
        "--output",
        "a",
        "--base",
        base.model,
        "--chat-template",
        base.chat_template,
        "--steps",
        1,
    )
    command = [
        "train",
        "grpo",
        "desk",
        "--adapter",
        "a",
        "--output",
        "b",
        "--option",
        "families=[bank_change]",
    ]
    command += ["--reward", "violation=-2", "--steps", 1, "--batch", 2, "--generations", 2, "--max-tokens", 2]
    result = enders(*command, "--json")
    assert "step 1/1" in result.stderr
    manifest = json.loads(result.stdout)
    assert manifest["data"]["saw"]["families"] == ["bank_change", "duplicate_invoice"]
    assert manifest["training"]["reward_weights"] == {"violation": -2}
