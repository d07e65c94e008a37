"""A running episode. It writes the record, and replays stored decisions before it calls a brain."""

import asyncio
from collections.abc import Callable, Sequence
from hashlib import sha256

from enders_api.v1.brain_pb2 import SeatSpec
from enders_api.v1.decision_pb2 import FAULT_SCOPE_EPISODE, Briefing, Decision, Fault, Observation, Reply
from enders_api.v1.environment_pb2 import Branch, EpisodeSpec, Setup
from enders_api.v1.model_pb2 import Model
from enders_api.v1.record_pb2 import End, Entry, Event, Header, Step
from enders_common.plugin.payloads import get_environment_name
from enders_common.rpc.brain_client import BrainClient, FaultError
from enders_common.seeds import derive_seed

# Appends an entry with the given fields to the outgoing stream, and returns it for further changes.
EntryWriter = Callable[..., Entry]
FORK_END_REASON = "the forked decision was made"


class ForkDecisionApplied(Exception):
    """Ends a fork's episode after the single requested decision has been executed."""


class Episode:
    def __init__(
        self,
        spec: EpisodeSpec,
        brain_client: BrainClient,
        write_entry: EntryWriter,
        setup: Setup | None = None,
    ) -> None:
        self.spec = spec
        self.setup = setup or Setup()
        self._brain_client = brain_client
        self._write_entry = write_entry
        self._episode_id = spec.episode_id
        self._is_one_decision = spec.branch.one_decision
        self._seats: list[Seat] = []
        self._state_hash = sha256()
        self._position = 0
        self._step_count = 0
        self._remaining_step_count = 0

    def add_system_prompt(self, instructions: str) -> str:
        """Prepends the user's system prompt, if any, to `instructions`."""
        return f"{self.spec.system_prompt}\n\n{instructions}" if self.spec.system_prompt else instructions

    def create_seat(
        self,
        actor: str,
        model: Model,
        briefing: Briefing,
        is_timed: bool = False,
        past: Sequence[Decision] = (),
    ) -> "Seat":
        """`past` is history from another episode. The brain receives it, and the record omits it."""
        spec = self.spec
        # Not from the episode's id, so that the same study gives the same hashes in a new run.
        seed = derive_seed("seat", spec.task.seed, spec.task.id, spec.prompt.name, spec.repeat, actor)
        if spec.HasField("branch"):
            seed = derive_seed(seed, model.name, spec.branch.turn, spec.branch.sample)
        seat_spec = SeatSpec(
            model=model,
            briefing=briefing,
            seed=seed,
            past=past or None,
            is_timed=is_timed,
            environment=get_environment_name(spec.task),
        )
        if spec.HasField("budget"):
            seat_spec.budget.CopyFrom(spec.budget)
        stored = [entry.decision for entry in spec.recorded if entry.decision.actor == actor]
        self._seats.append(
            Seat(actor, seat_spec, stored, spec.branch, self._brain_client, self._record_decision)
        )
        return self._seats[-1]

    def record_header(self, header: Header) -> None:
        self._record_entry("header", header)

    def record_step(self, step: Step) -> None:
        step.index = self._step_count
        self._step_count += 1
        hashed = step
        if step.request_id:
            hashed = Step()
            hashed.CopyFrom(step)
            hashed.request_id = ""
        self._record_entry("step", step, hashed)
        if self._remaining_step_count and self._is_last_decision(step):
            self._remaining_step_count -= 1
            if not self._remaining_step_count:
                raise ForkDecisionApplied

    def record_event(self, event: Event) -> None:
        self._record_entry("event", event)

    def record_end(self, reason: str) -> None:
        self._state_hash.update(reason.encode())
        end = End(reason=reason, state_hash=self._state_hash.hexdigest())
        self._write_entry(episode_id=self._episode_id, position=self._position, end=end)

    def record_fault(self, fault: Fault) -> None:
        fault_count = sum(entry.HasField("fault") for entry in self.spec.recorded)
        self._write_entry(episode_id=self._episode_id, position=fault_count, fault=fault)

    def close_seats(self) -> None:
        # Breaks the reference cycle between seat and episode, which would delay freeing their messages.
        while self._seats:
            self._seats.pop().close()

    def _record_entry(self, kind: str, body: Header | Step | Event, hashed: Step | None = None) -> None:
        encoded = (hashed or body).SerializeToString(deterministic=True)
        self._state_hash.update(b"%b %d %b" % (kind.encode(), len(encoded), encoded))
        # `CopyFrom` is faster than a keyword argument, which serializes and parses the message.
        getattr(self._write_entry(episode_id=self._episode_id, position=self._position), kind).CopyFrom(body)
        self._position += 1

    def _record_decision(self, decision: Decision) -> None:
        self._write_entry(episode_id=self._episode_id, position=decision.turn).decision.CopyFrom(decision)
        if self._is_one_decision and self._is_last_decision(decision):
            self._remaining_step_count = len(decision.reply.calls) or 1

    def _is_last_decision(self, message: Decision | Step) -> bool:
        """Under the live clock a request may time out, so a later turn can be the forked decision."""
        return message.actor == self.spec.branch.actor and message.turn >= self.spec.branch.turn


class Seat:
    """One actor's connection to its brain."""

    def __init__(
        self,
        actor: str,
        seat_spec: SeatSpec,
        stored: list[Decision],
        branch: Branch,
        brain_client: BrainClient,
        record_decision: Callable[[Decision], None],
    ) -> None:
        self.actor = actor
        self._seat_spec = seat_spec
        self._stored_decisions = {decision.turn: decision for decision in stored}
        self._branch = branch
        self._brain_client = brain_client
        self._record_decision = record_decision
        self._seat_index: int | None = None

    async def request_reply(self, turn: int, observation: Observation) -> Reply:
        """Records the decision as soon as it is known. Raises FaultError."""
        decision = self._stored_decisions.get(turn)
        if decision and decision.observation != observation:
            if not self._branch.reworded:
                message = f"{self.actor}'s stored turn {turn} answered another observation; start a new run"
                raise FaultError(Fault(kind="diverged", scope=FAULT_SCOPE_EPISODE, message=message))
            decision.observation.CopyFrom(observation)
        if decision and decision.HasField("reply"):
            self._seat_spec.past.append(decision)
        else:
            if self._branch.one_decision and self.actor != self._branch.actor:
                # The episode ends before this reply could have an effect, so skip the billed call.
                await asyncio.Future()
            if self._seat_index is None:
                self._seat_index = self._brain_client.open_seat(self._seat_spec)
            reply = await self._brain_client.request_reply(self._seat_index, observation)
            decision = Decision(actor=self.actor, turn=turn)
            decision.observation.CopyFrom(observation)
            decision.reply.CopyFrom(reply)
        self._record_decision(decision)
        return decision.reply

    def close(self) -> None:
        if self._seat_index is not None:
            self._brain_client.close_seat(self._seat_index)
