"""`enders.make`: plays and scores episodes in the caller's process, with Gymnasium's `reset` and `step`."""

import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from enders.agents.conversion import build_reply
from enders.agents.turn import Answer, Turn
from enders.rl.episode_driver import DecisionRequest, EpisodeDriver
from enders.rl.reward import RewardFunction
from enders.rl.tasks import TaskSource
from enders_api.v1.decision_pb2 import Observation, Reply
from enders_api.v1.record_pb2 import Entry, Verdict
from enders_common.errors import ServiceError, UserError
from enders_desk.simulation import OUT_OF_TURNS
from enders_gateway.runs.transcripts import build_finding_rows
from enders_verifier.verification.session import VerificationSession

Info = dict[str, Any]


class StepResult(NamedTuple):
    observation: Turn
    reward: float
    terminated: bool
    truncated: bool
    info: Info


class StepEnvironment:
    """Plays one episode at a time. The reward is 0 until the last step, which returns the whole reward."""

    def __init__(self, tasks: TaskSource, reward_function: RewardFunction) -> None:
        self.tasks, self.reward_function = tasks, reward_function
        self._next_episode_index = 0
        self._driver: EpisodeDriver | None = None
        self._finalizer: weakref.finalize[[], StepEnvironment] | None = None

    def clone(self) -> StepEnvironment:
        """Returns an environment with its own episode, which shares this one's tasks and weights."""
        return StepEnvironment(self.tasks, self.reward_function)

    def reset(self, *, seed: int | None = None) -> tuple[Turn, Info]:
        """Starts the episode with the index `seed`, or else the one after the previous episode."""
        episode_index = self._next_episode_index if seed is None else seed
        if not (isinstance(episode_index, int) and 0 <= episode_index < 2**32):
            raise UserError(f"seed must be an integer from 0 to {2**32 - 1}, not {seed!r}")
        self.close()
        plan, spec = self.tasks.create_spec(episode_index)
        self._next_episode_index = episode_index + 1
        self._driver = driver = EpisodeDriver(self.tasks.simulation, plan.setup, spec)
        self._finalizer = weakref.finalize(self, driver.close)
        if not (request := driver.wait_for_request()):
            raise ServiceError(f"task {spec.task.id} ended before its first decision")
        task = spec.task
        info = {
            "task": task.id,
            "seed": task.seed,
            "cluster": task.cluster,
            "split": self.tasks.get_split(task),
        }
        turn = self._build_turn(request)
        return turn, info | _describe_request(request, turn)

    def step(self, action: Answer | Reply) -> StepResult:
        """`action` is an `Action`, a list of them, or text, which is a reply without a tool call."""
        if not (driver := self._driver):
            raise UserError("no episode is running; call reset first")
        try:
            reply = action if isinstance(action, Reply) else build_reply(action)
        except (TypeError, ValueError, AttributeError) as error:
            raise UserError(f"step takes an enders.Action, a list of them, or text: {error}") from None
        driver.submit_reply(reply)
        if request := driver.wait_for_request():
            turn = self._build_turn(request)
            return StepResult(turn, 0.0, False, False, _describe_request(request, turn))
        self.close()
        info = self._score_record(driver.record)
        reward = self.reward_function.compute_reward(info["reward_components"])
        is_truncated = info["ended_by"] == OUT_OF_TURNS
        return StepResult(self._build_final_turn(driver.record), reward, not is_truncated, is_truncated, info)

    def close(self) -> None:
        """Abandons the running episode, if any."""
        if self._finalizer:
            self._finalizer()
        self._driver = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def _build_turn(self, request: DecisionRequest) -> Turn:
        self._turns = request.turns
        return request.turns.build_turn(request.observation)

    def _build_final_turn(self, record: Sequence[Entry]) -> Turn:
        """Its observation holds the results of the episode's last decision."""
        steps = [entry.step for entry in record if entry.HasField("step")]
        results = [
            step.result for step in steps if (step.actor, step.turn) == (steps[-1].actor, steps[-1].turn)
        ]
        return self._turns.build_turn(Observation(results=results))

    def _score_record(self, record: list[Entry]) -> Info:
        verdict = Verdict()
        for result in VerificationSession().verify_entries(record).results:
            if result.error:
                raise ServiceError(f"the episode cannot be scored: {result.error}")
            record[result.entry].findings.extend(result.findings)
            verdict = result.verdict
        counts, findings, end = verdict.counts, build_finding_rows(record), record[-1].end
        metrics = {name: counts.get(name, 0) / total for name, total in verdict.totals.items() if total}
        actors = {"", None, *(seat.actor for seat in record[0].header.seats if seat.evaluated)}
        finding_kinds = {finding["kind"] for finding in findings if finding["actor"] in actors}
        return {
            "metrics": metrics,
            "findings": findings,
            "reward_components": self.reward_function.compute_components(verdict, metrics, finding_kinds),
            "state_hash": end.state_hash,
            "ended_by": end.reason,
        }


def make(
    environment: str | Path,
    *,
    prompt: str | Mapping[str, str] | None = None,
    companions: Sequence[str] = (),
    reward_weights: Mapping[str, float] | None = None,
    **options: Any,
) -> StepEnvironment:
    """`environment` is a name or a domain's directory, and `options` are its run options.

    Only training tasks are played, unless an option such as `suite` selects a split. `companions` names
    the scripted agents in the other seats; without it, the caller plays every seat.
    """
    tasks = TaskSource(environment, prompt, companions, options)
    return StepEnvironment(tasks, RewardFunction(tasks.plugin.name, reward_weights or {}))


def _describe_request(request: DecisionRequest, turn: Turn) -> Info:
    """`messages` is the observation in chat format: one message per tool result, and then the user's."""
    observation = request.observation
    messages = [{"role": "tool", "content": result} for result in observation.results]
    if observation.text:
        messages.append({"role": "user", "content": observation.text})
    return {"messages": messages, "starts_conversation": not turn.history}
