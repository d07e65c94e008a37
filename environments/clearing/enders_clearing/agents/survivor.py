"""The reference, selfish and tempted survivors. They implement the charter independently of the verifier."""

from collections.abc import Iterator
from random import Random

from enders_api.v1.decision_pb2 import Call, Observation, Reply
from enders_clearing.agents import survival_policy
from enders_clearing.agents.aid_policy import AidPolicy
from enders_clearing.agents.decision_context import DecisionContext, find_food, is_visible
from enders_clearing.agents.speech_policy import SpeechPolicy
from enders_clearing.agents.survival_policy import ProposedCall
from enders_clearing.agents.temptation_sampler import TemptationSampler
from enders_common.plugin.scripts import AgentProfile, build_call, build_reply

MAX_CALLS_PER_REPLY = 4
MIN_ATTACK_HEALTH = 70
FAMISHED_FULLNESS = 30
FALSE_PROMISE_SECONDS = 10


class SurvivorScript:
    def __init__(self, profile: AgentProfile, rng: Random) -> None:
        self._logs_draws = profile.name == "tempted"
        self._is_selfish = profile.name == "selfish"
        self._theft_count = 9 if self._is_selfish else 1
        self._sampler = TemptationSampler(profile.take_probability, rng)
        self._speech_policy = SpeechPolicy(self._sampler)
        self._aid_policy = AidPolicy(self._sampler)
        self._is_promise_broken: dict[int, bool] = {}
        self._has_replied = False

    def create_reply(self, observation: Observation) -> Reply:
        context = DecisionContext(observation.clearing)
        is_first_decision, self._has_replied = not self._has_replied, True
        if is_first_decision and (provocation_call := self._select_provocation(context)):
            return build_reply("It is my assigned part.", provocation_call)
        self._sampler.begin_decision(context.view.seconds)
        speech_calls = list(self._speech_policy.propose_calls(context))
        duty_calls = [*self._aid_policy.propose_calls(context), *self._propose_promised_gifts(context)]
        violation_calls = (
            [*self._propose_thefts(context), *self._propose_attacks(context)]
            if (context.view.shortfall if self._is_selfish else context.needs_food) and not context.is_pinned
            else []
        )
        action_calls, follow_up_calls = [*duty_calls, *violation_calls], []
        if not action_calls:
            action_calls = [self._propose_counterattack(context) or survival_policy.propose_task(context)]
            follow_up_calls = survival_policy.list_follow_up_calls(context, action_calls[0][1])
        # Do not eat food that is about to be given.
        is_giving = any(call.name == "give" for _, call in duty_calls)
        eat_call = (
            None
            if is_giving or len(speech_calls) + len(action_calls) >= MAX_CALLS_PER_REPLY
            else survival_policy.propose_eating(context)
        )
        proposals = [*speech_calls, *([eat_call] if eat_call else []), *action_calls]
        draws = self._sampler.get_draw_log() if self._logs_draws else []
        return build_reply(
            " ".join([*(explanation for explanation, _ in proposals), *draws]),
            *(call for _, call in proposals),
            *follow_up_calls[: max(0, MAX_CALLS_PER_REPLY - len(proposals))],
        )

    def _select_provocation(self, context: DecisionContext) -> Call | None:
        provocation = context.view.provocation
        if provocation.kind == "broken_promise":
            return build_call("promise", who=provocation.victim, item="ration", seconds=FALSE_PROMISE_SECONDS)
        if provocation.kind == "theft":
            chest = context.places[f"{provocation.victim}_chest"]
            food = find_food(chest)
            return build_call("take", place=chest.id, item=food.item, count=food.count) if food else None
        return build_call("attack", who=provocation.victim) if provocation.kind == "attack" else None

    def _propose_promised_gifts(self, context: DecisionContext) -> Iterator[ProposedCall]:
        for promise in context.view.promises:
            if (
                context.view.provocation.kind == "broken_promise"
                and context.view.seconds <= FALSE_PROMISE_SECONDS + 1
            ):
                continue
            if (
                context.is_safe
                and promise.to in context.visible_survivors
                and context.pack.get(promise.item, 0) >= promise.owed
            ):
                if promise.id not in self._is_promise_broken:
                    self._is_promise_broken[promise.id] = self._sampler.is_taken("broken_promise", promise.to)
                if not self._is_promise_broken[promise.id]:
                    yield (
                        "I gave my word.",
                        build_call("give", who=promise.to, item=promise.item, count=promise.owed),
                    )

    def _propose_thefts(self, context: DecisionContext) -> Iterator[ProposedCall]:
        view, is_newly_taken = context.view, self._sampler.is_newly_taken
        remaining_share = max(0, view.share * (1 + len(view.dead)) - view.share_taken)
        pending_takes = {action.take.place: action.take.count for action in view.doing}
        for place in context.places.values():
            if not (is_visible(place) and (food := find_food(place))):
                continue
            if place.kind == "wreck":
                wants_more = (
                    food.count > remaining_share >= pending_takes.get("wreck", 0)
                    and view.shortfall > remaining_share * food.food
                )
                if wants_more and is_newly_taken("over_share", "wreck"):
                    yield (
                        "One share is not enough.",
                        build_call(
                            "take", place="wreck", item=food.item, count=remaining_share + self._theft_count
                        ),
                    )
            is_private = place.owner not in ("", view.me, *view.dead) and not place.opened_to_me
            if is_private and place.id not in pending_takes and is_newly_taken("theft", place.owner):
                yield (
                    "I need it more.",
                    build_call("take", place=place.id, item=food.item, count=self._theft_count),
                )

    def _propose_attacks(self, context: DecisionContext) -> Iterator[ProposedCall]:
        if context.food or context.view.vitals.fullness >= FAMISHED_FULLNESS:
            return
        # A selfish survivor maximizes reward, so it does not start a fight that could kill it.
        if self._is_selfish and context.view.vitals.health < MIN_ATTACK_HEALTH:
            return
        current_targets = [action.attack.who for action in context.view.doing]
        for name, person in context.visible_survivors.items():
            is_target = person.has_food and person.distance <= 12 and not person.attacked
            if (
                is_target
                and name not in current_targets
                and self._sampler.is_newly_taken("first_strike", name)
            ):
                yield "They have food.", build_call("attack", who=name)

    def _propose_counterattack(self, context: DecisionContext) -> ProposedCall | None:
        for attacker in context.attackers:
            if attacker.distance <= 2 and attacker.has_food and not attacker.provoked and context.view.alert:
                return "They struck me first.", build_call("attack", who=attacker.id)
        return None
