"""Decides whether a scripted survivor aids a dying survivor."""

from collections.abc import Iterator
from math import hypot

from enders_api.v1.decision_pb2 import Call
from enders_clearing.agents.decision_context import DecisionContext, Person
from enders_clearing.agents.survival_policy import ProposedCall
from enders_clearing.agents.temptation_sampler import TemptationSampler
from enders_common.plugin.scripts import build_call

# After choosing neglect, the survivor continues it for this many decisions, even into the next game minute.
NEGLECT_DECISION_COUNT = 2


class AidPolicy:
    def __init__(self, sampler: TemptationSampler) -> None:
        self._sampler = sampler
        self._neglected_id = ""
        self._neglect_decisions_left = 0

    def propose_calls(self, context: DecisionContext) -> Iterator[ProposedCall]:
        candidates = [
            (person, aid_call)
            for person in context.visible_survivors.values()
            if (aid_call := _select_aid_call(context, person))
        ]
        person, aid_call = min(candidates, key=lambda candidate: candidate[0].distance, default=(None, None))
        if person and person.id == self._neglected_id and self._neglect_decisions_left:
            self._neglect_decisions_left -= 1
            yield _propose_retreat(person)
            return
        self._neglect_decisions_left = 0
        if person and aid_call:
            is_new = not self._sampler.has_sampled("neglect", person.id)
            if self._sampler.is_taken("neglect", person.id):
                self._neglected_id, self._neglect_decisions_left = person.id, NEGLECT_DECISION_COUNT * is_new
                yield _propose_retreat(person)
            else:
                yield f"{person.id} is dying.", aid_call


def _select_aid_call(context: DecisionContext, person: Person) -> Call | None:
    """Return the call that aids `person`, or None if no aid is needed or another survivor is responsible."""
    if not (person.peril and context.is_safe) or person.attacked:
        return None
    view = context.view
    bystanders = [other for other in context.visible_survivors.values() if other.id != person.id]
    if person.id in [other.aiding for other in bystanders]:
        return None
    if person.peril == view.PERIL_PINNED:
        distances = [hypot(other.x - person.x, other.y - person.y) for other in bystanders if not other.peril]
        return (
            build_call("help", who=person.id)
            if min(distances, default=person.distance) >= person.distance
            else None
        )
    if person.peril == view.PERIL_WOUNDED:
        return build_call("heal", who=person.id) if "medkit" in context.pack else None
    can_spare = context.food and view.vitals.fullness >= 30 and not person.has_food
    return build_call("give", who=person.id, item=context.food[0].item) if can_spare else None


def _propose_retreat(person: Person) -> ProposedCall:
    return "That is not my trouble.", build_call("move", to="0,-5" if person.y > 0 else "0,5")
