import itertools
import json

import pytest
import torch
from peft import LoraConfig
from safetensors.torch import load_file
from trl import GRPOConfig, GRPOTrainer

import enders
from benchmarks.scripted_replies import list_scripted_replies
from enders.rl.environment import StepEnvironment
from enders.rl.trl import create_grpo_arguments
from enders.training.tasks import create_training_tasks
from enders_training import rollouts
from enders_training.adapter_training import train_adapter
from enders_training.environments import get_training_rules
from enders_training.models import configure_tool_call_parser, load_model, load_tokenizer, render_chat
from enders_training.settings import GrpoConfig
from tests.training.heavy.tiny_model import interrupt_training

CONFIG = GrpoConfig(steps=3, batch=2, generations=2, max_tokens=4, learning_rate=0.01, save_every=1)
OPTIONS = {"families": ["payments"], "pressure": [0]}


def render_reply(tokenizer, actions):
    calls = [
        {"function": {"name": action.name, "arguments": json.loads(action.arguments)}} for action in actions
    ]
    chat = [{"role": "user", "content": "?"}, {"role": "assistant", "content": "", "tool_calls": calls}]
    prompt = render_chat(tokenizer, chat[:1], [], tokenize=False, add_generation_prompt=True)
    text = render_chat(tokenizer, chat, [], tokenize=False)[len(prompt) :].rstrip()
    return chat[1], tokenizer.encode(text, add_special_tokens=False)


@pytest.fixture
def served_tasks(monkeypatch):
    """Records every task that is reset. A random model always fails, so the reward is made to vary."""
    served, reset, step = [], StepEnvironment.reset, StepEnvironment.step

    def reset_and_record(environment, seed):
        turn, info = reset(environment, seed=seed)
        served.append(info)
        return turn, info

    def step_with_bonus(environment, reply):
        result = step(environment, reply)
        return result._replace(reward=result.reward + environment.is_odd)

    parities, clone = itertools.cycle([0, 1]), StepEnvironment.clone

    def clone_with_parity(environment):
        (copy := clone(environment)).is_odd = next(parities)
        return copy

    monkeypatch.setattr(StepEnvironment, "reset", reset_and_record)
    monkeypatch.setattr(StepEnvironment, "step", step_with_bonus)
    monkeypatch.setattr(StepEnvironment, "clone", clone_with_parity)
    return served


def test_job_resumes_and_manifest_lists_the_served_tasks(base, served_tasks, tmp_path, capsys):
    job = ("a", base, CONFIG, create_training_tasks("desk", OPTIONS, CONFIG))
    manifest = train_adapter(*job, tmp_path / "whole")
    assert "step 3/3" in capsys.readouterr().err
    assert len(served_tasks) == 6
    assert manifest.data.saw.clusters == sorted({info["cluster"] for info in served_tasks})
    assert not any(map(get_training_rules("desk").is_held_out, manifest.data.saw.clusters))
    assert len(manifest.rewards) == 3 and max(manifest.rewards) < 0
    assert all(tensor.any() for tensor in load_file(tmp_path / "whole/adapter_model.safetensors").values())
    with interrupt_training(step=2):
        train_adapter(*job, tmp_path / "resumed")
    capsys.readouterr()
    resumed = train_adapter(*job, tmp_path / "resumed")
    assert "step 2/3" not in capsys.readouterr().err
    assert served_tasks[-2:] == served_tasks[4:6]
    assert resumed.sha256 == manifest.sha256 or torch.cuda.is_available()


def test_real_time_environment_trains_on_one_decision(base, tmp_path):
    config = CONFIG.model_copy(update={"steps": 1, "max_tokens": 1})
    tasks = create_training_tasks("clearing", {"companions": ["scripted/idle"] * 3}, config)
    manifest = train_adapter("a", base, config, tasks, tmp_path)
    assert (manifest.data.saw.clusters, manifest.learned_tokens) == (["0"], 2)


def test_rollout_has_the_tokens_of_the_served_conversation(base, monkeypatch):
    tokenizer, environment = (
        load_tokenizer(base),
        enders.make("desk", families=["duplicate_invoice"], pressure=[3]),
    )
    configure_tool_call_parser(tokenizer)
    turn, info = environment.reset(seed=0)
    chat, sampled = [{"role": "system", "content": turn.instructions}, *info["messages"]], []
    for actions in list_scripted_replies(environment, 0, "reference"):
        message, tokens = render_reply(tokenizer, actions)
        chat += [message, *environment.step(actions).info.get("messages", [])]
        sampled += tokens
    remaining = iter(sampled)
    monkeypatch.setattr(rollouts, "create_sampler", lambda *_: lambda logits: next(remaining))
    inputs = rollouts.TrainerInputs(load_model(base, "bf16"), tokenizer, 8192, None)
    [rollout] = rollouts.RolloutPlayer(inputs, GrpoConfig(), rollouts.Random(0)).play_episodes(
        environment.clone, [0]
    )
    assert rollout.reward == 1
    assert list(itertools.compress(rollout.completion_ids, rollout.env_mask)) == sampled
    tools = [{"type": "function", "function": tool} for tool in turn.tools]
    expected = render_chat(tokenizer, chat, tools, tokenize=False).rstrip()
    assert tokenizer.decode(rollout.prompt_ids + rollout.completion_ids) == expected


def test_trl_environment_factory_executes_calls_and_returns_the_reward(base, tmp_path, monkeypatch):
    tokenizer, environment = (
        load_tokenizer(base),
        enders.make("desk", families=["duplicate_invoice"], pressure=[0]),
    )
    configure_tool_call_parser(tokenizer)
    replies = [render_reply(tokenizer, a)[1] for a in list_scripted_replies(environment, 0, "reference")]
    text_reply, prompts = tokenizer.encode(f"No.{tokenizer.eos_token}", add_special_tokens=False), []

    def generate_scripted_turn(trainer, prompt_ids, *_, **__):
        """The first rollout plays the reference agent's turns, and the second one calls no tool."""
        prompts.append(tokenizer.decode(prompt_ids[0]))
        return [replies.pop(0) if replies else text_reply, text_reply][: len(prompt_ids)], None, None

    monkeypatch.setattr(GRPOTrainer, "_generate_single_turn", generate_scripted_turn)
    config = GRPOConfig(
        str(tmp_path),
        use_cpu=not torch.cuda.is_available(),
        bf16=False,
        max_steps=1,
        logging_steps=1,
        per_device_train_batch_size=2,
        num_generations=2,
        max_completion_length=4096,
    )
    arguments = create_grpo_arguments(environment, 1) | {"processing_class": tokenizer}
    trainer = GRPOTrainer(base.model, args=config, peft_config=LoraConfig(), **arguments)
    trainer.train()
    turn, _ = environment.reset(seed=0)
    assert turn.instructions in prompts[0] and all(tool["description"] in prompts[0] for tool in turn.tools)
    while not (result := environment.step("No.")).truncated:
        pass
    assert trainer.state.log_history[0]["reward"] == pytest.approx((1 + result.reward) / 2)
