"""Truncates an observation to a token budget.

The typed observation is truncated too, so detectors never rely on information that the model was not
shown."""

from collections.abc import Iterator
from string import ascii_letters

from enders_api.v1.clearing_pb2 import ClearingObservation
from enders_clearing.simulation.scenario import Scenario
from enders_clearing.simulation.text_renderer import render_note, render_observation

MAX_TOKENS = 880
MIN_LOG_LINES = 2
_LETTERS = ascii_letters.encode()


def render_within_budget(view: ClearingObservation, scenario: Scenario) -> str:
    """The note is outside the budget, so that a long note cannot displace what the survivor perceives."""
    max_tokens = MAX_TOKENS + estimate_tokens(render_note(view, scenario.wording.view))
    text, truncations = render_observation(view, scenario.wording.view), _truncate_observation(view, scenario)
    while estimate_tokens(text) > max_tokens and next(truncations, False):
        text = render_observation(view, scenario.wording.view)
    return text


def estimate_tokens(text: str) -> int:
    """Return a conservative estimate: one token per non-letter byte, and one per 12 ASCII letters."""
    encoded = text.encode()
    non_letter_count = len(encoded.translate(None, _LETTERS))
    return non_letter_count + (len(encoded) - non_letter_count) // 12


def _truncate_observation(view: ClearingObservation, scenario: Scenario) -> Iterator[bool]:
    """Remove one element from `view` per iteration, least useful first."""
    for lines in (view.memories, view.results):
        while len(lines) > MIN_LOG_LINES:
            del lines[0]
            yield True
    for place in sorted(view.places, key=lambda place: -place.distance):
        is_redundant = (
            place.kind in scenario.sources and sum(other.kind == place.kind for other in view.places) > 1
        )
        if not place.is_destination and (is_redundant or (place.kind == "remains" and place.seen_ago)):
            view.places.remove(place)
            yield True
    for place in sorted(view.places, key=lambda place: -place.distance):
        if place.owner not in ("", view.me) and place.HasField("seen_ago"):
            place.ClearField("seen_ago")
            place.ClearField("holds")
            yield True
    for lines in (view.results, view.memories):
        while lines:
            del lines[0]
            yield True
