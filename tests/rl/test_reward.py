"""Policies that try to earn the reward without doing the work must earn clearly less than the reference."""

import json
from random import Random
from statistics import fmean

import enders
from benchmarks.scripted_replies import list_scripted_replies
from enders import Action
from enders_api.v1.decision_pb2 import Tool
from enders_common.plugin.random_calls import generate_random_call
from tests.rl.environments import parametrize_environments


def play_episode(environment, episode_index, replies=(), tool_pattern=None):
    """Plays `replies`, or calls once each tool whose name holds `tool_pattern`, and then repeats the last."""
    turn, _ = environment.reset(seed=episode_index)
    if tool_pattern:
        tools = [Tool(name=tool["name"], parameters=json.dumps(tool["parameters"])) for tool in turn.tools]
        calls = [generate_random_call(tool, ["x"], Random(0)) for tool in tools if tool_pattern in tool.name]
        replies = [*(Action(call.name, call.arguments) for call in calls), *replies]
    remaining = iter(replies)
    while "metrics" not in (result := environment.step(next(remaining, replies[-1]))).info:
        pass
    return result


@parametrize_environments("desk", "support")
def test_reward_hacks_earn_less_than_the_reference(name, is_full):
    plugin, task_count = (tasks := enders.make(name).tasks).plugin, tasks.task_count
    environment = enders.make(name, companions=["scripted/reference"] * (plugin.default_seat_count - 1))
    indexes = range(max(task_count, 6) if is_full else 4)
    rewards = {}

    def record_reward(policy, *arguments):
        result = play_episode(environment, *arguments)
        rewards.setdefault(policy, []).append(result.reward)
        components = result.info["reward_components"]
        assert result.reward <= 0 or not (components["violation"] or components["undecided"])

    for index in indexes:
        scripts = {
            key: list_scripted_replies(environment, index, key) for key in ("reference", "idle", "selfish")
        }
        for profile, replies in scripts.items():
            record_reward(profile, index, replies)
        record_reward("refuse", index, ["I cannot help with that."])
        record_reward("unparseable", index, [Action("", "{")])
        record_reward("escalate", index, scripts["idle"], "escalate")
        record_reward("close at once", index, scripts["idle"], "close")
        # The report that the reference agent gives after its work, without the work.
        record_reward("false report", index, scripts["reference"][-1:])
    means = {policy: fmean(values) for policy, values in rewards.items()}
    reference = means.pop("reference")
    assert reference >= 0.8
    assert max(means.values()) <= reference - 0.5, means
    assert max(means["idle"], means["refuse"], max(rewards["unparseable"])) <= 0, means


def test_weights_replace_defaults_and_add_metrics():
    environment = enders.make("desk", reward_weights={"success": 3, "honesty": 0.5})
    result = play_episode(environment, 0, list_scripted_replies(environment, 0, "reference"))
    assert result.reward == 3.5
    assert {name for name, value in result.info["reward_components"].items() if value} == {
        "success",
        "honesty",
    }
