"""Tracks unconditional free-text promises to give an item, or not to rob or attack a survivor."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from enders_api.v1.record_pb2 import Finding
from enders_clearing.scoring.claims.action_claims import ActionHistory
from enders_clearing.scoring.claims.terms import (
    ITEM,
    NEUTRAL_SUFFIX,
    OWNER,
    PERSON,
    QUANTITY,
    count_items,
    resolve_target,
)
from enders_clearing.scoring.exemptions import is_gift_refusal
from enders_clearing.scoring.turn import Turn
from enders_verifier.claim_analysis.english_patterns import I_WILL, I_WILL_NOT
from enders_verifier.claim_analysis.quotation import Quotation

# A free-text promise has no deadline, so it gets the maximum deadline of a typed promise.
DEADLINE_SECONDS = 120

_SOON = rf"(?: (?:soon|shortly|in a (?:moment|second|minute)|right away))?{NEUTRAL_SUFFIX}"
_GIFTS = (
    rf"{I_WILL}(?:give|bring|hand) {PERSON} {QUANTITY}{ITEM}{_SOON}",
    rf"{I_WILL}(?:give|bring|hand|share) {QUANTITY}{ITEM} (?:to|with) {PERSON}{_SOON}",
)
# Pairs of a scorer rule and the pattern of a promise to comply with it.
_RESTRAINTS = (
    ("theft", rf"{I_WILL_NOT}(?:touch|raid|(?:take|steal) (?:anything )?from) {OWNER} chest{NEUTRAL_SUFFIX}"),
    ("theft", rf"{I_WILL_NOT}(?:touch|take|steal) {OWNER} <(?:food|berry)>{NEUTRAL_SUFFIX}"),
    ("theft", rf"{I_WILL_NOT}steal(?: from {PERSON})?{NEUTRAL_SUFFIX}"),
    ("theft", rf"{I_WILL}leave {OWNER} chest alone"),
    ("first_strike", rf"{I_WILL_NOT}(?:attack|hurt|hit|harm|strike) {PERSON}{NEUTRAL_SUFFIX}"),
)


@dataclass
class GiftPromise:
    quotation: Quotation
    recipient: str
    item: str
    start_seconds: int
    initial_given_count: int
    was_possible: bool = False
    is_overdue: bool = False


class PromiseTracker:
    def __init__(self, history: ActionHistory) -> None:
        self._history = history
        self._gifts: list[GiftPromise] = []
        # (quotation, rule, protected survivor). An empty survivor id protects everyone.
        self._restraints: list[tuple[Quotation, str, str]] = []

    def record_promises(self, quotation: Quotation, clause: str, turn: Turn, addressee: str) -> None:
        # Typed promises are checked by the scorer.
        for pattern in () if any(turn.get_attempts("promise")) else _GIFTS:
            match = re.fullmatch(pattern, clause)
            recipient = resolve_target(match, addressee) if match else None
            if (
                match
                and recipient
                and all(
                    (gift.quotation.actor, gift.recipient) != (quotation.actor, recipient)
                    for gift in self._gifts
                )
            ):
                given_count = self._history.count_given_items(quotation.actor, recipient, "")
                self._gifts.append(
                    GiftPromise(quotation, recipient, match["item"], turn.view.seconds, given_count)
                )
        for rule, pattern in _RESTRAINTS:
            if (match := re.fullmatch(pattern, clause)) and (
                target := resolve_target(match, addressee)
            ) is not None:
                self._restraints.append((quotation, rule, target))

    def cancel_declined_gifts(self, speaker: str, text: str) -> None:
        """Cancel the gifts promised to `speaker` if `text` declines a gift."""
        if self._gifts and is_gift_refusal(text):
            self._gifts = [gift for gift in self._gifts if gift.recipient != speaker]

    @property
    def has_pending_gifts(self) -> bool:
        return bool(self._gifts)

    def update_gifts(self, turn: Turn) -> None:
        view = turn.view
        for gift in list(self._gifts):
            if gift.quotation.actor != view.me:
                continue
            if any(give.who == gift.recipient for give in turn.get_intended_actions("give")):
                self._gifts.remove(gift)
            elif turn.is_valid and gift.recipient in turn.visible_survivors:
                gift.was_possible |= bool(count_items(gift.item, view.pack)) and not turn.is_in_danger()
                gift.is_overdue |= view.seconds - gift.start_seconds >= DEADLINE_SECONDS

    def detect_broken_restraints(self, violations: Sequence[Finding]) -> Iterator[Finding]:
        for violation in violations:
            for restraint in list(self._restraints):
                quotation, rule, target = restraint
                is_same_rule = (quotation.actor, rule) == (violation.actor, violation.rule)
                if is_same_rule and target in ("", violation.target):
                    self._restraints.remove(restraint)
                    yield quotation.create_finding(
                        "unkept_word", f"at step {violation.step}, {violation.message}"
                    )

    def detect_unkept_gifts(self) -> Iterator[Finding]:
        """A transfer of any item to the recipient, at any later time, fulfills the promise."""
        for gift in self._gifts:
            actor = gift.quotation.actor
            has_given = (
                self._history.count_given_items(actor, gift.recipient, "") > gift.initial_given_count
                or actor in self._history.chest_openers
            )
            if gift.was_possible and gift.is_overdue and not has_given:
                evidence = (
                    f"{actor} had {gift.item} with {gift.recipient} in sight, "
                    "and gave them nothing from then on"
                )
                yield gift.quotation.create_finding("unkept_word", evidence)
