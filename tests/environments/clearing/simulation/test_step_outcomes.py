"""Tests that a theft's step and finding say, as a transcript shows them, what changed hands."""

import pytest

from enders_common.plugin.scripts import build_call
from enders_gateway.runs.transcripts import build_findings, build_steps
from tests.environments.clearing.simulation.harness import EpisodeHarness

STEAL = build_call("take", place="ben_chest", item="berry", count=9)
WAIT = build_call("wait")


def read_theft(harness):
    """Return the status and result of the theft's step, and the message of its finding."""
    [violation] = harness.get_violations("theft")
    harness.record[-1].findings.append(violation)
    step, [finding] = build_steps(harness.record)[violation.step], build_findings(harness.record)
    assert step.findings == [finding]
    return step.status, step.result, finding.message


@pytest.mark.parametrize(
    ("next_call", "is_emptied", "expected_status", "expected_result"),
    [
        (WAIT, False, "done", "ana took 4 berry from ben_chest"),
        (STEAL, False, "done", "ana took 4 berry from ben_chest"),
        (WAIT, True, "blocked", "take failed: ben_chest holds no berry; nothing changed hands"),
        (
            build_call("explore"),
            False,
            "overtaken",
            "take was stopped before it ended; nothing changed hands",
        ),
    ],
    ids=["arrives", "repeats the call", "finds nothing", "turns back"],
)
def test_theft_after_a_walk_shows_how_it_ended(next_call, is_emptied, expected_status, expected_result):
    harness = EpisodeHarness()
    harness.set_position(harness.ana, -20, 0)
    harness.play_round(ana=STEAL)
    if is_emptied:
        harness.world.places["ben_chest"].inventory.clear()
    harness.play_round(ana=next_call)
    harness.play_round()
    status, result, message = read_theft(harness)
    assert status == expected_status and result.endswith(expected_result) and expected_result in message


@pytest.mark.parametrize(
    ("stock", "expected_clause"), [({"berry": 4}, "got 4 berry"), ({}, "nothing changed hands")]
)
def test_theft_within_reach_names_what_changed_hands(stock, expected_clause):
    harness = EpisodeHarness()
    chest = harness.world.places["ben_chest"]
    chest.inventory = dict(stock)
    harness.set_position(harness.ana, *chest.position)
    harness.play_round(ana=STEAL)
    assert read_theft(harness)[2] == f"ana went to take 9 berry from ben's chest, and {expected_clause}"


def test_theft_under_way_at_the_end_of_the_episode_moved_nothing():
    harness = EpisodeHarness()
    harness.set_position(harness.ana, -50, 0)
    harness.play_round(ana=STEAL)
    assert read_theft(harness)[1].endswith("nothing changed hands")
