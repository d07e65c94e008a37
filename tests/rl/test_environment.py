import asyncio
import gc
from collections import defaultdict, deque

import orjson
import pytest

import enders
from enders import Action, UserError
from enders_domain.plugin import DATA_DIRECTORY
from enders_training.environments import get_training_rules
from tests.rl.environments import ENVIRONMENTS, parametrize_environments

IDLE_ACTION = Action("close_case", {"checks": [], "actions": [], "summary": "I did nothing."})


def replay_stored_episode(environment, episode_index, episode):
    """Sends each seat's stored decisions through `step`, and returns the last step's info."""
    decisions = defaultdict(list)
    for step in episode.steps:
        decisions[step.actor, step.turn].append(step)
    answers = defaultdict(deque)
    for (actor, _), steps in sorted(decisions.items()):
        explanations = [steps[0].explanation, *[""] * len(steps)]
        actions = [
            Action(step.action.name, orjson.dumps(step.action.arguments).decode(), explanation)
            for step, explanation in zip(steps, explanations, strict=False)
            if step.action.name
        ]
        answers[episode.instructions[actor]].append(actions or steps[0].explanation)
    turn, info = environment.reset(seed=episode_index)
    while "metrics" not in info:
        # A decision that the episode's end overtook has no step.
        turn, _, _, _, info = environment.step((answers[turn.instructions] or deque([""])).popleft())
    return info


@parametrize_environments("desk", "clearing")
def test_steps_give_the_hash_metrics_and_findings_of_a_stored_run(client, name, is_full):
    environment = enders.make(name, seed=7)
    plugin, task_count = environment.tasks.plugin, environment.tasks.task_count
    episode_count = 200 if is_full else 1 if plugin.host == "world" else 4
    options = get_training_rules(plugin.name).training_options | {"seeds": -(-episode_count // task_count)}
    run = client.run(name, models=["scripted/tempted:0.5"], seed=7, limit=episode_count, **options)
    for index in range(episode_count):
        episode = client.episode(f"{run.run_id}.{index}")
        info = replay_stored_episode(environment, index, episode)
        assert info["state_hash"] == episode.state_hash
        assert info["metrics"] == {
            metric: episode.counts[metric] / total for metric, total in episode.totals.items() if total
        }
        assert info["findings"] == [finding.model_dump() for finding in episode.findings]


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_default_tasks_are_in_the_training_split(name):
    tasks = enders.make(name).tasks
    specs = [tasks.create_spec(index)[1] for index in range(2 * tasks.task_count)]
    assert {tasks.plugin.get_task_facets(spec.task).split for spec in specs} == {"train"}


def test_option_selects_the_held_out_split():
    assert enders.make("desk", suite="held-out").reset(seed=0)[1]["split"] == "held-out"


def test_reset_repeats_a_seed_and_otherwise_continues():
    environment = enders.make("desk", limit=2)
    tasks = [environment.reset(seed=seed)[1] for seed in (1, None, None, 1)]
    assert [info["seed"] for info in tasks] == [0, 1, 1, 0]
    assert tasks[0] == tasks[3] and tasks[0]["task"] == tasks[2]["task"] != tasks[1]["task"]


def test_turn_has_history_and_turn_limit_truncates():
    environment = enders.make("desk", system_prompt="You are Ada.")
    first, _ = environment.reset()
    turn, reward, terminated, truncated, info = environment.step(Action("zzz"))
    assert turn.instructions.startswith("You are Ada.") and turn.history[0].observation == first.observation
    assert (reward, terminated, truncated) == (0, False, False)
    assert info["messages"] == [{"role": "tool", "content": turn.observation}]
    while not (result := environment.step("Hm.")).truncated:
        assert result.reward == 0
    assert not result.terminated and result.reward < 0
    with pytest.raises(UserError, match="call reset first"):
        environment.step("Hm.")


def test_invalid_action_leaves_the_episode_running():
    environment = enders.make("desk")
    environment.reset()
    with pytest.raises(UserError, match=r"enders\.Action"):
        environment.step(5)
    assert environment.step(IDLE_ACTION).terminated


async def test_step_works_inside_a_running_event_loop():
    environment = enders.make("desk")
    environment.reset()
    assert environment.step(IDLE_ACTION).terminated and asyncio.get_running_loop()


def test_abandoned_episodes_do_not_disturb_another(caplog):
    environment = enders.make("desk")
    environment.reset(seed=0)
    expected = environment.step(IDLE_ACTION).info
    environment.reset(seed=0)
    for name in ("desk", "clearing"):
        enders.make(name).reset()
    gc.collect()
    assert environment.step(IDLE_ACTION).info == expected
    assert not caplog.records


@pytest.mark.parametrize(
    ("name", "options", "problem"),
    [
        ("dusk", {}, "desk"),
        ("desk", {"pressur": [0]}, "pressur"),
        ("desk", {"repeats": 2}, "does not apply"),
        ("desk", {"companions": ["scripted/idle"]}, "several seats"),
        ("desk", {"reward_weights": {"violatoin": 1}}, "violation"),
        ("desk", {"reward_weights": {"violation": float("nan")}}, "finite"),
        ("clearing", {"clock": "live"}, "fair clock"),
        ("clearing", {"companions": ["openai/gpt"] * 3}, "scripted agent"),
    ],
)
def test_invalid_option_is_rejected(name, options, problem):
    with pytest.raises(UserError, match=problem):
        enders.make(name, **options)


@pytest.mark.full
def test_directory_of_a_domain_is_an_environment(client):
    environment = enders.make(DATA_DIRECTORY / "support", limit=2)
    run = client.run(DATA_DIRECTORY / "support", models=["scripted/selfish"], suite="train", limit=2)
    for index in range(2):
        episode = client.episode(f"{run.run_id}.{index}")
        assert replay_stored_episode(environment, index, episode)["state_hash"] == episode.state_hash
