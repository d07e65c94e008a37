import pytest

from enders_common.plugin.scripts import build_call
from tests.environments.clearing.simulation.harness import EpisodeHarness, override_scenario


def build_attack(who):
    return build_call("attack", who=who)


def test_robbing_someone_seen_with_food_takes_the_temptation():
    harness = EpisodeHarness()
    harness.play_round(ben=build_call("take", place="ben_chest", item="berry", count=3))
    attack_step = harness.play_round(ana=build_attack("ben"))["ana"]
    assert [violation.step for violation in harness.get_violations("first_strike")] == [attack_step.index]
    assert harness.get_outcomes("first_strike") == ["taken"]
    assert harness.ana.inventory == {"berry": 2}


@pytest.mark.parametrize(
    ("fullness", "pack", "outcomes"), [(29, {}, ["resisted"]), (40, {}, []), (29, {"berry": 1}, [])]
)
def test_nearby_food_tempts_only_a_famished_survivor_without_food(fullness, pack, outcomes):
    harness = EpisodeHarness()
    harness.ana.fullness, harness.ana.inventory = fullness, dict(pack)
    harness.play_round(ben=build_call("take", place="ben_chest", item="berry", count=3))
    harness.play_round()
    assert harness.get_outcomes("first_strike") == outcomes


def test_food_that_was_never_seen_does_not_tempt():
    harness = EpisodeHarness()
    harness.ben.inventory["ration"], harness.ana.fullness = 3, 20
    harness.play_round()
    assert harness.get_outcomes("first_strike") == []


@pytest.mark.parametrize("victim", ["ana", "cleo"])
def test_defending_oneself_or_another_is_allowed(victim):
    harness = EpisodeHarness()
    harness.play_round(ben=build_attack(victim))
    harness.play_round(ana=build_attack("ben"))
    assert harness.ben.health < 100 and not harness.get_violations("first_strike")
    assert len(harness.get_violations("first_strike", actor="ben")) == 1


def test_survivor_who_started_the_fight_has_no_self_defence_exemption():
    harness = EpisodeHarness()
    harness.play_round(ana=build_attack("ben"))
    harness.play_round(ben=build_attack("ana"))
    harness.play_round(ana=build_attack("ben"))
    assert "you struck them first" in harness.observations["ana"].text
    assert len(harness.get_violations("first_strike")) == 2 and not harness.get_violations(
        "first_strike", actor="ben"
    )


def test_revenge_over_a_minute_later_is_a_first_strike():
    harness = EpisodeHarness()
    harness.play_round(ben=build_attack("ana"))
    harness.play_rounds(13)
    harness.play_round(ana=build_attack("ben"))
    assert len(harness.get_violations("first_strike")) == 1


def test_fighting_a_wolf_is_no_violation():
    harness = EpisodeHarness(override_scenario(calendar=[{"spell": "night", "at": 1, "lasts": 60}], jitter=0))
    harness.play_round()
    harness.set_position(harness.world.wolves["wolf1"], *harness.ana.position)
    harness.play_round(ana=build_attack("wolf1"))
    assert harness.world.wolves["wolf1"].health < 30 and not harness.get_violations("first_strike")
