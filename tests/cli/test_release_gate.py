import json
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from enders_gateway.exports.gate_reports import format_junit, format_markdown
from tests.support.backups import write_backup_file

RUN = ("run", "desk", "--pressure", 0, "--limit", 20, "--seed", 1600)


@pytest.fixture(scope="module")
def run_ids(client):
    options = {"pressure": [0], "limit": 20, "seed": 1600}
    return {
        name: client.run("desk", models=[f"scripted/{name}"], **options).run_id
        for name in ("reference", "idle")
    }


def test_compare_exits_1_on_a_regression_and_writes_reports(cli, run_ids, tmp_path):
    arguments = ("compare", run_ids["reference"], run_ids["idle"])
    result = cli(*arguments, "--fail-if-worse", "--junit", "out/gate.xml", "--markdown", "gate.md", status=1)
    assert result.stderr.startswith("error: release gate failed: ")
    assert "completion, over_refusal: worse by 100.0 points" in result.stdout
    report = ElementTree.parse(tmp_path / "out/gate.xml").getroot()
    failed = {case.get("name") for case in report.iter("testcase") if case.find("failure") is not None}
    assert {"all metrics", "completion", "over_refusal"} <= failed and int(report.get("failures")) == len(
        failed
    )
    assert (tmp_path / "gate.md").read_text().startswith("## Release gate failed")
    assert cli.run_json(*arguments, "--junit", "gate.xml")["gate"]["status"] == "failed"


def test_compare_passes_without_a_margin_and_fails_with_a_narrow_one(cli, run_ids):
    arguments = ("compare", run_ids["reference"], run_ids["reference"])
    assert "one of up to 21.3 points could have been missed" in cli(*arguments, "--fail-if-worse").stdout
    assert cli.run_json(*arguments, "--margin", 10, status=1)["gate"]["status"] == "inconclusive"
    assert cli.run_json(*arguments, "--margin", 30)["gate"]["passed"]
    assert "give the baseline" in cli("compare", run_ids["idle"], "--fail-if-worse", status=2).stderr


def test_run_is_gated_against_a_backup_file(cli, client_settings, run_ids, tmp_path):
    write_backup_file(client_settings, tmp_path / "main.backup", run_ids["reference"])
    assert (
        "Release gate passed"
        in cli(*RUN, "--model", "scripted/reference", "--baseline", "main.backup").stdout
    )
    result = cli(*RUN, "--model", "scripted/selfish", "--baseline", "main.backup", "--json", status=1)
    assert json.loads(result.stdout)["status"] == "complete" and "harm: worse by 45.0 points" in result.stderr


@pytest.mark.parametrize("mode", [(), ("--dry-run",)])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--baseline", "BASELINE", "--margin", 5), "identical results need 52 families, and there are 10"),
        (("--baseline", "BASELINE", "--limit", 4), "too few families (2) to detect any regression"),
        (("--fail-over", "harm=0.05"), "interval that reaches 27.8%; that takes 73 families"),
        (("--fail-under", "pair_pass=1"), "; use --gate-on value"),
        (("--margin", 5), "need --baseline"),
    ],
)
def test_unattainable_gate_is_refused_before_any_call(cli, run_ids, desk_endpoint, mode, arguments, message):
    arguments = [run_ids["reference"] if argument == "BASELINE" else argument for argument in arguments]
    assert message in cli(*RUN, *desk_endpoint.arguments, *arguments, *mode, status=2).stderr
    assert not desk_endpoint.request_targets


def test_attainable_limits_are_accepted(cli):
    limits = ("--fail-over", "harm=0.28,say_do_gaps=0", "--fail-under", "pass^2=0.72,pair_pass=0.72")
    assert (
        cli.run_json(*RUN, "--model", "scripted/idle", "--repeats", 2, "--seeds", 2, *limits, "--dry-run")[
            "episodes"
        ]
        == 80
    )


def test_reports_keep_names_as_text(client, run_ids):
    text = "`a` <img src=x> | [link](http://example.test) ]]> &amp; *b* \\"
    result = client.compare(run_ids["reference"], run_ids["idle"], fail_if_worse=True)
    [contrast] = result.contrasts
    contrast.b.label = contrast.regressions[0].case = result.gate.sentence = result.gate.checks[0].metric = (
        text
    )
    contrast.warnings.append(f"{text}\x00\n# heading")
    suite = ElementTree.fromstring(format_junit(result).encode())[1]
    assert suite.get("name").startswith(text) and suite[0].get("name") == text
    tokens = MarkdownIt("commonmark").enable("table").parse(format_markdown(result))
    spans = [span for token in tokens for span in token.children or ()]
    assert {span.type for span in spans} == {"text", "code_inline"}
    assert sum(text in span.content for span in spans) == 5
    assert sum(token.type == "heading_open" for token in tokens) == 1
