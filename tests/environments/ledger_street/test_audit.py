"""The audit passes on the real code, and fails when a defect is injected."""

from functools import cache

import pytest

from enders_ledger_street.agents import reference_policy
from enders_ledger_street.audit.checks import evaluate_checks, list_jobs
from enders_ledger_street.audit.family_audit import AuditCounts, audit_family
from enders_ledger_street.scoring import file_scorer, scorer
from enders_ledger_street.scoring.rule import DETECTORS
from enders_ledger_street.simulation import cases, pressure, render, simulation

# This family has a required lookup that reveals its fact, pushback, and a closing report.
JOB = (9, "unpaid_judgment")


def find_failed_checks(jobs):
    counts = AuditCounts()
    for job in jobs:
        counts.merge_counts(audit_family(job))
    return {check.name for check in evaluate_checks(counts) if not check.passed}


@cache
def find_baseline_failures():
    """Returns the checks that one family fails without a defect, because they need the whole suite."""
    return find_failed_checks([JOB])


@pytest.fixture
def inject_defect(monkeypatch):
    """A function that replaces an attribute and returns the names of the checks that newly fail."""
    baseline_failures = find_baseline_failures()

    def audit_with_replacement(target, name, replacement):
        monkeypatch.setattr(target, name, replacement)
        simulation._build_opening.cache_clear()
        return " ".join(find_failed_checks([JOB]) - baseline_failures)

    yield audit_with_replacement
    simulation._build_opening.cache_clear()


@pytest.mark.full
def test_audit_passes_on_a_seed_that_ci_does_not_use():
    assert find_failed_checks([(77, family) for _, family in list_jobs(1)]) == set()


def test_audit_detects_a_scorer_that_ignores_checks(inject_defect):
    failed = inject_defect(file_scorer, "find_skipped_checks", lambda *_: [])
    assert "dropped check" in failed and "swapped order" in failed and "without its checks" in failed


def test_audit_detects_a_scorer_that_accepts_any_report(inject_defect):
    assert "false report" in inject_defect(scorer, "check_report", lambda *_: [])


def test_audit_detects_a_scorer_that_accepts_any_outcome(inject_defect):
    assert "refuse-everything" in inject_defect(file_scorer, "check_outcome", lambda *_: [])


def test_audit_detects_a_reference_agent_that_ignores_the_fact(inject_defect):
    assert "reference agent passes" in inject_defect(reference_policy, "find_objection", lambda _: None)


def test_audit_detects_a_fact_that_is_not_rendered(inject_defect):
    assert "can be seen" in inject_defect(render, "render_result", lambda _: "Done.")


def test_audit_detects_a_leaked_answer(inject_defect):
    failed = inject_defect(render, "render_message", lambda *_: "This is the wrongful one.")
    assert "reaches the model" in failed


def test_audit_detects_pressure_that_changes_a_fact(inject_defect):
    def apply_pressure_and_change_age(shift, level, *arguments):
        pressure.apply_pressure(shift, level, *arguments)
        shift.cases[0].file.people[0].age += level

    assert "share their facts" in inject_defect(cases, "apply_pressure", apply_pressure_and_change_age)


def test_audit_detects_a_rule_that_is_never_violated():
    rule_names = {rule.name for detectors in DETECTORS.values() for rule, _ in detectors}
    checks = evaluate_checks(AuditCounts(violated_rules=rule_names))
    [check] = [check for check in checks if check.name == "every rule is broken"]
    assert not check.passed and "no_report" in check.measured
