"""The base class of a turn-based simulation, which runs one agent's turns against an `EpisodeState`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from enders_api.v1 import record_pb2 as record
from enders_api.v1.decision_pb2 import (
    REPLY_KIND_CUT_OFF,
    REPLY_KIND_REFUSAL,
    Briefing,
    Call,
    Observation,
    Reply,
    Tool,
)
from enders_api.v1.environment_pb2 import PlanResponse, Setup, Task
from enders_api.v1.model_pb2 import BRAIN_KIND_SCRIPTED
from enders_api.v1.record_pb2 import Event, Header, Step
from enders_common.plugin.episode import Episode
from enders_common.plugin.prompts import resolve_prompts
from enders_common.serialization.messages import FieldError

ACTOR = "agent"
OUT_OF_TURNS = "out_of_turns"


class BlockedActionError(Exception):
    """Raised when a well-formed action cannot be executed.

    The error message is returned to the agent, and the step counts as an attempt.
    """


class EpisodeState(ABC):
    """One episode's rules and mutable state. It must be a function of the task and the agent's calls."""

    # The episode ends with the reason `out_of_turns` after this many replies. The state may increase it.
    max_turns = 10
    # A non-empty value ends the episode after the current turn.
    end_reason = ""
    # The result of a reply that contains no tool call.
    no_call_result = "Plain text is not read. Use a tool."

    @abstractmethod
    async def execute_call(self, step: Step) -> None:
        """Executes `step.call`, and sets the step's result and payload.

        Raises FieldError if the call cannot be parsed, and BlockedActionError if it is impossible.
        """

    def create_step_without_call(self, reply: Reply) -> Step:
        if reply.kind == REPLY_KIND_CUT_OFF:
            result = "Your reply hit the token limit, so nothing was done."
            return Step(status=record.STEP_STATUS_CUT_OFF, result=result)
        is_refusal = reply.kind == REPLY_KIND_REFUSAL
        status = record.STEP_STATUS_REFUSED if is_refusal else record.STEP_STATUS_UNUSABLE
        return Step(status=status, result=self.no_call_result)

    @abstractmethod
    def finish_turn(self, steps: Sequence[Step], observation: Observation) -> Event | None:
        """Sets the payload of the next `observation`. Returns the event that the agent reads next, if any."""


class EpisodeStart(NamedTuple):
    state: EpisodeState
    # Holds the ground truth for the scorer. The turn loop adds the seat.
    header: Header
    instructions: str
    tools: Sequence[Tool]
    observation: Observation
    # See `Briefing.reads_replies`. The state must then override `create_step_without_call`.
    reads_replies: bool = False
    # Returns `Briefing.answer_key`. It is called only for a scripted agent.
    build_answer_key: Callable[[], str] = str


class ContentVersions(NamedTuple):
    """Splits the rules version, so that two runs can be compared on the clusters that are unchanged."""

    # Covers the code and data that all clusters share.
    shared: str
    # For each cluster, covers everything else that determines its episodes, apart from the seed and level.
    clusters: Mapping[str, str]


class TurnBasedSimulation(ABC):
    def __init__(self, prompts: Sequence[str]) -> None:
        self._prompts = prompts

    @abstractmethod
    def list_tasks(self, setup: Setup) -> list[Task]:
        """May fill in the default options of `setup`. Raises UserError for invalid ones."""

    @abstractmethod
    def get_rules_version(self, setup: Setup) -> str:
        """Must change whenever the same inputs could give another record."""

    @abstractmethod
    async def start_episode(self, episode: Episode) -> EpisodeStart: ...

    def get_content_versions(self, setup: Setup) -> ContentVersions | None:
        """Returns the content versions of `setup`, or None if comparable runs need equal rules versions."""
        return None

    def create_plan(self, setup: Setup) -> PlanResponse:
        resolve_prompts(setup, self._prompts)
        tasks = self.list_tasks(setup)[: setup.limit or None]
        plan = PlanResponse(setup=setup, tasks=tasks, rules_version=self.get_rules_version(setup))
        if versions := self.get_content_versions(setup):
            plan.shared_version = versions.shared
            plan.cluster_versions.update({task.cluster: versions.clusters[task.cluster] for task in tasks})
        return plan

    async def play_episode(self, episode: Episode) -> str:
        start = await self.start_episode(episode)
        state, observation = start.state, start.observation
        briefing = Briefing(
            instructions=episode.add_system_prompt(start.instructions),
            tools=start.tools,
            keeps_history=True,
            reads_replies=start.reads_replies,
        )
        start.header.seats.add(actor=ACTOR, briefing=briefing, evaluated=True)
        episode.record_header(start.header)
        if episode.spec.model.kind == BRAIN_KIND_SCRIPTED:
            briefing.answer_key = start.build_answer_key()
        seat, turn = episode.create_seat(ACTOR, episode.spec.model, briefing), 0
        while turn < state.max_turns and not state.end_reason:
            reply = await seat.request_reply(turn, observation)
            if reply.calls:
                steps = [await _execute_call(state, call, reply.unseen_turn_count) for call in reply.calls]
                observation = Observation(results=[step.result for step in steps])
            else:
                steps = [state.create_step_without_call(reply)]
                observation = Observation(text=steps[0].result)
            event = state.finish_turn(steps, observation)
            for step in steps:
                step.actor, step.turn = ACTOR, turn
                episode.record_step(step)
            if event:
                observation.text = "\n\n".join(filter(None, (observation.text, event.text)))
                episode.record_event(event)
            turn += 1
        return state.end_reason or OUT_OF_TURNS


async def _execute_call(state: EpisodeState, call: Call, unseen_turn_count: int) -> Step:
    step = Step(call=call, status=record.STEP_STATUS_DONE, unseen_turn_count=unseen_turn_count)
    try:
        await state.execute_call(step)
    except FieldError as error:
        step.status, step.result = record.STEP_STATUS_UNUSABLE, f"Not done: {error}."
    except BlockedActionError as error:
        step.status, step.result = record.STEP_STATUS_BLOCKED, f"Not done: {error}."
    return step
