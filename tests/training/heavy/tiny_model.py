"""A randomly initialized two-layer Llama with a locally trained tokenizer, so nothing is downloaded."""

from contextlib import contextmanager

import pytest
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast, Trainer

from enders_training.settings import BaseModelConfig, TrainingConfig
from tests.training.helpers import RECIPES

TEMPLATE = RECIPES / "brief-tools.jinja"
# Enough steps to memorize one example.
OVERFITTING_CONFIG = TrainingConfig(steps=80, batch=1, learning_rate=0.005, save_every=1000)

_SPECIAL_TOKENS = ["<|im_start|>", "<|im_end|>"]
_TEMPLATE_WITHOUT_TOOLS = "{% for message in messages %}{{ message.content }}{% endfor %}"


def create_tiny_base(directory):
    bpe = ByteLevelBPETokenizer()
    texts = (path.read_text() for path in (RECIPES / "authored.jsonl", RECIPES / "../../docs/desk.md"))
    bpe.train_from_iterator(texts, vocab_size=1024, special_tokens=_SPECIAL_TOKENS, show_progress=False)
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=bpe._tokenizer, eos_token=_SPECIAL_TOKENS[1], chat_template=_TEMPLATE_WITHOUT_TOOLS
    )
    tokenizer.save_pretrained(directory)
    torch.manual_seed(0)
    shape = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = LlamaConfig(
        vocab_size=len(tokenizer), max_position_embeddings=8192, initializer_range=0.15, **shape
    )
    LlamaForCausalLM(config).save_pretrained(directory)
    return BaseModelConfig(model=str(directory), chat_template=str(TEMPLATE))


@contextmanager
def interrupt_training(step):
    """Expects a job that is interrupted after `step` complete steps."""
    run_step = Trainer.training_step

    def run_step_or_interrupt(trainer, *arguments, **options):
        if trainer.state.global_step == step:
            raise KeyboardInterrupt
        return run_step(trainer, *arguments, **options)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "training_step", run_step_or_interrupt)
        yield
