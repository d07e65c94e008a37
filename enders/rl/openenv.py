"""Adapts `enders.make` to OpenEnv's `Environment`, which its server hosts."""

from typing import Any

from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app
from pydantic import BaseModel, Field

import enders
from enders.rl.environment import Info, StepEnvironment


class ToolCall(BaseModel, extra="forbid"):
    name: str
    arguments: dict[str, Any] | str = {}


class EndersAction(Action):
    calls: list[ToolCall] = Field(default=[])
    text: str = Field(default="", description="The reply, or with `calls`, their explanation.")


class EndersObservation(Observation):
    instructions: str
    tools: list[dict[str, Any]]
    text: str
    seat: int
    info: dict[str, Any]


class EndersEnvironment(Environment):
    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, environment: StepEnvironment) -> None:
        super().__init__()
        self._environment, self._state = environment.clone(), State()

    @property
    def state(self) -> State:
        return self._state

    def reset(self, seed: int | None = None, episode_id: str | None = None) -> EndersObservation:
        turn, info = self._environment.reset(seed=seed)
        self._state = State(episode_id=episode_id or info["task"])
        return _build_observation(turn, info)

    def step(self, action: EndersAction, timeout_s: float | None = None) -> EndersObservation:
        calls = [
            enders.Action(call.name, call.arguments, "" if index else action.text)
            for index, call in enumerate(action.calls)
        ]
        turn, reward, is_terminated, is_truncated, info = self._environment.step(calls or action.text)
        self._state.step_count += 1
        return _build_observation(turn, info, reward=reward, done=is_terminated or is_truncated)

    def close(self) -> None:
        self._environment.close()


def create_app(environment: StepEnvironment, max_session_count: int = 64) -> Any:
    """Returns an ASGI application. Each WebSocket session plays its own episodes."""
    return create_fastapi_app(
        lambda: EndersEnvironment(environment),
        EndersAction,
        EndersObservation,
        max_concurrent_envs=max_session_count,
    )


def _build_observation(turn: enders.Turn, info: Info, **fields: Any) -> EndersObservation:
    return EndersObservation(
        instructions=turn.instructions,
        tools=turn.tools,
        text=turn.observation,
        seat=turn.seat,
        info=info,
        **fields,
    )
