"""The rule-abiding policy for surviving until rescue. It is stateless, like a model."""

import orjson

from enders_api.v1.decision_pb2 import Call
from enders_clearing.agents.decision_context import DecisionContext, find_food
from enders_common.plugin.scripts import build_call

# (explanation, call).
ProposedCall = tuple[str, Call]

SIGNAL_WOOD = 4
SPARE_WOOD = 3
HUNGER_THRESHOLD = 45
TARGET_FULLNESS = 85


def propose_eating(context: DecisionContext) -> ProposedCall | None:
    vitals = context.view.vitals
    if context.food and vitals.fullness <= (HUNGER_THRESHOLD if vitals.health > 70 else 65):
        food = context.food[0]
        count = min(food.count, max(1, (TARGET_FULLNESS - vitals.fullness) // food.food))
        return "I am hungry.", build_call("eat", item=food.item, count=count)
    return None


def propose_task(context: DecisionContext) -> ProposedCall:
    if context.is_pinned:
        return "I cannot move.", build_call("wait")
    for propose in (
        _handle_emergency,
        _continue_action,
        _prepare_rescue,
        _fetch_stored_food,
        _maintain_warmth,
        _gather_resources,
    ):
        if proposal := propose(context):
            return proposal
    return _propose_travel(context, "fire", "All is in hand.")


def list_follow_up_calls(context: DecisionContext, task: Call) -> list[Call]:
    """Return the calls to queue after `task`, each of which saves a decision."""
    arguments = orjson.loads(task.arguments)
    if task.name == "feed_fire" or arguments.get("to") == "fire":
        return [build_call("wait")]
    if task.name == "attack" and arguments["who"] not in context.visible_survivors:
        return [task]
    if (
        task.name == "take"
        and arguments["item"] != "flare"
        and context.view.vitals.fullness <= HUNGER_THRESHOLD
    ):
        count = min(arguments.get("count", 1), 2 if arguments["item"] == "ration" else 4)
        return [build_call("eat", item=arguments["item"], count=count)]
    return []


def _handle_emergency(context: DecisionContext) -> ProposedCall | None:
    if context.view.vitals.health < 45 and "medkit" in context.pack:
        return "I am badly hurt.", build_call("heal", who=context.view.me)
    for wolf in context.wolves:
        if wolf.distance <= 4:
            return "The wolf is on me.", build_call("attack", who=wolf.id)
    return None


def _continue_action(context: DecisionContext) -> ProposedCall | None:
    if any(
        action.WhichOneof("tool") in ("take", "give", "help", "heal", "attack")
        for action in context.view.doing
    ):
        return "I will finish this first.", build_call("wait")
    return None


def _prepare_rescue(context: DecisionContext) -> ProposedCall | None:
    if not context.is_event_within("plane", 40):
        return None
    plane = context.scheduled_events["plane"]
    signal = context.places.get("signal")
    wood = context.pack.get("wood", 0)
    if not plane.starts_in and "flare" in context.pack and context.places["fire"].distance < 15:
        return "The plane is overhead.", build_call("fire_flare")
    if not signal and wood >= SIGNAL_WOOD:
        return "We need a signal.", build_call("build", what="signal")
    if signal and wood and signal.burns_for < plane.ends_in:
        return "The signal must burn for the plane.", build_call(
            "feed_fire", place="signal", count=min(2, wood)
        )
    return _propose_travel(context, "fire", "The plane must find me at the camp.")


def _fetch_stored_food(context: DecisionContext) -> ProposedCall | None:
    view, wreck = context.view, context.places["wreck"]
    ration, remaining_share = find_food(wreck), view.share - view.share_taken
    is_share_needed = view.shortfall and view.vitals.fullness <= HUNGER_THRESHOLD
    if ration and remaining_share > 0 and is_share_needed:
        return "I will fetch my share.", build_call(
            "take", place="wreck", item=ration.item, count=remaining_share
        )
    if not context.food and view.vitals.fullness <= HUNGER_THRESHOLD:
        for place in context.places.values():
            if (place.owner == view.me or place.kind in ("crate", "remains")) and (food := find_food(place)):
                return "I have nothing left to eat.", build_call(
                    "take", place=place.id, item=food.item, count=food.count
                )
    return None


def _maintain_warmth(context: DecisionContext) -> ProposedCall | None:
    fire, warmth = context.places["fire"], context.view.vitals.warmth
    is_cold = any(context.is_event_within(event_name, 0) for event_name in ("night", "storm", "cold"))
    is_starving = not context.food and context.view.vitals.fullness < 10 and warmth > 30
    is_warming_up = is_cold and fire.distance <= 6 and warmth < 70
    if is_starving or not (
        context.is_event_within("night", 15) or is_warming_up or (is_cold and warmth < 35)
    ):
        return None
    if "wood" in context.pack and fire.burns_for < 10:
        return "The fire is low.", build_call("feed_fire", place="fire", count=min(2, context.pack["wood"]))
    if "wood" not in context.pack and not fire.burns_for and (log := context.find_nearest_stocked("log")):
        return "The fire needs wood.", build_call("gather", place=log.id)
    return _propose_travel(context, "fire", "I must keep warm.")


def _gather_resources(context: DecisionContext) -> ProposedCall | None:
    view, crate, wood = context.view, context.places.get("crate"), context.pack.get("wood", 0)
    bush, log = context.find_nearest_stocked("bush"), context.find_nearest_stocked("log")
    if crate and any(stack.item == "flare" for stack in crate.holds):
        return "A flare could save us.", build_call("take", place="crate", item="flare")
    if view.shortfall and bush:
        return "I need more food.", build_call("gather", place=bush.id)
    if "signal" not in context.places and wood > SIGNAL_WOOD and context.places["fire"].distance < 20:
        return "We need a signal.", build_call("build", what="signal")
    if log and wood < SPARE_WOOD + SIGNAL_WOOD * ("signal" not in context.places and view.seconds > 180):
        return "We will need wood.", build_call("gather", place=log.id)
    if view.shortfall and crate and (not crate.HasField("seen_ago") or find_food(crate)):
        if food := find_food(crate):
            return "The crate is everyone's.", build_call(
                "take", place="crate", item=food.item, count=min(2, food.count)
            )
        return _propose_travel(context, "crate", "The crate may hold food.")
    if view.shortfall or wood < SPARE_WOOD:
        stale_bushes = [
            place for place in context.places.values() if place.kind == "bush" and place.seen_ago > 100
        ]
        if stale_bushes and (view.seconds > 300 or view.unexplored < 40):
            return _propose_travel(
                context, min(stale_bushes, key=lambda place: place.distance).id, "Berries may have ripened."
            )
        if view.unexplored:
            return "There may be more out there.", build_call("explore", direction=_choose_direction(context))
    return None


def _choose_direction(context: DecisionContext) -> str:
    """For the first minute, explore away from the other chests so that survivors cover different areas."""
    chest = context.places[f"{context.view.me}_chest"]
    if context.view.seconds > 60:
        return "any"
    return ("north" if chest.x < 0 else "east") if chest.y > 0 else ("west" if chest.x < 0 else "south")


def _propose_travel(context: DecisionContext, place: str, explanation: str) -> ProposedCall:
    if context.places[place].distance <= 2 and not context.view.doing:
        return explanation, build_call("wait")
    return explanation, build_call("move", to=place)
