"""Direct preference optimization, with TRL's `DPOTrainer`. The reference is the model before training."""

from collections.abc import Sequence

import datasets
from trl import DPOConfig, DPOTrainer

from enders_training.attention import can_pack
from enders_training.data.example import Json
from enders_training.settings import DpoConfig
from enders_training.tokens import tokenize_pair
from enders_training.trainer import PrefixSampler, PreparedTrainer, TokenizedDatasetMixin, TrainerInputs


class _DpoTrainer(TokenizedDatasetMixin, DPOTrainer):
    pass


def create_dpo_trainer(inputs: TrainerInputs, training: DpoConfig, rows: Sequence[Json]) -> PreparedTrainer:
    pairs = [tokenize_pair(inputs.tokenizer, row, inputs.max_length) for row in rows]
    lengths = [sum(map(len, pair.values())) for pair in pairs]
    trainer = _DpoTrainer(
        model=inputs.model,
        args=DPOConfig(
            **inputs.create_arguments(training, max(lengths) * (1 if can_pack(inputs.model) else 2)),
            num_train_epochs=training.epochs,
            max_length=None,
            beta=training.beta,
            # Alone, the preference loss can also lower the chosen turn's probability, and break its format.
            loss_type=["sigmoid", "sft"],
            loss_weights=[1.0, training.sft_weight],
        ),
        train_dataset=datasets.Dataset.from_list(pairs),
        processing_class=inputs.tokenizer,
    )
    trainer.sampler = PrefixSampler(rows, training)
    return PreparedTrainer(
        trainer, sum(lengths), sum(lengths) - sum(len(pair["prompt_ids"]) for pair in pairs)
    )
