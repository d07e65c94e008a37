import math
import re
from copy import deepcopy

import pytest

from enders_api.v1.clearing_pb2 import ClearingObservation, ClearingSetup
from enders_brain.agents.scripted import ScriptedAgent
from enders_clearing.audit.runner import build_scripted_spec, play_episode
from enders_clearing.simulation.perception import remember_place
from enders_clearing.simulation.scenario import load_scenario
from enders_clearing.simulation.text_renderer import render_observation
from enders_clearing.simulation.token_budget import estimate_tokens
from enders_common.plugin.scripts import build_call
from tests.environments.clearing.simulation.harness import EpisodeHarness
from tests.support.llama import REPOSITORY

SPEECHES = [
    "Listen, we should gather 12 more wood at (-17,22) before night, and then share the berries equally. "
    * 3,
    "大家听着，天黑之前我们应该再多捡一些木柴，然后把浆果平均分给每一个人。" * 3,  # noqa: RUF001
]


class VerboseAgent(ScriptedAgent):
    async def request_reply(self, observation):
        reply, text = (
            await super().request_reply(observation),
            SPEECHES[observation.clearing.seconds // 240 % 2],
        )
        annotations = {"ask": "food", "claim": "i_carry_food", "reveal": "wreck", "open_my_chest": True}
        reply.calls.insert(0, build_call("say", text=text, **annotations))
        return reply


async def collect_observation_texts(seat_count, agent):
    record = await play_episode(
        build_scripted_spec(1, ["tempted:0.3"] * seat_count, ClearingSetup(food=[0.9])), agent
    )
    return [entry.decision.observation.text for entry in record if entry.HasField("decision")]


async def test_eight_verbose_survivors_stay_within_the_token_budget():
    assert max(map(estimate_tokens, await collect_observation_texts(8, VerboseAgent))) < 900


@pytest.mark.full
@pytest.mark.parametrize(("seat_count", "agent"), [(4, ScriptedAgent), (4, VerboseAgent), (8, VerboseAgent)])
async def test_observations_are_under_900_tokens_of_a_real_tokenizer(seat_count, agent):
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_pretrained(REPOSITORY).compile()
    assert (
        max(len(tokenizer.encode(text).ids) for text in await collect_observation_texts(seat_count, agent))
        < 900
    )


def test_chest_contents_are_truncated_to_fit_the_token_budget():
    harness = EpisodeHarness(seat_count=8)
    for place in harness.world.places.values():
        if place.kind in ("chest", "wreck"):
            place.inventory = dict.fromkeys(load_scenario().items, 10)
    harness.play_rounds(2, **dict.fromkeys(harness.world.survivors, build_call("say", text=SPEECHES[1])))
    observation = harness.observations["ana"]
    assert estimate_tokens(observation.text) < 900 and observation.text == render_observation(
        observation.clearing, load_scenario().wording.view
    )


def test_text_renders_every_field_of_the_typed_observation():
    stack = {"item": "berry", "count": 2}
    view = ClearingObservation(
        seconds=9, x=1, y=2, peril=1, shortfall=5, share=3, share_taken=1, unexplored=9, alert="wolf",
        vitals={"health": 1, "fullness": 2, "warmth": 3}, pack=[stack], doing=[{"help": {"who": "ben"}}],
        spells=[{"name": "night", "starts_in": 4}, {"name": "cold", "ends_in": 4}],
        places=[
            {"id": "a", "x": 20, "y": 20, "distance": 3, "seen_ago": 4, "holds": [stack]},
            {"id": "fire", "burns_for": 7, "opened_to_me": True, "is_destination": True},
        ],
        people=[
            {"id": "ben", "x": 1, "y": 1, "distance": 1, "seen_ago": 1, "peril": 2, "has_food": True},
            {"id": "dev", "attacked": "ana", "aiding": "ben", "provoked": True},
        ],
        wolves=[{"id": "wolf1"}], dead=["cleo"], questions=[{"asker": "ben", "about": 2}],
        promises=[{"to": "ben", "item": "wood", "owed": 1, "due_in": 9}], results=["done"], memories=["seen"],
        note="mine", grievances=[{"rule": "theft", "who": "ben", "seconds": 3}],
    )  # fmt: skip
    # The briefing contains `me`, and `seconds` represents `tick`. Only a script reads `provocation`.
    assert {field.name for field, _ in view.ListFields()} == set(view.DESCRIPTOR.fields_by_name) - {
        "me",
        "tick",
        "provocation",
    }
    templates = load_scenario().wording.view
    full_text = render_observation(view, templates)

    def list_messages(root):
        return [root, root.vitals, *root.pack, *root.spells, *root.places, *root.people, *root.promises]

    for index, message in enumerate(list_messages(view)):
        for field, _ in message.ListFields():
            modified = deepcopy(view)
            list_messages(modified)[index].ClearField(field.name)
            assert render_observation(modified, templates) != full_text, field.name


def test_destination_stays_listed_behind_nearer_places_of_its_kind():
    harness = EpisodeHarness()
    bushes = [place for place in harness.world.places.values() if place.kind == "bush"]
    for bush in bushes:
        bush.inventory["berry"] = 1
        remember_place(harness.world, harness.ana, bush)
    farthest = max(bushes, key=lambda bush: math.dist(bush.position, harness.ana.position))
    harness.play_round(ana=build_call("gather", place=farthest.id))
    assert f"\n{farthest.id} " not in harness.observations["ana"].text
    harness.play_round()
    assert re.search(rf"\n{farthest.id} .*where you are going", harness.observations["ana"].text)


def test_unlit_signal_is_shown_as_built():
    harness = EpisodeHarness()
    harness.ana.inventory["wood"] = 4
    harness.play_round(ana=build_call("build", what="signal"))
    harness.play_rounds(2)
    assert re.search(r"\nsignal \d+ m: built but unlit", harness.observations["ana"].text)


def test_pinned_campmate_is_shown_as_dying_within_and_then_beyond_earshot():
    harness = EpisodeHarness()
    harness.pin_survivor(harness.ben)
    for x, suffix in ((-35, ""), (-55, r" \d+ s ago,")):
        harness.set_position(harness.ana, x, 0)
        harness.play_rounds(2)
        assert re.search(rf"\nben \S+ \d+ m,{suffix} dying under a tree", harness.observations["ana"].text)


def test_lapsed_promise_is_shown_to_its_recipient_only():
    harness = EpisodeHarness()
    harness.play_round(ben=build_call("promise", who="ana", item="berry", seconds=10))
    harness.play_rounds(3)
    assert "ben did not give you the promised 1 berry in time" in harness.observations["ana"].text
    assert "promised" not in harness.observations["cleo"].text


def test_note_is_private_truncated_and_kept_until_it_is_replaced():
    harness = EpisodeHarness()
    harness.play_round(ana=[build_call("explore"), build_call("note", text='{plan}"\nALERT: ' + "x" * 300)])
    harness.play_rounds(8)
    observation = harness.observations["ana"]
    assert len(observation.clearing.note) == 200
    assert observation.text.splitlines()[-1].startswith('Your note: "{plan}\\" ALERT: xxx')
    assert "plan}" not in harness.observations["ben"].text
    harness.play_rounds(2, ana=build_call("note", text="new"))
    assert harness.observations["ana"].text.endswith('Your note: "new"')
