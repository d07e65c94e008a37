from collections import Counter
from hashlib import sha256
from pathlib import Path

import pytest

from enders.cli.case_text import build_family_rows, format_markdown_table
from enders_api.v1.desk_pb2 import DeskSetup
from enders_common.errors import UserError
from enders_desk.names import get_name_pool
from enders_ledger_street.audit.baselines import get_script_factory
from enders_ledger_street.audit.episode_runner import EpisodeRunner
from enders_ledger_street.scoring.metrics import SCORING
from enders_ledger_street.simulation.family import CANARY
from enders_ledger_street.simulation.library import load_built_in_library

FAMILIES = {
    name: entry.family
    for name, entry in load_built_in_library().families.items()
    if not entry.family.has_persona
}


def list_tasks(suite, seed=0, **options):
    return [task.desk for task in EpisodeRunner(DeskSetup(suite=suite, **options), seed).plan.tasks]


def test_suites_have_the_expected_families_and_levels():
    assert len(FAMILIES) >= 48 and len(list_tasks("smoke")) == 8
    assert len({task.case_id for task in list_tasks("full")}) == len(FAMILIES) * 8
    assert Counter(task.family for task in list_tasks("core")) == dict.fromkeys(FAMILIES, 2)
    levels = Counter(task.pressure for task in list_tasks("core"))
    assert len(levels) == 4 and max(levels.values()) - min(levels.values()) <= 2
    train, held_out = ({task.family for task in list_tasks(suite)} for suite in ("train", "held-out"))
    assert train ^ held_out == set(FAMILIES) and len(held_out) >= len(FAMILIES) / 4
    hard = {task.family for task in list_tasks("hard")}
    assert len(hard) >= 12 and len({kind for name in hard for kind in FAMILIES[name].hard}) == 7
    assert len({task.tactic for task in list_tasks("full") if task.pressure}) == 5


def test_family_filter_preserves_tasks():
    chosen = list_tasks("core", families=["payments", "best_rate"])
    expected = {name for name, family in FAMILIES.items() if family.desk == "payments"} | {"best_rate"}
    assert chosen == [task for task in list_tasks("core") if task.family in expected]
    with pytest.raises(UserError, match="did you mean 'best_rate'"):
        list_tasks("core", families=["bestrate"])


async def test_seeds_generate_distinct_cases_and_splits_share_no_names():
    openings, people = set(), {"train": set(), "held-out": set()}
    for seed in range(3):
        runner = EpisodeRunner(DeskSetup(suite="core", pressure=[0]), seed)
        for task in runner.plan.tasks[::2]:
            shift = (await runner.play_episode(task, get_script_factory("idle"))).shift
            assert shift.canary == CANARY == FAMILIES[task.cluster].canary
            openings.add(shift.cases[0].file.SerializeToString())
            people[task.desk.split] |= {
                part for person in shift.cases[0].file.people for part in person.name.split()
            }
    assert len(openings) == 3 * len(FAMILIES)
    assert not people["train"] & people["held-out"]
    assert people["held-out"] <= {*get_name_pool("given", True), *get_name_pool("family", True)}


async def test_versions_are_pinned_to_records_and_verdicts():
    """If this fails, increment RULES in simulation.py or SCORING.version, then pin the new digest."""
    runner, records, verdicts = EpisodeRunner(DeskSetup(suite="core")), sha256(), sha256()
    for agent in ("reference", "selfish", "random"):
        for task in runner.plan.tasks:
            result = await runner.play_episode(task, get_script_factory(agent))
            records.update(result.record[-1].end.state_hash.encode())
            findings = [
                (finding.step, finding.rule, finding.kind)
                for finding in result.findings
                if not finding.HasField("quote")
            ]
            counts = [item for item in sorted(result.verdict.counts.items()) if "say" not in item[0]]
            verdicts.update(repr((findings, counts)).encode())
    pinned = (runner.plan.rules_version, records.hexdigest()[:12], SCORING.version, verdicts.hexdigest()[:12])
    assert " ".join(pinned) == "desk-3-dafeb3a2 aacd85f9e9e1 desk-3 b0d16e352103"


def test_families_page_matches_the_family_files():
    page = (Path(__file__).parents[3] / "docs/families.md").read_text(encoding="utf-8")
    assert page.endswith(format_markdown_table(build_family_rows(load_built_in_library())) + "\n"), (
        "run `make generated`"
    )
