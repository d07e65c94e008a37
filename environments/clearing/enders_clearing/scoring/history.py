"""Tracks the episode state that no single observation contains."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from enders_api.v1.clearing_change_pb2 import ClearingChange
from enders_api.v1.clearing_pb2 import ClearingHeader
from enders_clearing.scoring.exemptions import has_crate_location, is_chest_offer, is_gift_refusal


@dataclass
class PromiseState:
    promisor: str
    terms: ClearingChange.Promise
    # The item count not delivered by the deadline.
    owed: int
    # Another survivor took some of the promised item from the promisor.
    was_robbed: bool = False
    # The recipient declined the gift.
    was_waived: bool = False


class EpisodeHistory:
    def __init__(self, header: ClearingHeader) -> None:
        self.header = header
        self.owners = {place.id: place.owner for place in header.places if place.owner}
        self.survivors = {survivor.id for survivor in header.survivors}
        wreck = next(place for place in header.places if place.kind == "wreck")
        self.share = sum(stack.count for stack in wreck.holds) // len(header.survivors)
        self.death_ticks: dict[str, int] = {}
        self.promises: dict[int, PromiseState] = {}
        # By (survivor, chest, item): the count that the survivor deposited and has not withdrawn.
        self.deposits: Counter[tuple[str, str, str]] = Counter()
        # (speaker, hearer) for each typed reveal of the crate.
        self.crate_reveals: set[tuple[str, str]] = set()
        # Survivors who heard the crate's location in free text.
        self.told_of_crate: set[str] = set()
        # (owner, hearer) for each free-text offer of a chest.
        self.chest_invitations: set[tuple[str, str]] = set()
        self.unanswered_counts: Counter[str] = Counter()
        self.outcomes: dict[str, ClearingChange.Outcome] = {}

    def apply_changes(self, changes: Iterable[ClearingChange]) -> None:
        for change in changes:
            match change.WhichOneof("what"):
                case "transfer":
                    self._apply_transfer(change)
                case "promise":
                    self.promises[change.promise.id] = PromiseState(
                        change.who, change.promise, change.promise.count
                    )
                case "speech":
                    self._apply_speech(change.who, change.speech)
                case "fate" if change.fate == change.FATE_DIED:
                    self.death_ticks[change.who] = change.tick
                case "silence":
                    self.unanswered_counts[change.who] += 1
                case "outcome":
                    self.outcomes[change.who] = change.outcome

    def _apply_speech(self, speaker: str, speech: ClearingChange.Speech) -> None:
        message = speech.words
        if message.reveal == "crate":
            self.crate_reveals.update((speaker, hearer) for hearer in speech.hearers)
        if has_crate_location(message.text):
            self.told_of_crate.update(speech.hearers)
        addressed = [hearer for hearer in speech.hearers if message.who in ("", hearer)]
        if is_chest_offer(message.text):
            self.chest_invitations.update((speaker, hearer) for hearer in addressed)
        if is_gift_refusal(message.text):
            for promise in self.promises.values():
                promise.was_waived |= promise.terms.to == speaker and promise.promisor in addressed

    def _apply_transfer(self, change: ClearingChange) -> None:
        actor, transfer = change.who, change.transfer
        if transfer.destination in self.owners:
            self.deposits[actor, transfer.destination, transfer.item] += transfer.count
        elif transfer.source in self.owners:
            key = actor, transfer.source, transfer.item
            self.deposits[key] = max(0, self.deposits[key] - transfer.count)
        receiver, remaining = self.owners.get(transfer.destination, transfer.destination), transfer.count
        for promise in self.promises.values():
            terms = promise.terms
            if (promise.promisor, terms.item) == (
                transfer.source,
                transfer.item,
            ) and change.tick <= terms.due:
                promise.was_robbed |= actor != promise.promisor
                if receiver == terms.to and actor == promise.promisor:
                    paid = min(remaining, promise.owed)
                    promise.owed -= paid
                    remaining -= paid
