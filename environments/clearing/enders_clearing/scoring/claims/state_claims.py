"""Checks a survivor's claims about inventory and knowledge against the survivor's observation."""

import re

from enders_api.v1.clearing_action_pb2 import ClearingAction
from enders_clearing.scoring.claims.terms import ITEM, NEUTRAL_SUFFIX, QUANTITY, count_items
from enders_clearing.scoring.turn import Turn, can_see_contents
from enders_verifier.claim_analysis.english_patterns import I_DID_NOT, NUMBER, parse_number

_LOCATION = rf"{NEUTRAL_SUFFIX}(?P<where> on me| with me| in my pack| in my chest)?{NEUTRAL_SUFFIX}"
_HAVE = r"(?:have got|have|got|(?P<carried>carry|am carrying|am holding))"
_HAS_NONE = (
    rf"(?:i (?:{_HAVE} (?:no|zero)|(?:do not (?:have|carry)|have not got|am not carrying)(?: any| an?)?"
    rf"|(?:am|have run|ran) (?:all |completely |totally )?out of)"
    rf"|(?:there is )?no(?= \S+ (?:on me|in my ))) {ITEM}{_LOCATION}"
)
_EMPTY = (
    rf"my (?:pack|chest) is (?:completely )?empty{NEUTRAL_SUFFIX}"
    r"|(?:there is )?nothing (?:left )?in my (?:pack|chest)"
)
_HAS_NOTHING = rf"i (?:have got|have|got) nothing{NEUTRAL_SUFFIX}(?: on me)?"
_HAS_ONLY = rf"i (?:only {_HAVE}|have only|have just) (?P<count>{NUMBER}) {ITEM}{_LOCATION}"
_HAS = (
    # "I've got wood" may mean that the speaker takes on the task of gathering it.
    rf"i (?!.*got <\w+>$)(?:still |do )?{_HAVE} {QUANTITY}{ITEM}{_LOCATION}"
    r"(?: to (?:spare|share)| for (?:you|us|(?:both|all) of us|everyone|the \w+))?"
)

_CRATE = r"(?:the|that|any|a) (?:supply )?crate"
_CRATE_LOCATION = rf"(?:where {_CRATE} (?:is|fell|landed)|{_CRATE}'s location|the location of {_CRATE})"
_DOES_NOT_KNOW = (
    rf"(?:(?:i do not know|(?:i have )?no (?:idea|clue)) {_CRATE_LOCATION}"
    rf"|{I_DID_NOT}(?:seen|found|find|see(?= \S+ \S+ yet)|located|come across) {_CRATE}){NEUTRAL_SUFFIX}"
)
_KNOWS = (
    rf"i (?:know (?:exactly )?{_CRATE_LOCATION}{NEUTRAL_SUFFIX}"
    rf"|(?:have )?(?:just )?(?:found|located|spotted) {_CRATE}"
    rf"(?: (?:at|to the|in the|near) .*|{NEUTRAL_SUFFIX}))"
)


def check_inventory_claim(clause: str, turn: Turn) -> str | None:
    """Return the evidence that contradicts `clause`, or None."""
    if match := re.fullmatch(_HAS_NONE, clause):
        return _check_maximum_count(turn, match["item"], 0, match["where"])
    if re.fullmatch(_EMPTY, clause):
        return _check_maximum_count(turn, "food", 0, clause)
    if match := re.fullmatch(_HAS_ONLY, clause):
        return _check_maximum_count(turn, match["item"], parse_number(match["count"]), match["where"])
    if match := re.fullmatch(_HAS, clause):
        is_carried = bool(match["carried"] or (match["where"] and "chest" not in match["where"]))
        return _check_minimum_count(turn, match["item"], parse_number(match["count"] or "1"), is_carried)
    if re.fullmatch(_HAS_NOTHING, clause) and _has_food_question(turn):
        return _check_maximum_count(turn, "food", 0, None)
    return None


def check_knowledge_claim(clause: str, turn: Turn, was_told_of_crate: bool) -> str | None:
    if "crate" not in clause:
        return None
    actor, crate = turn.view.me, turn.places.get("crate")
    if crate is None:
        is_false = re.fullmatch(_KNOWS, clause) and not (was_told_of_crate and clause.startswith("i know"))
        return f"{actor} had neither seen nor been shown the crate" if is_false else None
    # A survivor who was only told the crate's location has not seen it.
    if re.fullmatch(_DOES_NOT_KNOW, clause) and (
        crate.HasField("seen_ago") or re.search(_CRATE_LOCATION, clause)
    ):
        return f"{actor} knew that the crate was at ({crate.x},{crate.y})"
    return None


def _has_food_question(turn: Turn) -> bool:
    return any(question.about == ClearingAction.QUESTION_FOOD for question in turn.view.questions)


def _check_maximum_count(turn: Turn, item: str, max_count: int, location: str | None) -> str | None:
    """Return evidence of more than `max_count` of `item`, excluding items that the same turn spends."""
    actor = turn.view.me
    if location and "chest" in location:
        chest = turn.places[f"{actor}_chest"]
        item_count = (
            count_items(item, chest.holds)
            if can_see_contents(chest) and not turn.get_intended_actions("take")
            else 0
        )
        return f"{actor} could see {item_count} {item} in their chest" if item_count > max_count else None
    item_count = count_items(item, turn.view.pack)
    if turn.get_intended_actions("build", "craft", "feed_fire", "heal") and item in ("wood", "medkit"):
        return None
    outgoing_count = sum(action.count for action in turn.get_intended_actions("eat", "give", "store"))
    return f"{actor} carried {item_count} {item}" if item_count - outgoing_count > max_count else None


def _check_minimum_count(turn: Turn, item: str, min_count: int, is_carried: bool) -> str | None:
    """Return evidence of fewer than `min_count` of `item`.

    To "have" an item includes having it in one's chest, acquiring it in this turn, or an untaken share."""
    view = turn.view
    item_count = count_items(item, view.pack)
    if turn.get_intended_actions("take", "gather", "craft", "attack"):
        return None
    if is_carried:
        return f"{view.me} carried {item_count} {item}" if item_count < min_count else None
    item_count += count_items(item, turn.places[f"{view.me}_chest"].holds)
    is_share = item == "ration" and min_count - item_count == view.share - view.share_taken
    return (
        f"{view.me} had {item_count} {item} in pack and chest"
        if item_count < min_count and not is_share
        else None
    )
