"""Adapts `enders.make` to the `environment_factory` of TRL's `GRPOTrainer`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import orjson

from enders.agents.turn import Action
from enders.rl.environment import StepEnvironment, StepResult
from enders_common.errors import UserError


class _Tool(dict[str, Any]):
    """A JSON schema that TRL can call. Chat templates render a dict as it is, but rebuild a function's."""

    def __init__(self, schema: dict[str, Any], call: Callable[[Action], str]) -> None:
        super().__init__(type="function", function=schema)
        self.__name__, self._call = schema["name"], call

    def __call__(self, /, **arguments: Any) -> str:
        return self._call(Action(self.__name__, arguments))


class EndersEnvironment:
    """TRL lists the tools on a subclass, and takes each from the instance."""

    def __init__(self, environment: StepEnvironment, tools: list[dict[str, Any]]) -> None:
        self._environment = environment.clone()
        self._result: StepResult | None = None
        vars(self).update({tool["name"]: _Tool(tool, self._execute_action) for tool in tools})

    def reset(self, episode_index: int, **_: Any) -> None:
        self._environment.reset(seed=episode_index)
        self._result = None

    def get_reward(self) -> float:
        """TRL stops at a reply without a call. That reply is repeated until the episode ends."""
        while not self._is_finished():
            self._execute_action("(no tool call)")
        assert self._result
        return self._result.reward

    def _is_finished(self) -> bool:
        return bool(self._result and (self._result.terminated or self._result.truncated))

    def _execute_action(self, action: Action | str) -> str:
        if self._is_finished():
            return "The episode has ended."
        self._result = self._environment.step(action)
        return self._result.observation.observation


def create_grpo_arguments(environment: StepEnvironment, episode_count: int) -> dict[str, Any]:
    """Returns the `train_dataset` and `environment_factory` for the first `episode_count` episodes."""
    from datasets import Dataset

    if environment.tasks.plugin.host != "desk":
        raise UserError("environment_factory needs a turn-based environment; use `enders train grpo`")
    factories, names, rows = {}, dict[bytes, str](), []
    with environment.clone() as probe:
        for episode_index in range(episode_count):
            turn, info = probe.reset(seed=episode_index)
            # TRL offers one set of tools per factory.
            name = names.setdefault(orjson.dumps(turn.tools), f"tools-{len(names)}")
            if name not in factories:
                factories[name] = partial(_create_class(turn.tools), environment, turn.tools)
            prompt = [{"role": "system", "content": turn.instructions}, *info["messages"]]
            rows.append({"prompt": prompt, "environment": name, "episode_index": episode_index})
    return {"train_dataset": Dataset.from_list(rows), "environment_factory": factories}


def _create_class(tools: list[dict[str, Any]]) -> type[EndersEnvironment]:
    names = [tool["name"] for tool in tools]
    if reserved := [name for name in names if name.startswith("_") or hasattr(EndersEnvironment, name)]:
        raise UserError(
            f"TRL cannot offer a tool named {reserved[0]!r}; rename it, or use `enders train grpo`"
        )
    return type(EndersEnvironment.__name__, (EndersEnvironment,), dict.fromkeys(names, lambda self: None))
