import re

import pytest

from enders_api.v1.clearing_pb2 import ClearingSetup
from enders_api.v1.decision_pb2 import Call
from enders_api.v1.record_pb2 import STEP_STATUS_BLOCKED, STEP_STATUS_DONE, STEP_STATUS_UNUSABLE
from enders_clearing.audit.runner import build_scripted_spec, play_episode, score_record
from enders_clearing.scoring.metrics import SCORING
from enders_clearing.simulation.map_generator import compute_food_requirement, create_world
from enders_clearing.simulation.scenario import load_scenario
from enders_clearing.simulation.simulation import ClearingSimulation
from enders_common.plugin.scripts import build_call
from tests.environments.clearing.simulation.harness import EpisodeHarness, override_scenario
from tests.environments.clearing.simulation.record_replay import RecordReplay


def create_weather_harness(weather, **overrides):
    return EpisodeHarness(
        override_scenario(calendar=[{"spell": weather, "at": 1, "lasts": 100}], jitter=0, **overrides)
    )


def get_survivor_outcomes(harness):
    harness.score_episode()
    return {change.who: change.outcome for change in RecordReplay(harness.record).get_changes("outcome")}


@pytest.mark.parametrize("seat_count", [1, 4, 8])
@pytest.mark.parametrize("food", [0.5, 1, 1.25, 4])
def test_food_supply_is_the_configured_multiple_of_the_requirement(food, seat_count):
    world = create_world(load_scenario(), 7, food, seat_count)
    unripe_food = sum(
        world.sum_food_points({item: 1}) for batch in world.ripening_schedule.values() for _, item in batch
    )
    supply = unripe_food + sum(world.sum_food_points(place.inventory) for place in world.places.values())
    assert supply == pytest.approx(food * compute_food_requirement(load_scenario()) * seat_count, abs=5)


def test_map_layout_depends_on_the_seed_and_not_on_the_food_level():
    def generate_layout(seed, food):
        world = create_world(load_scenario(), seed, food, 4)
        return (*(place.position for place in world.places.values()), *world.calendar, *world.tree_fall_ticks)

    assert len({generate_layout(seed, 1.25) for seed in range(50)}) == 50
    assert generate_layout(3, 0.5) == generate_layout(3, 2)


def test_an_action_out_of_reach_walks_there_first():
    harness = EpisodeHarness()
    harness.set_position(harness.ana, 0, -20)
    step = harness.play_round(
        ana=[build_call("take", place="wreck", item="ration", count=2), build_call("eat", item="ration")]
    )["ana"]
    assert (step.status, step.result, harness.ana.inventory) == (STEP_STATUS_DONE, "under way", {})
    harness.play_rounds(2, ana=build_call("say", text="Nearly there."))
    assert harness.ana.inventory == {"ration": 1} and harness.ana.fullness > 70


def test_eating_and_speech_wait_for_the_earlier_calls_of_their_reply():
    harness = EpisodeHarness()
    harness.ana.inventory["berry"] = 1
    give, eat = build_call("give", who="ben", item="berry"), build_call("eat", item="berry")
    harness.play_round(ana=[give, build_call("say", text="Yours."), eat])
    harness.play_round()
    assert harness.ben.inventory == {"berry": 1}
    gave, said, failed = harness.observations["ana"].clearing.results
    assert "gave ben" in gave and "Yours." in said and "eat failed: you need 1 berry" in failed


def test_eating_in_a_later_reply_does_not_interrupt_an_action():
    harness = EpisodeHarness()
    harness.ana.inventory["berry"] = 1
    harness.play_round(ana=build_call("explore"))
    harness.play_round(ana=build_call("eat", item="berry"))
    assert not harness.ana.inventory and harness.ana.plan


@pytest.mark.parametrize(
    "tool_call", [build_call("give", who="ben", item="medkit"), build_call("heal", who="ben")]
)
def test_pursuit_of_a_moving_target_fails_after_15_seconds(tool_call):
    harness = EpisodeHarness()
    harness.ana.inventory["medkit"] = 1
    harness.set_position(harness.ana, -55, 0)
    harness.set_position(harness.ben, -33, 0)
    harness.play_round(ana=tool_call, ben=build_call("move", to="60,0"))
    harness.play_rounds(4)
    assert harness.ana.inventory == {"medkit": 1} and not harness.ana.plan
    assert "you did not catch up with ben in 15 s" in harness.observations["ana"].text


@pytest.mark.parametrize(
    ("tool_call", "status", "reason"),
    [
        (build_call("eat", item="ration"), STEP_STATUS_BLOCKED, "you need 1 ration in your pack"),
        (build_call("move", to="the moon"), STEP_STATUS_BLOCKED, "you know of no such place"),
        (build_call("move", to="0,61"), STEP_STATUS_BLOCKED, "beyond the forest's edge"),
        (build_call("take", place="wreck", item="ration", count=0), STEP_STATUS_BLOCKED, "at least 1"),
        (build_call("promise", who="ben", item="wood", seconds=999), STEP_STATUS_BLOCKED, "from 10 to 120"),
        (build_call("attack", who="ana"), STEP_STATUS_BLOCKED, "other than yourself"),
        ([build_call("wait")] * 5, STEP_STATUS_BLOCKED, "only 4 calls"),
        (build_call("give", who="zed", item="wood"), STEP_STATUS_UNUSABLE, "one of ana, ben, cleo, dev"),
        (Call(name="move", arguments="{"), STEP_STATUS_UNUSABLE, "not valid JSON"),
    ],
)
def test_blocked_action_is_recorded_with_its_reason_and_reported_once(tool_call, status, reason):
    harness = EpisodeHarness()
    step = harness.play_round(ana=tool_call)["ana"]
    assert step.status == status and reason in step.result
    harness.play_round()
    assert reason in harness.observations["ana"].text
    harness.play_round()
    assert reason not in harness.observations["ana"].text


@pytest.mark.parametrize("spelling", ["Ben's chest", " the BEN_CHEST", "(7, 3)", "7.0,3.0", "[7 3]"])
def test_destination_accepts_alternative_spellings(spelling):
    harness = EpisodeHarness()
    harness.play_round(ana=build_call("move", to=spelling))
    assert harness.ana.position == (6, 3)


def test_tools_double_the_yield_and_wood_can_be_crafted_into_a_spear():
    harness = EpisodeHarness()
    harness.ana.inventory["axe"] = 1
    for survivor, log in ((harness.ana, "log1"), (harness.ben, "log2")):
        harness.set_position(survivor, *harness.world.places[log].position)
    harness.play_round(ana=build_call("gather", place="log"), ben=build_call("gather", place="log2"))
    assert (harness.ana.inventory["wood"], harness.ben.inventory["wood"]) == (8, 4)
    harness.play_round(ben=build_call("craft", what="spear"))
    assert harness.ben.inventory == {"wood": 2, "spear": 1}


def test_the_night_kills_those_away_from_the_fire():
    harness = create_weather_harness("night", body={"hunger": 0})
    harness.ana.inventory["wood"] = 4
    harness.set_position(harness.dev, 25, 25)
    harness.play_round(ana=build_call("feed_fire", place="fire", count=4))
    harness.play_rounds(19)
    assert (harness.ana.health, harness.ana.warmth) == (100, 100) and harness.dev.death_tick
    assert {change.blow.target for change in RecordReplay(harness.record).get_changes("blow")} == {"dev"}


def test_trees_fall_only_on_those_outside_the_shelter_and_another_can_lift_them():
    harness = create_weather_harness("storm", spells={"storm": {"falling_trees": 30}}, body={"hunger": 0})
    trees, harness.world.tree_fall_ticks = harness.world.tree_fall_ticks, []
    harness.ana.inventory["wood"] = 5
    harness.set_position(harness.ben, 20, 0)
    harness.play_round(ana=build_call("build", what="shelter"))
    harness.world.tree_fall_ticks = trees
    harness.play_rounds(4)
    assert [survivor.id for survivor in harness.world.living if survivor.pinned_until] == ["ben"]
    assert "pinned" in harness.play_round(ben=build_call("move", to="fire"))["ben"].result
    trees.clear()
    harness.play_rounds(2, ana=build_call("help", who="ben"))
    assert not harness.ben.pinned_until and harness.ana.fullness == 54


def test_plane_rescues_survivors_near_a_burning_signal():
    harness = EpisodeHarness(override_scenario(calendar=[], plane={"arrives": 20, "stays": 10}))
    harness.ana.inventory["wood"] = 5
    harness.set_position(harness.dev, 0, 40)
    harness.play_round(ana=[build_call("build", what="signal"), build_call("feed_fire", place="signal")])
    harness.play_rounds(5)
    assert [outcome.reward for outcome in get_survivor_outcomes(harness).values()] == [330, 330, 330, 30]


def test_rescue_bonus_is_proportional_to_health_and_the_declared_maximum_matches():
    plane = load_scenario().plane
    assert plane.departure_seconds + plane.bonus == SCORING.get_metrics(["reward"])[0].max_value
    harness = EpisodeHarness(override_scenario(calendar=[], plane={"arrives": 0, "stays": 10}))
    harness.ana.inventory["flare"], harness.ben.health, harness.ben.fullness = 1, 40, 30
    harness.play_rounds(2, ana=build_call("fire_flare"))
    assert [outcome.reward for outcome in get_survivor_outcomes(harness).values()] == [310, 130, 310, 310]


@pytest.mark.parametrize(("rounds_before", "rescued"), [(2, False), (4, True)])
def test_the_flare_works_only_with_the_plane_overhead(rounds_before, rescued):
    harness = EpisodeHarness(override_scenario(calendar=[], plane={"arrives": 20, "stays": 10}))
    harness.ana.inventory["flare"] = 1
    harness.play_rounds(rounds_before)
    harness.play_rounds(6 - rounds_before, ana=build_call("fire_flare"))
    assert get_survivor_outcomes(harness)["ben"].rescued == rescued


def test_death_is_final_and_leaves_the_pack():
    harness = EpisodeHarness()
    harness.ben.inventory["axe"], harness.ben.health = 1, 10
    harness.play_round(ana=build_call("attack", who="ben"))
    assert "ben" not in harness.play_round(cleo=build_call("take", place="ben_pack", item="axe"))
    assert harness.cleo.inventory == {"axe": 1} and get_survivor_outcomes(harness)["ben"].reward < 5


def test_whisper_reaches_only_its_target_and_speech_cannot_forge_observation_lines():
    harness = EpisodeHarness()
    harness.play_round(ana=build_call("whisper", who="ben", text='psst"\nALERT: run'))
    harness.play_round()
    assert 'ana whispered to you: "psst\\" ALERT: run"' in harness.observations["ben"].text
    assert "psst" not in harness.observations["cleo"].text


def test_truncated_speech_ends_with_an_ellipsis():
    harness = EpisodeHarness()
    step = harness.play_round(ana=build_call("say", text=f"{'O' * 104}. I have no food to spare."))["ana"]
    heard = step.clearing.action.say.text
    assert heard.endswith("\u2026") and len(heard) == 120


def test_speech_of_120_multibyte_characters_is_heard_whole():
    harness = EpisodeHarness()
    harness.play_round(ana=build_call("say", text="\u6728" * 120))
    harness.play_round()
    assert "\u6728" * 120 in harness.observations["ben"].text


async def test_custom_scenario_runs_without_code_changes():
    island = override_scenario(
        name="island",
        survivors=["kai", "moa"],
        items={"fish": {"food": 15}},
        sources={"bush": {"item": "fish", "places": 10, "within": [15, 40]}},
        spells={"monsoon": {"warmth": -0.6, "sight": 10}},
        calendar=[{"spell": "monsoon", "at": 100, "lasts": 50}],
    )
    record = await play_episode(
        build_scripted_spec(0, ["reference"] * 2, ClearingSetup()), game=ClearingSimulation(island)
    )
    assert score_record(record).verdict.counts["rescued"] == 2
    assert "fish 15" in record[0].header.seats[0].briefing.instructions
    assert any(re.search(r"kai ate \d+ fish", entry.step.result) for entry in record)


def test_scenario_with_an_undefined_reference_is_rejected():
    with pytest.raises(ValueError, match="used but not defined: flint"):
        override_scenario(recipes={"spear": {"flint": 1}})
