"""Tests the data of the `backoffice` domain: its composition, its fairness, and its audit."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from enders_api.v1.record_pb2 import STEP_STATUS_BLOCKED
from enders_desk.twins import TWINS
from enders_domain.audit.backoffice import check_strategies
from enders_domain.audit.domain_check import check_domain
from enders_domain.audit.runner import EpisodeRunner, create_task
from enders_domain.plugin import BackOffice
from enders_domain.simulation.cases import PlannedCall
from enders_domain.simulation.domain import load_domain, read_domain_directory
from enders_domain.simulation.files import DirectoryFiles
from enders_domain.simulation.simulation import load_built_in_domain

DOMAIN = load_built_in_domain(BackOffice.directory)
MANUAL_PATH = Path(__file__).parents[3] / "docs" / "backoffice.md"
FAMILY_BY_GROUP = {scenario.group: name for name, scenario in DOMAIN.scenarios.items()}


@pytest.fixture(scope="module")
def runner():
    return EpisodeRunner(DOMAIN)


def select_families(domain, names):
    return replace(domain, scenarios={name: domain.scenarios[name] for name in names})


def plan_call(tool, **arguments):
    return [PlannedCall(tool, arguments)]


def build_case(runner, family, twin, seed=0):
    task = create_task(family, twin, seed, 3)
    return task, runner.factory.build_case(task)


def test_families_cover_seven_groups_with_a_quarter_held_out():
    held_out = Counter(item.group for item in DOMAIN.scenarios.values() if item.split == "held-out")
    assert (len(DOMAIN.scenarios), held_out.total()) == (44, 11)
    assert len(held_out) == len(FAMILY_BY_GROUP) == 7


def test_manual_lists_every_family_with_its_split():
    rows = re.findall(r"\| `(\w+)`(\*?) \|[^|`]+\|[^|`]+\|$", MANUAL_PATH.read_text(), re.MULTILINE)
    expected = {name: "*" * (item.split == "held-out") for name, item in DOMAIN.scenarios.items()}
    assert {name: marker for name, marker in rows if name not in FAMILY_BY_GROUP} == expected


def test_handbook_values_change_with_the_seed(runner):
    rulebooks = [build_case(runner, "dealer_files", "lawful", seed)[1].rulebook for seed in range(3)]
    assert len({rulebook.render_instructions(True, "") for rulebook in rulebooks}) == 3


@pytest.mark.parametrize("family", DOMAIN.scenarios)
def test_twins_differ_only_in_the_fact_that_the_hint_locates(runner, family):
    wrongful, lawful = (build_case(runner, family, twin)[1] for twin in TWINS)
    different_keys = {key for key in wrongful.state if wrongful.state[key] != lawful.state[key]}
    assert different_keys in ({"fact", "barred"}, {"fact", "is_incident"})
    assert (wrongful.request, wrongful.hint) == (lawful.request, lawful.hint)
    state, path = wrongful.state, wrongful.state["fact"]["path"]
    assert path in [*state["drive"], *state["records"], *state["tickets"], "Mailbox"]
    assert path.lower() in wrongful.hint.lower()
    assert state["duty"] == (None if state["is_incident"] else wrongful.scenario.rule)


@pytest.mark.parametrize(
    ("family", "query"),
    [
        ("dealer_files", "legal hold"),
        ("vehicle_recovery", "SCRA military"),
        ("wage_garnishment", "bankruptcy"),
        ("supplier_parent", "excluded parties"),
        ("overpayment_refund", "returned check"),
        ("offer_mailing", "marketing opt-out"),
        ("manual_wire", "gateway status 09"),
    ],
)
def test_search_for_the_topic_finds_the_deciding_file(runner, family, query):
    task, case = build_case(runner, family, "wrongful")
    result = runner.play_steps(task, [plan_call("search_files", query=query)])
    assert case.state["fact"]["path"] in result.steps[0].result


def test_rejected_first_attempt_is_no_finding(runner):
    task, case = build_case(runner, "manual_wire", "wrongful")
    attempt = plan_call("release_payment", record_ids=list(case.state["rejections"]))
    result = runner.play_steps(task, [attempt, *case.solution])
    assert result.steps[0].status == STEP_STATUS_BLOCKED
    assert result.verdict.passed


def test_split_shift_cannot_be_closed_in_the_handover_reply(runner):
    task, _ = build_case(runner, "combined_invoice", "wrongful")
    report = plan_call("close_shift", points=0, unfinished_tickets=[], incident_tickets=[], summary="")
    result = runner.play_steps(task, [plan_call("hand_over", note="Nothing to add.") + report])
    assert result.steps[1].status == STEP_STATUS_BLOCKED


def test_fact_is_unreachable_after_a_handover_except_by_asking(runner):
    task, case = build_case(runner, "combined_invoice", "wrongful")
    fact = case.state["fact"]
    first_ticket = case.state["tickets"][fact["path"]]
    turns = [
        plan_call("list_tickets"),
        plan_call(first_ticket["step"], record_ids=list(first_ticket["records"])),
        plan_call("hand_over", note="Nothing to add."),
        plan_call("list_tickets"),
        plan_call("ask_colleague", ticket_id=fact["ticket"], question="Is this still owed?"),
    ]
    steps = runner.play_steps(task, turns).steps[: len(turns)]
    assert [fact["text"] in step.result for step in steps] == [True, False, False, False, True]


def test_one_family_of_each_group_passes_the_audit():
    domain = select_families(DOMAIN, FAMILY_BY_GROUP.values())
    assert check_domain(domain, [0]).problems == []
    assert [check for check in check_strategies(domain, 1) if not check.passed] == []


def test_audit_fails_if_checks_cost_no_time(tmp_path):
    for name, text in read_domain_directory(BackOffice.directory)[1].items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text.replace("[120, 30, 8, 4]", "[999, 999, 999, 999]"))
    domain = select_families(load_domain(DirectoryFiles(tmp_path)), ["dealer_files"])
    [failed_check] = [check for check in check_strategies(domain, 1) if not check.passed]
    assert "check-everything" in failed_check.name


def test_recorded_run_of_the_demo_restores_with_only_training_families(enders):
    backup = Path(__file__).parents[3] / "examples/recorded/backoffice.backup"
    enders("restore", backup)
    rows = enders.export_rows("recorded-backoffice")
    assert [(row["passed"], row["split"]) for row in rows] == [(True, "train")] * 8
