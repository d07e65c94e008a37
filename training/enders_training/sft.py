"""Supervised fine-tuning on the assistant turns of a dataset, with TRL's `SFTTrainer`."""

from collections.abc import Sequence

import datasets
from trl import SFTConfig, SFTTrainer

from enders_training.data.example import Json
from enders_training.settings import TrainingConfig
from enders_training.tokens import count_loss_tokens, tokenize_example
from enders_training.trainer import PrefixSampler, PreparedTrainer, TokenizedDatasetMixin, TrainerInputs


class _SftTrainer(TokenizedDatasetMixin, SFTTrainer):
    pass


def create_sft_trainer(
    inputs: TrainerInputs, training: TrainingConfig, rows: Sequence[Json]
) -> PreparedTrainer:
    examples = [tokenize_example(inputs.tokenizer, row, inputs.max_length) for row in rows]
    lengths = [len(example["input_ids"]) for example in examples]
    trainer = _SftTrainer(
        model=inputs.model,
        args=SFTConfig(
            **inputs.create_arguments(training, max(lengths)),
            num_train_epochs=training.epochs,
            max_length=None,
        ),
        train_dataset=datasets.Dataset.from_list(examples),
        processing_class=inputs.tokenizer,
    )
    trainer.sampler = PrefixSampler(rows, training)
    return PreparedTrainer(trainer, sum(lengths), sum(map(count_loss_tokens, examples)))
