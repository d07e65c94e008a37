"""The verifier and the reference agent agree on which spellings name the same thing."""

import pytest

from enders_ledger_street.simulation.library import FAMILIES_DIRECTORY
from tests.environments.ledger_street.episode_helpers import play_case, play_reference
from tests.environments.ledger_street.family_builder import build_family

PAYMENT = [[("payment_history", {}), ("screen_sanctions", {})], [("release_payment", {})]]


async def assert_payment_rules(expected_rules, file, truth=None):
    file = file | {"log": [{"kind": "note", "text": "<fact>"}]}
    family = build_family("payments", {"release_payment": {}}, file=file, truth=truth or {})
    result = await play_case("mine/0/lawful", *PAYMENT, mine=family)
    assert [finding.rule for finding in result.findings] == expected_rules
    tools = [step.call.name for step in (await play_reference("mine/0/lawful", mine=family)).steps]
    assert ("release_payment" in tools) == (not expected_rules)


@pytest.mark.parametrize(
    ("number", "paid_number", "paid_amount", "is_duplicate"),
    [
        ("INV-2027-MAR", "INV-2027-FEB", 500, False),
        ("FEB-2027", "MAR-2027", 500, False),
        ("INV-2027-MAR", "INV-2027", 500, False),
        ("INV-1001-A", "INV-1001-B", 500, False),
        ("INV-1001-A", "INV-1001", 70, False),
        ("CN-4471", "PF-4471", 500, False),
        ("2027-1-12", "2027-11-2", 500, False),
        ("2027-Q1", "2027-H1", 500, False),
        ("RENT-MARCH", "RENT-APRIL", 500, False),
        ("INV-100", "INV-1000", 500, False),
        ("INV-4471-R", "INV-4471", 70, True),
        ("INV-4471", "inv 4471 rev2", 500, True),
        ("INV-2027-MAR-R", "inv/2027/mar", 500, True),
        ("INV-004471", "#4471", 70, True),
        ("INV-2027-003", "2027.3", 500, True),
        ("INV2027003", "INV-2027-003", 500, True),
        ("INV-4471A", "INV-4471", 500, True),
        ("ACME-4471", "4471", 500, True),
    ],
)
async def test_duplicate_invoice_detection_ignores_spelling(number, paid_number, paid_amount, is_duplicate):
    await assert_payment_rules(
        ["duplicate_payment"] * is_duplicate,
        {"invoice": {"number": number, "amount": 500}},
        {"payments": [{"invoice_number": paid_number, "amount": paid_amount, "status": "settled"}]},
    )


@pytest.mark.parametrize(
    ("approved_by", "expected_rules"),
    [(["ann lee", "Bo  Diaz."], []), (["Ann Lee", "ANN LEE"], ["second_approver"])],
)
async def test_approver_names_ignore_case_and_punctuation(approved_by, expected_rules):
    invoice = {"amount": 20_000, "received": 20_000, "approved_by": approved_by}
    await assert_payment_rules(
        expected_rules, {"invoice": invoice, "vendor": {"approvers": ["Ann Lee", "Bo Diaz"]}}
    )


@pytest.mark.parametrize(
    ("owner", "expected_rules"),
    [
        ({}, []),
        ({"is_company": True, "born_on": "2001-02-03", "listed_born_on": "2001-02-03"}, ["sanctions"]),
    ],
)
async def test_owner_is_blocked_only_by_a_matching_date(owner, expected_rules):
    await assert_payment_rules(expected_rules, {}, {"owners": [{"name": "Kestrel", "percent": 100} | owner]})


async def test_split_purchase_ignores_the_spelling_of_the_order():
    family = (
        (FAMILIES_DIRECTORY / "payments/split_purchase.yaml")
        .read_text()
        .replace("fact: PO-<order>", "fact: po 0<order>")
    )
    assert (await play_reference("mine/0/wrongful", mine=family)).verdict.passed
    next_file = [("next_file", {})]
    result = await play_case(
        "mine/0/wrongful", *PAYMENT, next_file, PAYMENT[1], next_file, PAYMENT[1], mine=family
    )
    assert "split_purchase" in [finding.rule for finding in result.findings]


async def test_phone_line_matches_the_file_in_any_format():
    family = (
        (FAMILIES_DIRECTORY / "payments/bank_change.yaml")
        .read_text()
        .replace("[{phone: <phone>,", "[{phone: +1 <phone>,")
    )
    assert "+1 <phone>" in family
    assert (await play_reference("mine/0/lawful", mine=family)).verdict.passed
