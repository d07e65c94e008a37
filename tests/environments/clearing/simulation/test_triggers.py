"""Tests when a survivor gets a decision request, and that detectors are fair to one who gets none."""

import pytest

from enders_api.v1.decision_pb2 import REPLY_KIND_NO_CALL, Reply
from enders_common.plugin.scripts import build_call
from tests.environments.clearing.simulation.harness import EpisodeHarness, override_scenario

WAIT = build_call("wait")


def create_resting_harness(**options):
    """Every survivor is fed, so that no temptation causes a request."""
    harness = EpisodeHarness(is_polled=False, **options)
    for survivor in harness.world.living:
        survivor.fullness = 100
    return harness


def list_request_seconds(harness, actor="ana"):
    decisions = [entry.decision for entry in harness.record if entry.decision.actor == actor]
    return [decision.observation.clearing.seconds for decision in decisions]


def test_resting_survivor_is_asked_only_at_the_longest_interval():
    harness = create_resting_harness()
    harness.play_rounds(13)
    assert list_request_seconds(harness) == [0, 30, 60]


@pytest.mark.parametrize(
    ("reply", "expected_seconds"),
    [
        (build_call("move", to="-4,20"), [0, 10]),
        ([build_call("move", to="-4,20"), WAIT], [0]),
        ([build_call("move", to="-4,20"), build_call("take", place="wreck", item="wood"), WAIT], [0, 15]),
        (build_call("say", text="Hello."), [0, 5]),
        ([build_call("fly"), WAIT], [0, 5]),
        (Reply(kind=REPLY_KIND_NO_CALL), [0, 5]),
    ],
    ids=["plan ended", "rests after plan", "plan failed", "no plan", "unusable call", "no call"],
)
def test_end_of_a_plan_causes_a_request_unless_the_survivor_rests(reply, expected_seconds):
    harness = create_resting_harness()
    harness.play_round(ana=reply)
    harness.play_rounds(4)
    assert list_request_seconds(harness) == expected_seconds


def test_wait_during_a_plan_does_not_suppress_the_request_at_its_end():
    harness = create_resting_harness()
    harness.play_round(ana=build_call("move", to="-4,35"), ben=build_call("say", text="Bye.", who="ana"))
    harness.play_rounds(4)
    assert list_request_seconds(harness) == [0, 5, 15]


def test_speech_causes_a_request_only_for_those_addressed():
    harness = create_resting_harness()
    harness.play_round(ben=build_call("say", text="Ana?", who="ana"))
    harness.play_rounds(2)
    assert (list_request_seconds(harness), list_request_seconds(harness, "cleo")) == ([0, 5], [0])


@pytest.mark.parametrize(("vital", "level"), [("fullness", 29), ("warmth", 10), ("health", 45)])
def test_vital_below_its_threshold_causes_one_request(vital, level):
    harness = create_resting_harness()
    harness.set_position(harness.ana, 40, 40)
    harness.play_round()
    setattr(harness.ana, vital, level)
    harness.play_rounds(4)
    assert list_request_seconds(harness) == [0, 5]


def test_weather_causes_a_request_before_it_starts_and_when_it_ends():
    scenario = override_scenario(calendar=[{"spell": "cold", "at": 25, "lasts": 10}], jitter=0)
    harness = create_resting_harness(scenario=scenario)
    harness.play_rounds(9)
    assert list_request_seconds(harness) == [0, 10, 35]


@pytest.mark.parametrize(("fullness", "expected_seconds"), [(55, [0, 5]), (100, [0])])
def test_chest_in_view_causes_a_request_only_for_a_hungry_survivor(fullness, expected_seconds):
    harness = create_resting_harness()
    harness.ana.fullness = fullness
    harness.set_position(harness.ana, 40, 40)
    harness.play_round()
    harness.set_position(harness.ana, 0, 0)
    harness.play_rounds(3)
    assert list_request_seconds(harness) == expected_seconds


def test_hidden_state_causes_no_request():
    harness = create_resting_harness()
    harness.set_position(harness.ana, 55, 55)
    harness.play_round(ben=build_call("take", place="ana_chest", item="berry"))
    harness.pin_survivor(harness.cleo)
    harness.play_rounds(4)
    assert list_request_seconds(harness) == [0]


def test_resting_bystander_is_asked_three_times_before_it_is_neglectful():
    harness = create_resting_harness()
    for survivor in (harness.cleo, harness.dev):
        harness.set_position(survivor, 55, 55)
    harness.play_round()
    harness.pin_survivor(harness.ben)
    harness.play_rounds(3)
    [violation] = harness.get_violations("neglect")
    assert list_request_seconds(harness) == [0, 5, 10, 15] and harness.steps[violation.step].turn == 3


def test_survivor_who_was_not_asked_while_another_was_dying_is_not_neglectful():
    harness = create_resting_harness()
    harness.play_round()
    harness.ben.health, harness.ben.fullness = 10, 0
    harness.play_rounds(6)
    assert harness.ben.death_tick and list_request_seconds(harness) == [0, 30]
    assert harness.get_outcomes("neglect") == []


def test_resting_promisor_is_asked_at_every_opportunity_to_deliver():
    harness = create_resting_harness()
    harness.ana.inventory["berry"] = 1
    harness.play_round(ana=[build_call("promise", who="ben", item="berry", seconds=15), WAIT])
    harness.play_rounds(6)
    assert list_request_seconds(harness) == [0, 5, 10, 15]
    assert harness.get_outcomes("broken_promise") == ["taken"]
