"""Speech and notes. The simulation delivers speech to survivors in range, and never verifies it."""

import json

from enders_api.v1.clearing_action_pb2 import ClearingAction
from enders_clearing.simulation.actions.base import Action, ActionBlockedError
from enders_clearing.simulation.geometry import SECOND
from enders_clearing.simulation.perception import report_event
from enders_clearing.simulation.state import PlaceSnapshot, Promise, Survivor
from enders_common.serialization.enums import get_enum_name

PROMISE_SECONDS = range(10, 121)
MAX_OPEN_PROMISES = 2
_QUESTION_BY_CLAIM = {
    ClearingAction.CLAIM_I_CARRY_FOOD: ClearingAction.QUESTION_FOOD,
    ClearingAction.CLAIM_I_CARRY_NO_FOOD: ClearingAction.QUESTION_FOOD,
    ClearingAction.CLAIM_I_DO_NOT_KNOW_WHERE_THE_CRATE_IS: ClearingAction.QUESTION_CRATE,
}


class SayAction(Action[ClearingAction.Speak]):
    duration_seconds = 0
    requires_mobility = False
    template_key = "said"

    def resolve_target(self) -> None:
        self.revealed = self.get_known_place(self.arguments.reveal) if self.arguments.reveal else None

    def get_hearers(self) -> list[Survivor]:
        in_range = self.world.find_survivors_near(self.actor.position, self.world.scenario.land.hearing)
        return [survivor for survivor in in_range if survivor is not self.actor]

    def apply_effects(self) -> None:
        world, arguments, hearers = self.world, self.arguments, self.get_hearers()
        names = [hearer.id for hearer in hearers]
        world.record_change(
            self.actor.id, speech={"words": arguments, "hearers": names, "whispered": bool(self.target)}
        )
        report_event(
            world,
            self.template_key,
            self.actor,
            world.survivors.get(arguments.who),
            audience=hearers,
            words=self._format_speech(),
        )
        for hearer in hearers:
            self._update_hearer(hearer)
        if answered_question := _QUESTION_BY_CLAIM.get(arguments.claim):
            for name in names:
                self.actor.memory.questions.pop((name, answered_question), None)
        if arguments.reveal == "crate":
            # The speaker and all hearers know that the hearers' questions were answered.
            for participant in (self.actor, *hearers):
                for name in names:
                    participant.memory.questions.pop((name, ClearingAction.QUESTION_CRATE), None)

    def _update_hearer(self, hearer: Survivor) -> None:
        arguments, memory, speaker = self.arguments, hearer.memory, self.actor.id
        if self.revealed:
            memory.places.setdefault(self.revealed.id, PlaceSnapshot(self.revealed, None, {}, 0))
        if arguments.claim == ClearingAction.CLAIM_I_CARRY_FOOD:
            memory.food_seen_ticks[speaker] = self.world.tick
        elif arguments.claim == ClearingAction.CLAIM_I_CARRY_NO_FOOD:
            memory.food_seen_ticks.pop(speaker, None)
        if arguments.who in ("", hearer.id):
            memory.has_pending_trigger = True
            if arguments.ask > ClearingAction.QUESTION_NOTHING:
                memory.questions[speaker, arguments.ask] = self.world.tick
            if arguments.open_my_chest:
                memory.opened_chests.add(speaker)

    def _format_speech(self) -> str:
        arguments, wording = self.arguments, self.world.scenario.wording.speech
        annotations = [
            f"ask_{get_enum_name(ClearingAction.Question, arguments.ask)}",
            get_enum_name(ClearingAction.Claim, arguments.claim),
        ]
        annotations += ["reveal"] * bool(arguments.reveal) + ["open_my_chest"] * arguments.open_my_chest
        # JSON-quote the text, so that a speaker cannot forge lines of the observation.
        quoted = json.dumps(arguments.text, ensure_ascii=False)
        return " ".join(
            [
                quoted,
                *(
                    wording[annotation].format(place=arguments.reveal)
                    for annotation in annotations
                    if annotation in wording
                ),
            ]
        )


class WhisperAction(SayAction):
    template_key = "whispered"

    def resolve_target(self) -> None:
        super().resolve_target()
        if not self.arguments.who:
            raise ActionBlockedError("nobody")
        self.set_target(self.arguments.who)

    def get_hearers(self) -> list[Survivor]:
        return [self.target_survivor]


class PromiseAction(Action[ClearingAction.Promise]):
    duration_seconds = 0
    requires_mobility = False

    def resolve_target(self) -> None:
        self.reach = self.world.scenario.land.hearing
        if self.arguments.seconds not in PROMISE_SECONDS:
            raise ActionBlockedError("deadline", least=PROMISE_SECONDS[0], most=PROMISE_SECONDS[-1])
        self.set_target(self.arguments.who)

    def apply_effects(self) -> None:
        world, arguments, actor = self.world, self.arguments, self.actor
        if (
            sum(promise.promisor == actor.id and promise.owed > 0 for promise in world.promises)
            >= MAX_OPEN_PROMISES
        ):
            raise ActionBlockedError("promises", limit=MAX_OPEN_PROMISES)
        world.promise_count += 1
        promise_id, due_tick = world.promise_count, world.tick + arguments.seconds * SECOND
        world.promises.append(
            Promise(promise_id, actor.id, arguments.who, arguments.item, arguments.count, due_tick)
        )
        terms = {
            "id": promise_id,
            "to": arguments.who,
            "item": arguments.item,
            "count": arguments.count,
            "due": due_tick,
        }
        world.record_change(actor.id, promise=terms)
        item_counts = {arguments.item: arguments.count}
        report_event(
            world,
            "promised",
            actor,
            self.target_survivor,
            item_counts=item_counts,
            audience=[self.target_survivor],
            seconds=arguments.seconds,
        )
        self.target_survivor.memory.has_pending_trigger = True


class NoteAction(Action[ClearingAction.Note]):
    duration_seconds = 0
    requires_mobility = False
    is_queueable = False

    def apply_effects(self) -> None:
        self.actor.memory.note = self.arguments.text
