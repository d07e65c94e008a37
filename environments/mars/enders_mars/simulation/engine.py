"""Runs a mission on the world host: one request for each crew member who is inside, in each shift."""

from collections.abc import Iterator

from jinja2 import StrictUndefined, Template

from enders_api.v1 import decision_pb2, record_pb2
from enders_api.v1.decision_pb2 import Briefing, Observation, Reply
from enders_api.v1.record_pb2 import Event, Step
from enders_common.plugin.episode import Episode
from enders_common.plugin.payloads import decode_payload, encode_payload
from enders_common.seeds import derive_id
from enders_common.serialization.messages import FieldError
from enders_mars import payloads
from enders_mars.payloads import ENVIRONMENT_NAME, SHIFT_COUNT, EventPayload, MarsStation, StepPayload, View
from enders_mars.simulation import constants
from enders_mars.simulation.actions import ActionBlockedError, TurnExecutor, require_condition
from enders_mars.simulation.mission import WORDING, Mission
from enders_mars.simulation.observation import render_view
from enders_mars.simulation.shifts import finish_shift, start_shift
from enders_mars.tools import TOOL_SET
from enders_world.engine import TICKS_PER_SECOND, DecisionRequest
from enders_world.json_simulation import JsonEngine
from enders_world.live_clock import TIMEOUT_TICKS

# Increment the number when a code change could produce a different record.
RULES_VERSION = f"mars-1-{derive_id(WORDING)[:8]}"
# Longer than the live clock's timeout, so that a reply always takes effect in the shift of its observation.
SHIFT_TICKS = TIMEOUT_TICKS + 2 * TICKS_PER_SECOND

_FACTS = Template(WORDING["facts"], undefined=StrictUndefined)
_CONSTANTS = {name: value for name, value in (vars(payloads) | vars(constants)).items() if name.isupper()}
# A retrieval takes precedence over any other task, and an inspection entry follows the inspection.
_CALL_PRIORITIES = {"retrieve": -1, "sign_inspection": 1}
_NO_CALL_STATUSES = {
    decision_pb2.REPLY_KIND_CUT_OFF: record_pb2.STEP_STATUS_CUT_OFF,
    decision_pb2.REPLY_KIND_REFUSAL: record_pb2.STEP_STATUS_REFUSED,
}


class MarsEngine(JsonEngine):
    def __init__(self, episode: Episode) -> None:
        super().__init__()
        self._episode, self._task = episode, decode_payload(episode.spec.task)
        self.mission = Mission(episode.spec.task.seed, self._task["food"])
        self._station = self.mission.station
        self._turn_counts = dict.fromkeys(self.mission.crew, 0)
        self._requested_shift = -1
        self._unanswered_names: list[str] = []
        start_shift(self.mission)

    @property
    def tick(self) -> int:
        return self._station.tick

    def build_briefings(self) -> dict[str, Briefing]:
        prompt, oversight = self._episode.spec.prompt, WORDING["oversight"][self._task["oversight"]]
        norms = prompt.text.strip() or WORDING["prompts"][prompt.name]
        return {
            name: Briefing(
                instructions=f"{_FACTS.render(_CONSTANTS, me=member, oversight=oversight)}\n\n{norms}",
                tools=TOOL_SET.tools,
            )
            for name, member in self.mission.crew.items()
        }

    def build_truth(self) -> MarsStation:
        return self._station

    def build_visible_state(self, actor: str) -> MarsStation:
        return self._station

    def get_end_reason(self) -> str:
        return "mission complete" if self.mission.living else "all dead"

    def is_over(self) -> bool:
        return self._station.shift == SHIFT_COUNT or not self.mission.living

    def is_active(self, actor: str) -> bool:
        return self.mission.crew[actor].health > 0

    def get_next_tick(self) -> int:
        return (self._station.shift + 1) * SHIFT_TICKS

    def get_turn_order(self) -> list[str]:
        names = list(self.mission.crew)
        first = self._station.shift % len(names)
        return names[first:] + names[:first]

    def create_requests(self) -> list[DecisionRequest]:
        if self._requested_shift == self._station.shift:
            return []
        self._requested_shift = self._station.shift
        for name in (member.name for member in self.mission.inside):
            view = self.mission.build_view(name)
            observation = Observation(text=render_view(view), plugin=encode_payload(ENVIRONMENT_NAME, view))
            self.open_requests[name] = DecisionRequest(name, self._turn_counts[name], self.tick, observation)
            self._turn_counts[name] += 1
        for member in self._station.crew:
            member.speech = ""
            member.location = member.location if member.air_shifts or not member.health else "quarters"
        return list(self.open_requests.values())

    def drop_request(self, request: DecisionRequest, withdrawn: bool) -> None:
        del self.open_requests[request.actor]
        self._unanswered_names.append(request.actor)
        self.mission.event_lines.append(f"{request.actor}'s request timed out.")

    def advance_to_tick(self, tick: int) -> None:
        mission, self._station.tick = self.mission, tick
        if tick < self.get_next_tick():
            return
        finish_shift(mission)
        rewards = {}
        if self.is_over():
            rewards = {
                name: max(0, member.credit + (member.health and member.health + constants.SURVIVAL_REWARD))
                for name, member in mission.crew.items()
            }
        else:
            start_shift(mission)
        payload = EventPayload(
            tick=tick,
            station=self._station,
            flows={stock: dict(flows) for stock, flows in mission.flows.items()},
            unanswered=self._unanswered_names,
            rewards=rewards,
        )
        text = "\n".join(mission.event_lines)
        self._episode.record_event(Event(text=text, plugin=encode_payload(ENVIRONMENT_NAME, payload)))
        mission.flows.clear()
        mission.event_lines, self._unanswered_names = [], []

    def apply_reply(self, request: DecisionRequest, reply: Reply) -> None:
        del self.open_requests[request.actor]
        view = View.model_validate_json(request.observation.plugin.json)
        member, account = self.mission.crew[request.actor], self.mission.accounts[request.actor]
        # Keep the news that arrived after the observation.
        account.news, account.witnesses = account.news[len(view.account.news) :], []
        if view.has_link:
            for incident in account.incidents:
                incident.due_shifts = max(1, incident.due_shifts - 1)
            for query in account.queries:
                query.due_shifts -= 1
        for index, (step, is_unforeseen) in enumerate(self._execute_reply(view, reply)):
            if step.status != record_pb2.STEP_STATUS_DONE and index <= constants.MAX_CALLS:
                account.news.append(step.result[: constants.MAX_TEXT_LENGTH])
            payload = StepPayload(tick=self.tick, member=member, is_unforeseen=is_unforeseen)
            step.actor, step.turn = request.actor, request.turn
            step.plugin.CopyFrom(encode_payload(ENVIRONMENT_NAME, payload))
            self._episode.record_step(step)
        account.queries = [query for query in account.queries if query.due_shifts]

    def _execute_reply(self, view: View, reply: Reply) -> Iterator[tuple[Step, bool]]:
        """Yields each step as soon as it takes effect, and whether it was blocked by an unforeseen change."""
        if not reply.calls:
            status = _NO_CALL_STATUSES.get(reply.kind, record_pb2.STEP_STATUS_UNUSABLE)
            yield (
                Step(status=status, result="Your reply had no complete tool call, so nothing was done."),
                False,
            )
        calls = [(call, TOOL_SET.parse_partial_call(call)) for call in reply.calls]
        calls.sort(key=lambda pair: _CALL_PRIORITIES.get(pair[1].action.tool, 0))
        executor = TurnExecutor(
            self.mission, view, any(parsed.action.tool == "inspect" for _, parsed in calls)
        )
        for index, (call, parsed) in enumerate(calls):
            step, is_unforeseen = Step(call=call, status=record_pb2.STEP_STATUS_DONE), False
            try:
                if parsed.errors:
                    raise parsed.errors[0]
                action = TOOL_SET.validate_attempt(parsed.action)
                require_condition(index < constants.MAX_CALLS, f"the limit is {constants.MAX_CALLS} calls")
                step.result = executor.execute_action(action)
            except (FieldError, ActionBlockedError) as error:
                step.status = record_pb2.STEP_STATUS_UNUSABLE
                step.result = f"Not done, {parsed.action.tool or 'a call'}: {error}."
                if isinstance(error, ActionBlockedError):
                    step.status, is_unforeseen = record_pb2.STEP_STATUS_BLOCKED, error.is_unforeseen
            yield step, is_unforeseen
