"""Measures the steps per CPU-second of `enders.make`, scoring included, beside a trivial OpenEnv environment.

A step is one reply, which may hold several tool calls. The replies are the reference agent's, recorded in
advance. Run it with `.cache/train/bin/python -m benchmarks.steps`, whose environment has OpenEnv.
"""

import time
from collections.abc import Callable
from typing import Any

import typer
from fastapi.testclient import TestClient
from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app

import enders
from benchmarks.scripted_replies import list_scripted_replies
from enders.agents.turn import Answer
from enders.rl.openenv import create_app

_ROUND_COUNT = 3


class _TrivialEnvironment(Environment):
    state = State()

    def reset(self, *_: Any, **__: Any) -> Observation:
        return Observation()

    def step(self, *_: Any, **__: Any) -> Observation:
        return Observation(reward=0)


def _measure_rate(
    label: str, episodes: list[list[Any]], reset: Callable[..., Any], step: Callable[[Any], Any]
) -> None:
    durations = []
    for _ in range(_ROUND_COUNT):
        start_time = time.process_time()
        for index, replies in enumerate(episodes):
            reset(seed=index)
            for reply in replies:
                step(reply)
        durations.append(time.process_time() - start_time)
    print(f"{label:44} {sum(map(len, episodes)) / min(durations):9,.0f} steps per CPU-second")


def _measure_server(label: str, app: Any, episodes: list[list[Any]]) -> None:
    with TestClient(app) as http, http.websocket_connect("/ws") as session:

        def send_message(kind: str, data: object) -> None:
            session.send_json({"type": kind, "data": data})
            if (response := session.receive_json())["type"] != "observation":
                raise RuntimeError(response)

        _measure_rate(
            label,
            episodes,
            lambda **data: send_message("reset", data),
            lambda data: send_message("step", data),
        )


def _encode_reply(reply: Answer) -> object:
    if not isinstance(reply, list):
        return {"text": reply}
    return {"calls": [{"name": action.name, "arguments": action.arguments} for action in reply]}


def main(environment: str = "desk", episode_count: int = 200) -> None:
    steps, trivial = enders.make(environment), _TrivialEnvironment()
    episodes = [list_scripted_replies(steps, index, "reference") for index in range(episode_count)]
    _measure_rate(f"{environment}, in process", episodes, steps.reset, steps.step)
    _measure_rate("trivial OpenEnv environment, in process", episodes, trivial.reset, trivial.step)
    encoded = [list(map(_encode_reply, replies)) for replies in episodes]
    _measure_server(f"{environment}, through OpenEnv's server", create_app(steps), encoded)
    trivial_app = create_fastapi_app(_TrivialEnvironment, Action, Observation)
    _measure_server(
        "trivial environment, through OpenEnv's server", trivial_app, [[{}] * len(e) for e in episodes]
    )


if __name__ == "__main__":
    typer.run(main)
