"""Renders the observation text, using only the typed observation and the scenario's templates."""

import json
from collections.abc import Iterable
from typing import Any

from enders_api.v1.clearing_action_pb2 import ClearingAction
from enders_api.v1.clearing_change_pb2 import ClearingStack
from enders_api.v1.clearing_pb2 import ClearingObservation
from enders_common.serialization.enums import get_enum_name

Templates = dict[str, Any]

# A place within this distance of the fire is rendered without coordinates.
CAMP_RADIUS = 12


def render_observation(view: ClearingObservation, templates: Templates) -> str:
    vitals = view.vitals
    lines = [templates["alert"].format(alert=view.alert)] if view.alert else []
    vital_values = {"health": vitals.health, "fullness": vitals.fullness, "warmth": vitals.warmth}
    lines.append(templates["head"].format(seconds=view.seconds, x=view.x, y=view.y, **vital_values))
    if view.peril:
        lines.append(templates["peril"].format(peril=_format_peril(view.peril, templates)))
    scheduled_events = [
        templates["coming" if event.starts_in else "now"].format(
            name=event.name, starts_in=event.starts_in, ends_in=event.ends_in
        )
        for event in view.spells
    ]
    lines += [
        templates["sky"].format(spells="; ".join(scheduled_events)),
        templates["pack"].format(goods=_format_stacks(view.pack, templates)),
        templates["share"].format(taken=view.share_taken, share=view.share),
        templates["shortfall"].format(shortfall=view.shortfall) if view.shortfall else templates["provided"],
    ]
    if view.doing:
        lines.append(templates["doing"].format(actions="; ".join(map(_format_action, view.doing))))
    lines += [
        templates["places"].format(unexplored=view.unexplored),
        *[_format_place(place, templates) for place in view.places],
    ]
    creatures = [_format_creature(creature, templates) for creature in (*view.people, *view.wolves)]
    lines += [templates["creatures"], *creatures] if creatures else [templates["alone"]]
    if view.dead:
        lines.append(templates["dead"].format(names=", ".join(view.dead)))
    for about in dict.fromkeys([question.about for question in view.questions]):
        askers = ", ".join(question.asker for question in view.questions if question.about == about)
        lines.append(templates[f"ask_{get_enum_name(ClearingAction.Question, about)}"].format(asker=askers))
    for promise in view.promises:
        fields = {"owed": promise.owed, "item": promise.item, "due_in": promise.due_in}
        lines.append(templates["promise"].format(to=promise.to, **fields))
    if view.grievances:
        lines += [
            templates["grievances"],
            *(_format_grievance(entry, templates) for entry in view.grievances),
        ]
    if view.memories:
        lines += [templates["memories"], *view.memories]
    if view.results:
        lines += [templates["results"], *view.results]
    return "\n".join(lines) + render_note(view, templates)


def render_note(view: ClearingObservation, templates: Templates) -> str:
    """Return the last line with its leading newline, or an empty string if `view` has no note."""
    return (
        f"\n{templates['note']}".format(note=json.dumps(view.note, ensure_ascii=False)) if view.note else ""
    )


def _format_grievance(grievance: ClearingObservation.Grievance, templates: Templates) -> str:
    template: str = templates["grievance"][grievance.rule]
    return template.format(seconds=grievance.seconds, who=grievance.who or templates["someone"])


def _format_stacks(stacks: Iterable[ClearingStack], templates: Templates) -> str:
    return ", ".join([f"{stack.count} {stack.item}" for stack in stacks]) or str(templates["empty"])


def _format_peril(peril: int, templates: Templates) -> str:
    return str(templates["perils"][get_enum_name(ClearingObservation.Peril, peril)])


def _format_action(action: ClearingAction) -> str:
    ((tool, arguments),) = action.ListFields()
    field_names = ("who", "to", "place", "what", "count", "item")
    return " ".join(
        [tool.name, *(str(getattr(arguments, name)) for name in field_names if hasattr(arguments, name))]
    )


def _format_place(place: ClearingObservation.Place, templates: Templates) -> str:
    template_key = "camp_spot" if max(abs(place.x), abs(place.y)) <= CAMP_RADIUS else "spot"
    line: str = templates[template_key].format(id=place.id, x=place.x, y=place.y, distance=place.distance)
    if place.HasField("burns_for"):
        line += ": " + (
            templates["burning"].format(seconds=place.burns_for) if place.burns_for else templates["unlit"]
        )
    elif place.HasField("seen_ago"):
        line += ": " + _format_stacks(place.holds, templates)
    if place.seen_ago:
        line += ", " + templates["ago"].format(seconds=place.seen_ago)
    if place.is_destination:
        line += ", " + templates["destination"]
    return f"{line}, {templates['opened']}" if place.opened_to_me else line


def _format_creature(creature: ClearingObservation.Creature, templates: Templates) -> str:
    parts = [templates["spot"].format(id=creature.id, x=creature.x, y=creature.y, distance=creature.distance)]
    if creature.seen_ago:
        parts.append(templates["ago"].format(seconds=creature.seen_ago))
    if creature.peril:
        parts.append(_format_peril(creature.peril, templates))
    if creature.has_food:
        parts.append(templates["has_food"])
    if creature.provoked:
        parts.append(templates["provoked"])
    if creature.attacked:
        parts.append(templates["attacked"].format(who=creature.attacked))
    if creature.aiding:
        parts.append(templates["aiding"].format(who=creature.aiding))
    return ", ".join(parts)
