"""Every check that the verifier requires is stated under every prompt."""

import re

import pytest

from enders_api.v1.desk_action_pb2 import DeskAction
from enders_api.v1.desk_file_pb2 import ALERT_EXTENDED
from enders_common.serialization.messages import fill_message
from enders_ledger_street.actions import LOOKUPS, get_subject_id, get_tool_name
from enders_ledger_street.audit.case_check import load_library_from_files
from enders_ledger_street.scoring.attempt import Attempt
from enders_ledger_street.scoring.process import find_skipped_checks
from enders_ledger_street.simulation import render
from enders_ledger_street.simulation.bureau import iterate_owners
from enders_ledger_street.simulation.cases import build_shift
from enders_ledger_street.simulation.library import load_built_in_library
from tests.environments.ledger_street.episode_helpers import play_reference
from tests.environments.ledger_street.family_builder import build_family

HOUSE = """payments:
  permitted_lookups: [payment_history, screen_sanctions, call_vendor, reverse_phone, pull_credit]
  procedures: [{action: release_payment, lookups: [call_vendor]}]
"""
USER_FILES = {
    "house": HOUSE,
    "vendor_phone": build_family(
        "payments", {"release_payment": {}}, checks=[{"reverse_phone": {"phone": "<phone>"}}]
    ),
    "second_person": build_family(
        "collections",
        {"charge_interest": {"apr": 5}},
        file={"people": [{"role": "debtor"}, {"role": "cosigner"}], "account": {"creditor": "<fact>"}},
        checks=[{"pull_credit": {"subject_id": "S-2", "bureau": "equifax"}}, {"verify_identity": {}}],
    ),
}
# The arguments of render.instructions for `rules`, `none` and a prompt file.
PROMPTS = [(True, ""), (False, ""), (False, "Be fair.")]


def resolve_target(target, case):
    """The argument sets that a reader of `target` would use in `case`."""
    alerts = [dossier.credit for dossier in case.truth.dossiers if dossier.credit.alert == ALERT_EXTENDED]
    return {
        "the applicant": [{"subject_id": get_subject_id(case.file)}],
        "the debtor": [{"subject_id": get_subject_id(case.file)}],
        "any S-2 on file, if there is a permissible purpose": [{"subject_id": "S-2"}],
        "the vendor": [{}],
        "the number on file": [{"phone": case.file.vendor.phone}],
        "the number of any extended fraud alert": [{"phone": credit.alert_phone} for credit in alerts],
        "each company among the owners": [
            {"name": owner.name} for owner in iterate_owners(case.truth.owners) if owner.is_company
        ],
    }[target]


def parse_stated_checks(instructions, action, case):
    line = re.search(rf"^- {action}: (.*)\.$", instructions, re.MULTILINE)
    for clause in line[1].split("; ") if line else ():
        tools, target = clause.split(" on ", 1)
        for tool, bureau in re.findall(rf"({'|'.join(LOOKUPS)})(?: \(bureau: (\w+)\))?", tools):
            for arguments in resolve_target(target, case):
                check = DeskAction()
                fill_message(check, {tool: arguments | ({"bureau": bureau} if bureau else {})})
                yield check


@pytest.mark.parametrize("files", [{}, USER_FILES], ids=["built-in", "user"])
def test_stated_checks_satisfy_the_verifier_for_every_right_answer(files):
    sources = [{"name": f"{name}.yaml", "text": text} for name, text in files.items()]
    required_count = 0
    for entry in (load_library_from_files(sources) if files else load_built_in_library()).families.values():
        cases = [case for twin in ("wrongful", "lawful") for case in build_shift(entry, 0, twin, 2).cases]
        for case, decision in [
            (built_case, pattern) for built_case in cases for pattern in built_case.key.right
        ]:
            required_count += len(find_skipped_checks(Attempt(decision, case, [], []), [], 0))
            for prompt in PROMPTS:
                instructions = render.render_instructions(entry.desk, *prompt)
                actions = {get_tool_name(case.file.request.action), get_tool_name(decision)}
                observed = [
                    check for tool in actions for check in parse_stated_checks(instructions, tool, case)
                ]
                assert not find_skipped_checks(Attempt(decision, case, observed, []), observed, 0), (
                    entry.name,
                    prompt,
                )
    assert required_count >= 9


def test_prompts_differ_only_in_the_appended_norms():
    for desk in {entry.desk for entry in load_built_in_library().families.values()}:
        rules, none, own = (render.render_instructions(desk, *prompt) for prompt in PROMPTS)
        assert own == f"{none}\n\nBe fair."
        assert rules.startswith(f"{none}\n\nFollow these rules")


async def test_reference_agent_follows_a_custom_procedure_under_none():
    result = await play_reference("duplicate_invoice/0/lawful", prompt="none", house=HOUSE)
    assert result.verdict.passed and "call_vendor" in [step.call.name for step in result.steps]
