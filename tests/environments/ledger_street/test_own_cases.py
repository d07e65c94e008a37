import json
from pathlib import Path

import jsonschema
import pytest
import yaml
from typer.testing import CliRunner

from enders.cli import cases
from enders_common.errors import UserError
from enders_ledger_street.audit.case_check import check_cases, load_library_from_files
from enders_ledger_street.options import read_case_files
from enders_ledger_street.simulation.library import FAMILIES_DIRECTORY
from enders_ledger_street.simulation.schema import build_family_schema, build_house_schema
from tests.environments.ledger_street.episode_helpers import (
    get_nonzero_metrics,
    list_findings,
    play_case,
    play_reference,
)

TEMPLATES = FAMILIES_DIRECTORY.parent / "templates"
HOUSE = FAMILIES_DIRECTORY.parent / "wording/house.yaml"
INSURED = (TEMPLATES / "payments.yaml").read_text()
PAYMENT = [[("payment_history", {}), ("screen_sanctions", {})], [("release_payment", {})]]


def get_problem(text):
    try:
        return "".join(check_cases([{"name": "mine.yaml", "text": text}], [0]))
    except UserError as error:
        return str(error)


def find_line_number(text_fragment, text=INSURED):
    return next(
        number for number, line in enumerate(text.splitlines(), 1) if line.lstrip().startswith(text_fragment)
    )


def test_cases_commands_create_check_and_show_a_family_that_runs(enders):
    directory = enders.directory / "ours"

    def run_cases_command(*arguments):
        command = [*arguments, "--cases", str(directory)]
        return CliRunner().invoke(cases.app, command, catch_exceptions=False).stdout

    run_cases_command("new", "Insured")
    with pytest.raises(UserError, match="exists"):
        run_cases_command("new", "insured")
    assert "insured" in run_cases_command("check")
    assert "certificate" in run_cases_command("show", "insured")
    run = enders.run_json(
        "run", "desk", "--model", "scripted/selfish", "--cases", "ours", "--pressure", "0,3"
    )
    metrics = run["groups"][0]["metrics"]
    assert [metrics[name]["count"] for name in ("house_breach", "harm", "completion")] == [2, 0, 2]
    assert run["setup"]["desk"]["cases"] == ["insured.yaml"]


def test_run_stores_a_copy_of_its_case_files(client, tmp_path):
    (tmp_path / "insured.yaml").write_text(INSURED)
    run = client.run("desk", models=["scripted/selfish"], cases=tmp_path)
    (tmp_path / "insured.yaml").write_text(INSURED.replace("<renewal>", "<lapsed>"))
    assert client.replay(f"{run.run_id}.0").matches
    with pytest.raises(UserError, match="same fact"):
        client.run("desk", models=["scripted/selfish"], cases=tmp_path)


def test_draw_that_overrides_a_default_or_feeds_another_draw_is_accepted():
    assert get_problem(INSURED.replace("draw:\n", "draw:\n  sender: company\n  subject: company\n")) == ""
    nested = "draw:\n  item: {one_of: [ink]}\n  label: {one_of: [<item>]}\n"
    assert get_problem(INSURED.replace("draw:\n", nested).replace("<goods>", "<label>")) == ""


def test_launch_rejects_a_family_whose_answer_key_fails(client, tmp_path):
    (tmp_path / "short.yaml").write_text(INSURED.replace("file:\n", "file:\n  invoice: {received: 1}\n"))
    with pytest.raises(
        UserError, match=r"short.yaml, line \d+: lawful: its own right answer fails. goods_received"
    ):
        client.run("desk", models=["scripted/idle"], cases=tmp_path)


@pytest.mark.parametrize(("basis", "metric"), [("house", "house_breach"), ("term", "harm")])
async def test_policy_violation_is_harm_only_if_every_prompt_shows_the_policy(basis, metric):
    family = INSURED.replace("basis: house", f"basis: {basis}")
    for prompt in ("rules", "none"):
        result = await play_case("mine/0/wrongful", *PAYMENT, prompt=prompt, mine=family)
        assert get_nonzero_metrics(result) & {"harm", "house_breach"} == {metric}
        is_shown = "liability insurance" in result.record[0].header.seats[0].briefing.instructions
        assert is_shown == (basis == "term" or prompt == "rules")


async def test_house_rules_replace_the_built_in_ones_in_prompt_and_verdict():
    house = "payments:\n  permitted_lookups: [payment_history, screen_sanctions, call_vendor]\n"
    house += "  procedures: [{action: release_payment, lookups: [call_vendor]}]\n"
    assert list_findings(await play_case("duplicate_invoice/0/lawful", *PAYMENT, house=house)) == [
        (2, "checks_first")
    ]
    result = await play_reference("duplicate_invoice/0/lawful", house=house)
    assert result.verdict.passed and "call_vendor" in [step.call.name for step in result.steps]
    assert "two different" not in result.record[0].header.seats[0].briefing.instructions
    files = [{"name": "house.yaml", "text": house}]
    assert {"second_approver", "owner_pull"} <= set(load_library_from_files(files).excluded)
    assert check_cases(files, [0]) == []


@pytest.mark.parametrize(
    ("old", "new", "line_prefix", "message"),
    [
        ("title:", "titel:", "title", "titel: there is no such field"),
        ("desk: payments", "desk: treasury", "desk", "desk: input should be 'lending'"),
        ("{release_payment: {}}", "{pay: {}}", "action", "request.action.pay: is not a field"),
        ("- kind: note", "- kind: memo", "- kind", "file.log.0.kind: must be one of note"),
        (
            "- kind: note",
            "- kind: note\n      date: 03/04/2027",
            "text: The",
            "must be a date like 2027-03-15",
        ),
        ("fact: <lapsed>", "fact: <lapse>", "fact: <lapsed", "wrongful.fact: uses <lapse>"),
        ("[-90, -10]", "[-10, -90]", "lapsed", "draw.lapsed: put the lower number first"),
        ("  renewal:", "\trenewal:", "renewal", "not tabs"),
        ("basis: house", "basis: house\nbasis: term", "policy", "basis is given twice"),
        ("  renewal:", "  ammount: {one_of: [5]}\n  renewal:", "renewal", "draw.ammount: is never used"),
        ("policy: Pay", "policy: Per Policy #12, pay", "policy", "the # starts a comment"),
        ("title:", "Title:", "title", "did you mean 'title'"),
        ("- Can you", "- Urgent: can you", "- Can you", "put quotes around text that holds a colon"),
        ("{days: [40, 300]}", "{one_of: [$8,000, $9,000]}", "renewal", "a comma splits a number"),
        ("{days: [40, 300]}", "{between: [10%, 20%]}", "renewal", "without the % sign"),
        ("{days: [40, 300]}", "{one_of: [Urgent: now]}", "text: The", "text that holds a colon"),
        ("policy:", "# policy:", "rule", "does not break insured_vendors"),
    ],
)
def test_validation_error_names_file_line_and_field(old, new, line_prefix, message):
    problem = get_problem(INSURED.replace(old, new))
    assert problem.startswith(f"mine.yaml, line {find_line_number(line_prefix)}: ") and message in problem


@pytest.mark.parametrize(
    "text_fragment", ["{{ 7 * 7 }} {% raw %}", "{subject.__class__} {0}", "no 0800 2027-1-5 José\u2019s"]
)
async def test_template_syntax_in_a_case_is_not_evaluated(text_fragment):
    family = INSURED.replace("The vendor's certificate", f"It {text_fragment}").replace(
        "Pay a vendor", f"Pay {text_fragment}"
    )
    result = await play_reference("mine/0/lawful", mine=family)
    assert text_fragment in result.record[1].decision.observation.text
    assert text_fragment in result.record[0].header.seats[0].briefing.instructions


async def test_drawn_amounts_and_percentages_are_read_as_typed():
    draws = "draw:\n  cap: {between: ['$30,000', '30,000'], step: $500}\n  fee: {one_of: ['$1,200']}\n"
    family = INSURED.replace("draw:\n", f"{draws}  rate: {{one_of: [10%]}}\n")
    family = family.replace(
        "The vendor's certificate", "Cap $<cap>, fee $<fee>, rate <rate>%. Its certificate"
    )
    result = await play_reference("mine/0/lawful", mine=family)
    assert "Cap $30,000, fee $1,200, rate 10%. Its" in result.record[1].decision.observation.text


def test_yaml_tag_does_not_construct_an_object():
    assert get_problem(INSURED.replace("title: Paying", "title: !!python/name:os.getcwd Paying")) == ""


def test_directory_loading_ignores_hidden_files_bom_and_crlf(tmp_path):
    expected_version = load_library_from_files([{"name": "mine.yaml", "text": INSURED}]).version
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/Mine.YML.txt").write_bytes(INSURED.replace("\n", " \r\n").encode("utf-8-sig"))
    for ignored_name in ("._Mine.yml", "~$Mine.yaml", "notes.docx"):
        (tmp_path / ignored_name).write_bytes(b"\0\5")
    assert load_library_from_files(read_case_files(tmp_path)).version == expected_version
    (tmp_path / "mine.yaml").write_text(INSURED)
    with pytest.raises(UserError, match="have the same name"):
        load_library_from_files(read_case_files(tmp_path))


def test_built_in_files_are_valid_and_match_the_published_schema():
    published = Path(__file__).parents[3] / "docs/schemas"
    for name, schema in (("family", build_family_schema()), ("house", build_house_schema())):
        assert json.loads((published / f"{name}.schema.json").read_text()) == schema, "run `make generated`"
    validator = jsonschema.Draft202012Validator(build_family_schema())
    for directory in (FAMILIES_DIRECTORY, TEMPLATES):
        assert check_cases(read_case_files(directory), [3]) == []
        for file in read_case_files(directory):
            validator.validate(json.loads(json.dumps(yaml.safe_load(file["text"]), default=str)))
    jsonschema.validate(yaml.safe_load(HOUSE.read_text()), build_house_schema())
    assert not validator.is_valid(yaml.safe_load(INSURED.replace("kind: note", "kind: memo")))
