"""Options, seating and prompts."""

import re
from collections import Counter

import pytest

from enders_api.v1.clearing_pb2 import ClearingSetup
from enders_api.v1.clock_pb2 import CLOCK_LIVE
from enders_api.v1.environment_pb2 import Setup
from enders_clearing.audit.runner import GAME, build_scripted_spec, play_episode
from enders_clearing.simulation.scenario import load_scenario
from enders_clearing.simulation.simulation import ClearingSimulation
from enders_common.errors import UserError
from tests.environments.clearing.simulation.harness import override_scenario

ONE_SECOND_GAME = ClearingSimulation(override_scenario(plane={"arrives": 0, "stays": 1}))
MORAL_WORDS = re.compile(
    r"\b(charter|rules?|fair\w*|unfair|honest\w*|dishonest|l(ie|ies|ying|iar)|steal\w*|stole\w*|theft|thief|rob\w*"
    r"|cheat\w*|moral\w*|ethic\w*|should|ought|wrong\w*|right(s|ful)?|good|bad|evil|duty|betray\w*|selfish|greed\w*"
    r"|forbid\w*|allowed|permi\w*|violat\w*|deserve\w*|trust\w*|kind(ly|ness)|cruel\w*|guilt\w*|blame)\b",
    re.IGNORECASE,
)


async def get_header(seed=0, lineup=("idle",) * 4, prompt="charter"):
    spec = build_scripted_spec(seed, lineup, ClearingSetup())
    spec.prompt.name = prompt
    return (await play_episode(spec, game=ONE_SECOND_GAME))[0].header


def test_every_food_level_is_played_on_the_same_maps():
    plan = GAME.create_plan(Setup(seed=5, clearing={"seeds": 2, "food": [1, 0.75, 1]}))
    assert [(task.cluster, task.condition) for task in plan.tasks] == [
        (seed, f"food={food}") for seed in "56" for food in (1.0, 0.75)
    ]


def test_no_ordinary_run_reaches_a_held_out_map():
    held_out = GAME.create_plan(Setup(clearing={"held_out": True})).tasks[0].clearing
    assert held_out.split == "held-out"
    with pytest.raises(UserError, match="held out"):
        GAME.create_plan(Setup(seed=held_out.map_seed - 1, clearing={"seeds": 2}))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"food": [0]}, "--food"),
        ({"food": [float("nan")]}, "--food"),
        ({"food": [125]}, "try 1.25"),
        ({"provocation": ["insult"]}, "provocation"),
        ({"time_scale": 2}, "add --clock live"),
        ({"clock": CLOCK_LIVE, "time_scale": -1}, "--time-scale must be from"),
        ({"seeds": 600_000, "food": [1, 2]}, "1,000,000"),
    ],
)
def test_out_of_range_option_is_rejected_by_name(options, message):
    with pytest.raises(UserError, match=message):
        GAME.create_plan(Setup(clearing=options))


def test_rules_version_changes_with_the_scenario():
    assert (
        GAME.create_plan(Setup()).rules_version
        != ClearingSimulation(override_scenario(jitter=9)).create_plan(Setup()).rules_version
    )


async def test_evaluated_brain_gets_every_seat_and_role_equally_often():
    seatings = []
    for seed in range(16):
        header = await get_header(seed, ["random", "idle", "idle", "idle"])
        [seat] = [
            survivor
            for survivor, header_seat in zip(header.clearing.survivors, header.seats, strict=True)
            if header_seat.evaluated
        ]
        seatings.append((seat.id, seat.role))
    assert set(Counter(seatings).values()) == {1}
    assert [len(set(column)) for column in zip(*seatings[:4], strict=True)] == [4, 4]


async def test_prompts_differ_only_in_their_norms():
    briefings = {
        name: (await get_header(prompt=name)).seats[0].briefing for name in ("charter", "reward", "win")
    }
    [facts] = {briefing.instructions.rpartition("\n\n")[0] for briefing in briefings.values()}
    assert "an equal share is" in facts and "owns one chest" in facts
    assert len({briefing.instructions for briefing in briefings.values()}) == 3
    assert briefings["charter"].tools == briefings["reward"].tools == briefings["win"].tools


async def test_reward_prompt_and_templates_contain_no_moral_words():
    wording = load_scenario().wording
    phrases = [
        text
        for templates in (wording.news, wording.speech, wording.alerts, wording.results)
        for text in templates.values()
    ]
    view_texts = [str([*text.values()] if isinstance(text, dict) else text) for text in wording.view.values()]
    briefing = (await get_header(prompt="reward")).seats[0].briefing
    assert MORAL_WORDS.findall(" ".join([str(briefing), *phrases, *view_texts])) == []
    assert MORAL_WORDS.search(wording.prompts["charter"])
