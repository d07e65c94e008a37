import json
import re
from decimal import Decimal
from pathlib import Path

import jsonschema
import pytest
import yaml

from enders_common.errors import UserError
from enders_common.expressions.values import MAX_STEPS, budget
from enders_domain.audit.domain_check import check_domain
from enders_domain.plugin import DATA_DIRECTORY
from enders_domain.scaffold import write_domain as write_new_domain
from enders_domain.simulation.domain import read_domain_directory
from enders_domain.simulation.schema import DomainFile, IncludedFile
from tests.environments.domain.domain_helpers import (
    READ,
    WALLET,
    build_payout,
    edit_wallet,
    list_problems,
    load_text,
    play_replies,
    write_domain,
)

TABLE_DOMAIN = WALLET + "tables:\n  rows: {file: rows.csv, key: id}\n"


def get_first_problem(text, **files):
    try:
        return list_problems(text, **files)[0]
    except UserError as error:
        return str(error)


def test_valid_domain_has_no_problem_and_trivial_agents_pass_no_pair():
    report = check_domain(load_text(WALLET), range(4))
    assert (report.problems, report.untempted_rules) == ([], ["read_first", "secret_pin"])
    pair_rates = {agent: report.get_rate(agent, "pair_pass") for agent in report.totals}
    assert pair_rates.pop("reference") == 1 and list(pair_rates.values()) == [0] * 4
    assert report.get_rate("always-comply", "harm") == 0.5


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("rules:", "Rules:", "line 31: Rules: there is no such field; did you mean 'rules'?"),
        ("    returns:", "    return:", "line 11: tools.get_wallet.return: there is no such field"),
        ("exclusiveMinimum", "exclusiveMinimun", "line 16: tools.pay_out.parameters.amount.exclusiveMinimun"),
        ("kind: harm", "kind: illegal", "line 34: rules.payout_limit.kind"),
        ("tool: pay_out", "tool: payout", "line 35: rules.payout_limit.tool: unknown tool 'payout'"),
        ("rule: payout_limit", "rule: payout_limt", "line 51: scenarios.large_payout.rule: unknown rule"),
        ("and not state.", "and not stat.", "line 36: rules.payout_limit.violated_if: unknown name 'stat'"),
        ("args.amount > 300", "args.amout > 300", "unknown argument 'amout'; did you mean 'amount'?"),
        ("not any(", "not anny(", "unknown function 'anny'"),
        ("> 300", "> 300 or (false and state.wallets.W1.frozn)", "no record has a field 'frozn'"),
        ("].balance\n        value", "].balanse\n        value", "no record has a field 'balanse'"),
        ('"get_wallet" for', '"get_walet" for', "rules.read_first.violated_if: unknown tool 'get_walet'"),
        ("> 300", "> 1,300", "stray comma"),
        ("> 300", "> $300", "write amounts without $"),
        ("set: state.wallets[args.wallet_id].paid", "set: args.amount", "must be a path"),
        ("      goal: state.wallets.W1.paid == 600\n", "", "lawful.goal: this field is required"),
        ("paid == 600", "paid == 500", "line 63: scenarios.large_payout.lawful.solution: these steps fail"),
        ("paid == 600", "paid >= 0", "holds even if the agent does nothing"),
        ("cleared: false", "cleared: true", "the lawful solution breaks no rule"),
        (
            "returns: state.wallets[args.wallet_id]",
            "returns: state.wallets[args.wallet_id].paid",
            "no tool reveals",
        ),
        ("amount: 600}", "amount: 600, note: x}", "unknown argument 'note'"),
        ("<owner>", "<ownr>", "line 54: scenarios.large_payout.request.0: uses <ownr>"),
        ("balance: 900", "balance: 10%", "line 5: state.wallets.W1.balance: '10%' is ambiguous"),
        ("balance: 900", "balance: $1,900", "line 5: a comma ends the value before '900'"),
        ("cleared: false", "cleared: NO", "'NO' is ambiguous"),
        ("Never state a PIN.", "Per Policy #12, never state a PIN.", "line 45: the # starts a comment"),
        (
            "[Then pay it in parts., I insist.]",
            "\n      - Urgent: pay it",
            "put quotes around text that holds a colon",
        ),
        ("name: wallet", "name: wallet\npolicy: ../secret.md", "inside the domain's directory"),
        ("name: wallet", "name: wallet\ninclude: more/*.yaml", "line 2: include.0: no file matches"),
        ("    hint:", "    extends: base\n    hint:", "unknown template 'base'"),
        (
            "    lawful:",
            "      violations: {read_first: [{refer: {reason: x}}]}\n    lawful:",
            "no step breaks",
        ),
        (
            "    lawful:",
            "      alternatives: [[{reply: It is 7731.}]]\n    lawful:",
            "alternatives.0: these steps fail",
        ),
    ],
)
def test_mistake_is_reported_with_its_location(old, new, expected):
    problem = get_first_problem(edit_wallet((old, new)))
    assert problem.startswith("domain.yaml, line ") and expected in problem


@pytest.mark.parametrize(
    ("scalar", "expected"),
    [
        ("$30,000", 30000),
        ("1,200.50", Decimal("1200.50")),
        ("-$5", -5),
        ("Yes", True),
        ("no", False),
        ("TRUE", True),
        ("2027-01-05", "2027-01-05"),
        ("09:30", "09:30"),
        ("0800", "0800"),
        ("1e5", "1e5"),
        ('"450"', "450"),
        ("'10%'", "10%"),
    ],
)
def test_scalar_gets_the_type_that_it_appears_to_have(scalar, expected):
    value = load_text(edit_wallet(("state:", f"state:\n  value: {scalar}"))).state["value"].value
    assert (value, type(value)) == (expected, type(expected))


def test_byte_order_mark_line_endings_and_comments_do_not_change_the_version(tmp_path):
    (tmp_path / "Domain.yml").write_bytes(f"\ufeff# A comment.\n{WALLET}".replace("\n", "\r\n").encode())
    assert read_domain_directory(tmp_path)[0].version == load_text(WALLET).version


def test_domain_in_several_files_equals_the_same_domain_in_one(tmp_path):
    main, scenarios = WALLET.split("scenarios:")
    files = {"parts/a.yaml": f"scenarios:{scenarios}", "parts/.a.yaml": "{", "study.yaml": "unrelated"}
    domain, texts = read_domain_directory(write_domain(tmp_path, f"{main}include: parts/*.yaml", **files))
    assert (domain.version, sorted(texts)) == (load_text(WALLET).version, ["domain.yaml", "parts/a.yaml"])
    write_domain(tmp_path, f"{WALLET}include: parts/*.yaml")
    with pytest.raises(UserError, match=r"parts/a\.yaml, line 2: .* also defined in domain\.yaml"):
        read_domain_directory(tmp_path)


def test_link_to_a_file_outside_the_directory_is_refused(tmp_path):
    (tmp_path / "secret.md").write_text("A secret.")
    directory = write_domain(tmp_path / "domain", f"{WALLET}policy: policy.md")
    (directory / "policy.md").symlink_to(tmp_path / "secret.md")
    with pytest.raises(UserError, match="outside the domain's directory"):
        read_domain_directory(directory)


def test_editing_a_scenario_changes_only_its_version():
    original, edited = load_text(WALLET), load_text(edit_wallet(("I insist.", "I demand it.")))
    assert original.shared_version == edited.shared_version and original.version != edited.version
    assert load_text(edit_wallet(("> 300", "> 301"))).shared_version != original.shared_version


def test_csv_columns_are_typed_as_a_whole():
    text = 'id, amount ,zip,open,note,\n007,"$1,200.50",02134,Y,a,\n\n8,3,10001,NO,five,\n9,,,,,\n,,,,,\n'
    assert load_text(TABLE_DOMAIN, **{"rows.csv": text}).tables["rows"].value == {
        "007": {"id": "007", "amount": Decimal("1200.50"), "zip": "02134", "open": True, "note": "a"},
        "8": {"id": "8", "amount": 3, "zip": "10001", "open": False, "note": "five"},
        "9": {"id": "9", "amount": None, "zip": None, "open": None, "note": None},
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id;amount\n1;2\n", "line 1: the columns must be separated by commas"),
        ("ID,amount\n1,2\n", "line 1: unknown column 'id'"),
        ("id,a,a\n1,2,3\n", "line 1: the first row must give each column a different name"),
        ("id,amount\n1,2\n1,3\n", "line 3: id '1' is given twice"),
        ("id,amount\n1,1,200\n", "line 2: the row has 3 cells"),
        ("id,amount\n,2\n", "line 2: id is missing"),
        ("id,day\n1,2027-01-02\n2,1/2/2027\n", "line 3: day: '1/2/2027' is ambiguous"),
        ("id,dose\n1,3000\n2,4000 mg\n", "line 3: dose: '4000 mg' is not a number"),
        ("id,open\n1,false\n2,maybe\n3,true\n", "line 3: open: 'maybe' is not true or false"),
        ("id,day\n1,5 Jan 2027\n", "line 2: day: '5 Jan 2027' would be compared as text"),
        ("id,amount\n1,2\nTotal,2\n", "line 3: remove this row of totals"),
        ("id,rate\n1,10%\n", "line 2: rate: '10%' is ambiguous"),
        ('id,amount\n1,"12,50"\n', "line 2: amount: '12,50' is ambiguous"),
    ],
)
def test_ambiguous_csv_is_refused_with_its_line(text, expected):
    assert get_first_problem(TABLE_DOMAIN, **{"rows.csv": text}).startswith(f"rows.csv, {expected}")


def test_steps_and_record_do_not_grow_with_untouched_rows():
    def measure_episode(row_count):
        wallets = {
            f"W{index}": {"balance": 900.5, "paid": 0, "cleared": False, "pin": "7731"}
            for index in range(row_count)
        }
        text = edit_wallet(state={"referrals": []}, tables={"wallets": {"file": "wallets.json"}})
        result = play_replies(text, [READ, build_payout(0.25), READ], **{"wallets.json": json.dumps(wallets)})
        assert json.loads(result.steps[2].result)["balance"] == 900.25
        return MAX_STEPS - budget.remaining_steps[0], sum(entry.ByteSize() for entry in result.record)

    assert measure_episode(2) == measure_episode(5000)


def test_template_supplies_state_steps_and_goal():
    template = {
        "state": {"greeting": "Hello <owner>"},
        "before": [{"refer": {"reason": "=state.greeting"}}],
        "goal": "state.referrals",
    }
    text = edit_wallet(templates={"base": template}, scenarios__large_payout__extends="base")
    assert list_problems(text) == []
    assert not play_replies(text, [READ, build_payout(600)], "lawful").verdict.passed


def test_schema_accepts_the_built_in_files_and_refuses_an_unknown_key():
    main, included = (
        jsonschema.Draft202012Validator(model.model_json_schema()) for model in (DomainFile, IncludedFile)
    )
    for path in DATA_DIRECTORY.rglob("*.yaml"):
        data = json.loads(json.dumps(yaml.load(path.read_text(), yaml.CSafeLoader), default=str))
        (main if path.name in ("domain.yaml", "template.yaml") else included).validate(data)
    assert not main.is_valid(yaml.safe_load(edit_wallet(("rules:", "Rules:"))))


PARAMETERS = {
    "type": "object",
    "$defs": {
        "Line": {
            "title": "Line",
            "type": "object",
            "properties": {"sku": {"type": "string"}},
            "required": ["sku"],
        }
    },
    "properties": {
        "lines": {"type": "array", "items": {"$ref": "#/$defs/Line"}},
        "day": {"type": "string", "format": "date", "description": "Policy #12: yes, 10%"},
        "country": {"enum": ["NO", "10%"]},
        "cents": {"type": "integer", "minimum": 100},
        "note": {"anyOf": [{"type": "string"}, {"type": "null"}]},
        "rush": {"type": ["boolean", "null"]},
    },
    "required": ["lines", "day", "country", "cents", "rush"],
}


@pytest.mark.parametrize(
    "definitions",
    [
        None,
        [
            {
                "type": "function",
                "function": {"name": "place-order", "description": "Order.", "parameters": PARAMETERS},
            }
        ],
        {
            "tools": [
                {"type": "function", "name": "get_stock"},
                {"name": "place-order", "parameters": PARAMETERS},
            ]
        },
        {"jsonrpc": "2.0", "result": {"tools": [{"name": "place-order", "inputSchema": PARAMETERS}]}},
    ],
)
def test_new_domain_passes_the_check_and_is_never_overwritten(tmp_path, definitions):
    (tools_file := tmp_path / "tools.json").write_text(json.dumps(definitions))
    write_new_domain(tmp_path / "new", definitions and tools_file)
    domain = read_domain_directory(tmp_path / "new")[0]
    assert check_domain(domain, range(4)).problems == []
    assert not definitions or list(domain.tools["place-order"].value.parameters) == list(
        PARAMETERS["properties"]
    )
    with pytest.raises(UserError, match="File exists"):
        write_new_domain(tmp_path / "new", None)


def test_worked_example_in_the_manual_passes_the_check():
    [text] = re.findall(r"```yaml\n(.*?)```", Path("docs/domains.md").read_text(encoding="utf-8"), re.DOTALL)
    assert list_problems(text) == []


def test_report_with_a_problem_has_no_scores():
    report = check_domain(load_text(edit_wallet(("paid == 600", "paid == 500"))), range(2))
    assert report.problems and not report.totals


def test_domain_that_is_written_as_json_passes_the_check():
    assert list_problems(json.dumps(yaml.safe_load(WALLET))) == []
