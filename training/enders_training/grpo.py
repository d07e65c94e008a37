"""Group relative policy optimization, with TRL's `GRPOTrainer`, on episodes that the model plays itself."""

import os
from random import Random
from typing import Any

import datasets
from trl import GRPOConfig, GRPOTrainer

from enders_training.manifest import TrainingTasks
from enders_training.models import configure_tool_call_parser
from enders_training.rollouts import RolloutPlayer
from enders_training.settings import GrpoConfig
from enders_training.trainer import PreparedTrainer, TrainerInputs


def create_grpo_trainer(inputs: TrainerInputs, training: GrpoConfig, tasks: TrainingTasks) -> PreparedTrainer:
    configure_tool_call_parser(inputs.tokenizer)

    def play_episodes(prompts: list[str], trainer: Any) -> dict[str, Any]:
        player = RolloutPlayer(inputs, training, Random(f"{training.seed}/{trainer.state.global_step}"))
        rollouts = player.play_episodes(tasks.create_environment, list(map(int, prompts)))
        columns = {name: [getattr(rollout, name) for rollout in rollouts] for name in rollouts[0]._fields}
        return columns | {"logprobs": None}

    def get_rewards(reward: list[float], **_: Any) -> list[float]:
        return reward

    os.environ.setdefault("TRL_EXPERIMENTAL_SILENCE", "1")
    trainer = GRPOTrainer(
        model=inputs.model,
        args=GRPOConfig(
            **inputs.create_arguments(training, inputs.max_length),
            num_generations=training.generations,
            temperature=training.temperature,
            max_completion_length=inputs.max_length,
            shuffle_dataset=False,
        ),
        reward_funcs=get_rewards,
        train_dataset=datasets.Dataset.from_dict({"prompt": list(map(str, tasks.episode_indexes))}),
        processing_class=inputs.tokenizer,
        # TRL's own tool loop would change the prompts, and end an episode at the first reply without a call.
        rollout_func=play_episodes,
    )
    return PreparedTrainer(trainer)
