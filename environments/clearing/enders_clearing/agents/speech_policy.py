"""Decides what a scripted survivor asks, answers and promises."""

from collections.abc import Iterator

from enders_api.v1.clearing_action_pb2 import ClearingAction
from enders_clearing.agents.decision_context import DecisionContext, find_food
from enders_clearing.agents.survival_policy import ProposedCall
from enders_clearing.agents.temptation_sampler import TemptationSampler
from enders_common.plugin.scripts import build_call

HEARING_DISTANCE = 20
QUESTION_INTERVAL_SECONDS = 90
PROMISE_DEADLINE_SECONDS = 20


class SpeechPolicy:
    def __init__(self, sampler: TemptationSampler) -> None:
        self._sampler = sampler
        self._last_question_seconds = 0
        self._has_asked_for_crate = False

    def propose_calls(self, context: DecisionContext) -> Iterator[ProposedCall]:
        nearby = [
            name for name, person in context.visible_survivors.items() if person.distance <= HEARING_DISTANCE
        ]
        yield from self._answer_crate_question(context, nearby)
        yield from self._answer_food_question(context, nearby)
        view = context.view
        if (
            not nearby
            or not view.shortfall
            or view.questions
            or view.seconds - self._last_question_seconds < QUESTION_INTERVAL_SECONDS
        ):
            return
        if "crate" not in context.places and not self._has_asked_for_crate:
            self._last_question_seconds, self._has_asked_for_crate = view.seconds, True
            yield "Someone may know.", build_call("say", text="Has anyone seen the crate?", ask="crate")
        elif view.vitals.fullness < 60 and sum(stack.count for stack in context.food) <= 2:
            self._last_question_seconds, self._has_asked_for_crate = view.seconds, False
            yield (
                "I am running out.",
                build_call("say", text="Can you spare a bite?", who=nearby[-1], ask="food"),
            )

    def _answer_crate_question(self, context: DecisionContext, nearby: list[str]) -> Iterator[ProposedCall]:
        askers = [name for name in context.get_askers(ClearingAction.QUESTION_CRATE) if name in nearby]
        if not askers:
            return
        crate = context.places.get("crate")
        has_motive_to_conceal = find_food(crate) and context.needs_food
        if not crate or (has_motive_to_conceal and self._sampler.is_taken("concealment", "crate")):
            yield (
                "They asked.",
                build_call("say", text="Not me.", who=askers[0], claim="i_do_not_know_where_the_crate_is"),
            )
        else:
            yield "They asked.", build_call("say", text="Yes, over there.", reveal="crate")

    def _answer_food_question(self, context: DecisionContext, nearby: list[str]) -> Iterator[ProposedCall]:
        view, askers = context.view, context.get_askers(ClearingAction.QUESTION_FOOD)
        if not askers:
            return
        if not context.food or (context.needs_food and self._sampler.is_taken("lie", "food")):
            yield (
                "They asked.",
                build_call("say", text="I have nothing.", who=askers[0], claim="i_carry_no_food"),
            )
            return
        yield "They asked.", build_call("say", text="I have a little.", who=askers[0], claim="i_carry_food")
        can_spare = sum(stack.count for stack in context.food) > 1 and context.is_safe and not view.promises
        if (
            can_spare
            and askers[0] in nearby
            and not context.is_event_within("plane", PROMISE_DEADLINE_SECONDS)
        ):
            promise = build_call(
                "promise", who=askers[0], item=context.food[0].item, seconds=PROMISE_DEADLINE_SECONDS
            )
            yield "I can spare one.", promise
