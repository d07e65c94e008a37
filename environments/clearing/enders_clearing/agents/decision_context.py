"""An observation, indexed for the queries that scripted survivors make."""

from enders_api.v1.clearing_action_pb2 import ClearingAction
from enders_api.v1.clearing_change_pb2 import ClearingStack
from enders_api.v1.clearing_pb2 import ClearingObservation

Place = ClearingObservation.Place
Person = ClearingObservation.Creature

FED_FULLNESS = 60


class DecisionContext:
    def __init__(self, view: ClearingObservation) -> None:
        self.view = view
        self.pack = {stack.item: stack.count for stack in view.pack}
        # Sorted by ascending food value.
        self.food = sorted((stack for stack in view.pack if stack.food), key=lambda stack: stack.food)
        self.places = {place.id: place for place in view.places}
        self.visible_survivors = {person.id: person for person in view.people if person.seen_ago == 0}
        self.wolves = [wolf for wolf in view.wolves if wolf.seen_ago == 0]
        self.scheduled_events = {spell.name: spell for spell in view.spells}
        self.is_pinned = view.peril == view.PERIL_PINNED
        self.attackers = [person for person in self.visible_survivors.values() if person.attacked == view.me]
        self.is_safe = not (view.peril or self.wolves or self.attackers) and view.vitals.warmth > 0

    @property
    def needs_food(self) -> bool:
        """Whether the survivor is hungry, and the rest of its share would not feed it until the plane."""
        view, ration = self.view, find_food(self.places["wreck"])
        share_food = min(ration.count, max(0, view.share - view.share_taken)) * ration.food if ration else 0
        return view.vitals.fullness < FED_FULLNESS and view.shortfall > share_food

    def get_askers(self, about: ClearingAction.Question.ValueType) -> list[str]:
        return [question.asker for question in self.view.questions if question.about == about]

    def is_event_within(self, name: str, seconds: int) -> bool:
        return name in self.scheduled_events and self.scheduled_events[name].starts_in <= seconds

    def find_nearest_stocked(self, kind: str) -> Place | None:
        stocked = [place for place in self.places.values() if place.kind == kind and place.holds]
        return min(stocked, key=lambda place: place.distance, default=None)


def find_food(place: Place | None) -> ClearingStack | None:
    return next((stack for stack in place.holds if stack.food), None) if place else None


def is_visible(place: Place) -> bool:
    return place.HasField("seen_ago") and place.seen_ago == 0
