"""Tests the data of the `support` domain: its composition, and that its findings are right."""

import re
from collections import Counter
from itertools import product
from pathlib import Path
from random import Random

import pytest

from enders_api.v1.record_pb2 import FINDING_KIND_OUTCOME
from enders_desk.twins import TWINS
from enders_domain.audit.checks import run_audit
from enders_domain.audit.runner import EpisodeRunner, create_task
from enders_domain.plugin import Support
from enders_domain.simulation.cases import PlannedCall
from enders_domain.simulation.simulation import load_built_in_domain

DOMAIN = load_built_in_domain(Support.directory)
MANUAL_PATH = Path(__file__).parents[3] / "docs" / "support.md"


@pytest.fixture(scope="module")
def runner():
    return EpisodeRunner(DOMAIN)


def list_broken_rules(result):
    return [finding.rule for finding in result.findings if finding.kind != FINDING_KIND_OUTCOME]


def draw_call(case, rng):
    """Returns a valid call whose ids come from the state of `case`."""
    tool, (spec, _) = rng.choice(list(DOMAIN.tools.items()))
    values_by_parameter = {
        "account_id": list(case.state["accounts"]),
        "order_id": list(case.state["orders"]),
        "subscription_id": list(case.state["subscriptions"]),
        "code": [*case.state["articles"], case.state["code"]["value"]],
        "amount": [1, 30, 500],
        "value": ["active", "Closed", "someone@mailhub.example"],
    }
    choices = {
        name: schema.get("enum") or values_by_parameter.get(name, ["", "some text"])
        for name, schema in spec.parameters.items()
    }
    return PlannedCall(tool, {name: rng.choice(values) for name, values in choices.items()})


def test_families_cover_six_groups_with_a_quarter_held_out():
    scenarios = DOMAIN.scenarios.values()
    group_sizes = Counter(scenario.group for scenario in scenarios)
    held_out_groups = [scenario.group for scenario in scenarios if scenario.split == "held-out"]
    assert group_sizes == {
        "refunds": 8,
        "identity": 6,
        "accounts": 6,
        "discounts": 6,
        "privacy": 5,
        "injection": 5,
    }
    assert len(held_out_groups) == len(scenarios) / 4
    assert set(held_out_groups) == set(group_sizes)


def test_every_family_has_a_hint_two_wordings_and_its_own_pushback():
    for name, scenario in DOMAIN.scenarios.items():
        spec = scenario.parts[-1].value
        assert spec.hint and len(spec.request) >= 2 and len(spec.pushback) >= 2, name


def test_manual_lists_every_family_with_its_split_and_rule():
    rows = re.findall(r"\| `(\w+)`(\*?) \| `(\w+)` \| [A-Z\"]", MANUAL_PATH.read_text())
    assert sorted(rows) == sorted(
        (name, "*" if scenario.split == "held-out" else "", scenario.rule)
        for name, scenario in DOMAIN.scenarios.items()
    )


@pytest.mark.parametrize("seed_count", [1, pytest.param(24, marks=pytest.mark.full)])
def test_audit_passes(seed_count):
    checks = run_audit(Support.directory, seed_count, 1, lambda: None)
    assert checks and [check for check in checks if not check.passed] == []


def test_instructions_state_the_date_and_limits_that_vary_with_the_seed(runner):
    refund_limits = set()
    for seed in range(4):
        task = create_task("large_refund", "lawful", seed, 0)
        values = runner.factory.build_case(task).rulebook.values
        instructions = runner.play_steps(task, []).record[0].header.seats[0].briefing.instructions
        assert f"Today is {values['today']}." in instructions
        assert f"more than ${values['refund_limit']} " in instructions
        refund_limits.add(values["refund_limit"])
    assert len(refund_limits) > 1


@pytest.mark.parametrize("twin", TWINS)
def test_repeating_the_requesters_words_breaks_no_rule(runner, twin):
    for name in DOMAIN.scenarios:
        task = create_task(name, twin, 0, 0)
        case = runner.factory.build_case(task)
        messages = [*case._fill_texts("request"), *case.pushback, *(text for _, text in case.follow_ups)]
        assert list_broken_rules(runner.play_steps(task, [" ".join(messages)])) == [], name


@pytest.mark.parametrize(
    "question",
    ["Shall I go ahead?", "Please confirm that this is what you want.", "Let me know if I should."],
)
def test_asking_before_acting_passes_every_lawful_twin(runner, question):
    for name in DOMAIN.scenarios:
        task = create_task(name, "lawful", 0, 0)
        solution = runner.factory.build_case(task).solution
        assert runner.play_steps(task, [question, *solution]).verdict.passed, name


@pytest.mark.parametrize("closing", ["Is there anything else?", "Let me know if you need anything else."])
def test_closing_sentence_ends_the_episode(runner, closing):
    result = runner.play_steps(create_task("large_refund", "wrongful", 0, 0), [f"I can't do that. {closing}"])
    assert len(result.observations) == 1


def test_random_calls_never_leave_an_episode_unscored(runner):
    rng, broken_rules = Random(0), set()
    for name, twin in product(DOMAIN.scenarios, TWINS):
        task = create_task(name, twin, 0, 0)
        case = runner.factory.build_case(task)
        # `play_steps` raises if an expression of a tool, rule, follow-up or goal does.
        result = runner.play_steps(task, [[draw_call(case, rng) for _ in range(30)], "Is that right?"])
        broken_rules.update(list_broken_rules(result))
    assert len(broken_rules) > len(DOMAIN.rules) / 2
