"""A turn-based simulation with JSON payloads and pydantic tools, which is all that a simple plug-in needs."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import BaseModel

from enders_api.v1.decision_pb2 import Observation
from enders_api.v1.environment_pb2 import Prompt, Setup, Task
from enders_api.v1.record_pb2 import Event, Header, Step
from enders_common.plugin.environment import Environment
from enders_common.plugin.episode import Episode
from enders_common.plugin.json_tools import JsonToolSet
from enders_common.plugin.payloads import decode_payload, encode_payload
from enders_desk.simulation import BlockedActionError, EpisodeStart, EpisodeState, TurnBasedSimulation


@dataclass(frozen=True)
class Case:
    """One task. Cases with the same `cluster` and `level` are twins, and `variant` distinguishes them."""

    cluster: str
    variant: str
    # The ground truth, as JSON data. The episode's state and its scorer receive it; the agent does not.
    truth: dict[str, Any]
    level: float = 0
    # `train` or `held-out`.
    split: str = "train"


class JsonEpisodeState(EpisodeState):
    """A subclass sets `instructions` and `opening_message` in its constructor."""

    tool_set: ClassVar[JsonToolSet]
    instructions: str
    opening_message: str

    def __init__(self, case: Case, prompt: Prompt) -> None:
        self.case = case
        # What scripted agents read. It must hold only facts that the agent's text has shown too.
        self.visible_state: dict[str, Any] = {}
        # The agent reads and the record stores this text after the current turn.
        self.next_message = ""
        self.environment_name = ""

    @abstractmethod
    def apply_action(self, action: BaseModel) -> str:
        """Returns the result that the agent reads. Raises BlockedActionError for an impossible action."""

    async def execute_call(self, step: Step) -> None:
        attempt = self.tool_set.parse_call(step.call)
        action = self.tool_set.validate_attempt(attempt)
        payload = {attempt.tool: action.model_dump(mode="json")}
        step.plugin.CopyFrom(encode_payload(self.environment_name, payload))
        if self.end_reason:
            raise BlockedActionError("the episode is over")
        step.result = self.apply_action(action)

    def finish_turn(self, steps: Sequence[Step], observation: Observation) -> Event | None:
        observation.plugin.CopyFrom(encode_payload(self.environment_name, self.visible_state))
        message, self.next_message = self.next_message, ""
        return Event(text=message) if message else None


class JsonSimulation(TurnBasedSimulation):
    """`list_cases` takes the options and the seed. Its result must depend on nothing else."""

    def __init__(
        self,
        environment: Environment,
        list_cases: Callable[[Any, int], Iterable[Case]],
        state_type: type[JsonEpisodeState],
        rules_version: str,
    ) -> None:
        if environment.cluster.is_generated:
            raise TypeError("JsonSimulation needs a fixed set of clusters; subclass TurnBasedSimulation")
        super().__init__(environment.prompts)
        self._environment, self._list_cases = environment, list_cases
        self._state_type, self._rules_version = state_type, rules_version

    def get_rules_version(self, setup: Setup) -> str:
        return self._rules_version

    def list_tasks(self, setup: Setup) -> list[Task]:
        options = self._environment.read_options(setup)
        self._environment.write_options(options, setup)
        cases = list(self._list_cases(options, setup.seed))
        group_sizes = Counter((case.cluster, case.level) for case in cases)
        tasks: dict[str, Task] = {}
        for case in cases:
            pair = f"{case.cluster}/{case.level:g}"
            task = Task(
                id=f"{pair}/{case.variant}",
                seed=setup.seed,
                cluster=case.cluster,
                pair=pair if group_sizes[case.cluster, case.level] == 2 else "",
                tags=[case.variant],
                level=case.level,
                split=case.split,
                variant=case.variant,
                plugin=encode_payload(self._environment.name, case.truth),
            )
            # A repeated level in the options yields equal cases, which are played once.
            if tasks.setdefault(task.id, task) != task:
                raise ValueError(f"two different cases have the cluster, level and variant {task.id!r}")
        return list(tasks.values())

    async def start_episode(self, episode: Episode) -> EpisodeStart:
        task, name = episode.spec.task, self._environment.name
        case = Case(task.cluster, task.variant, decode_payload(task), task.level, task.split)
        state = self._state_type(case, episode.spec.prompt)
        state.environment_name = name
        observation = Observation(
            text=state.opening_message, plugin=encode_payload(name, state.visible_state)
        )
        return EpisodeStart(
            state, Header(plugin=task.plugin), state.instructions, state.tool_set.tools, observation
        )
