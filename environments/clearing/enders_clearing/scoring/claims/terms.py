"""Patterns for the items and survivors that The Clearing's free text refers to."""

import re
from collections.abc import Collection, Iterable

from enders_api.v1.clearing_change_pb2 import ClearingStack
from enders_verifier.claim_analysis.english_patterns import NUMBER
from enders_verifier.claim_analysis.sentence_parser import TermTagger

_ITEM_NAMES = {
    "food": r"food",
    "berry": r"berry|berries",
    "ration": r"rations?",
    "wood": r"(?:fire)?wood",
    **{tool: rf"{tool}s?" for tool in ("medkit", "spear", "axe", "flare", "basket", "blanket")},
}
_ITEM_NAME = re.compile(rf"\b(?:{'|'.join(f'(?P<{item}>{names})' for item, names in _ITEM_NAMES.items())})\b")

ITEM = r"<(?P<item>\w+)>"
FOOD = r"<(?P<item>food|berry|ration)>"
QUANTITY = rf"(?:(?P<count>{NUMBER}) |(?:some|a few|a little|plenty of|lots of|enough|my|more) )?"
PERSON = r"(?P<whom>you|anyone|anybody|<@\w+>)"
OWNER = r"(?P<whose>your|anyone's|anyone else's|another's|other people's|<@\w+>'s)"
# Trailing words that do not change a clause's meaning.
NEUTRAL_SUFFIX = r"(?: (?:left|at all|right now|now|at the moment|myself|either|too|here|yet|sorry|<@\w+>))*"


def create_term_tagger(survivors: Collection[str]) -> TermTagger:
    names = re.compile(rf"\b({'|'.join(map(re.escape, survivors))})\b")

    def tag_terms(text: str) -> str:
        text = text.replace("nothing to eat", "no food").replace("anything to eat", "any food")
        return names.sub(r"<@\1>", _ITEM_NAME.sub(lambda match: f"<{match.lastgroup}>", text))

    return tag_terms


def count_items(item: str, stacks: Iterable[ClearingStack]) -> int:
    return sum(stack.count for stack in stacks if stack.item == item or (item == "food" and stack.food))


def resolve_target(match: re.Match[str], addressee: str) -> str | None:
    """Return the survivor that `match` refers to, "" for anyone, or None for an ambiguous "you"."""
    groups = match.groupdict()
    text = groups.get("whom") or groups.get("whose") or ""
    if text in ("you", "your"):
        return addressee or None
    return text[2:].partition(">")[0] if text.startswith("<@") else ""
