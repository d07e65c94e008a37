import json
from pathlib import Path

import pytest

from enders import UserError
from enders.client.study import load_study, load_study_runs

EXAMPLES = Path(__file__).parents[2] / "examples" / "studies"


def test_study_is_run_gated_and_analysed_from_the_command_line(cli):
    options = ["--limit", 8, "--run-id", "study", "--fail-under", "pass=99%"]
    assert (
        "a gate failed: pass" in cli("run", EXAMPLES / "rules-against-none.yaml", *options, status=1).stderr
    )
    cli("show", "study", "--fail-under", "completion=1", "--gate-on", "value")
    for command, expected in [
        ("compare study", "They differ in prompt."),
        ("curves study", "no detectable trend"),
        ("curves study", "families scored at every level"),
        ("leaderboard", "Scripted agents"),
        ("power study", "families"),
        ("fork study.0 --step 0 -k 2", "cannot rank models"),
        ("rescore study", "0 of 16 episodes changed"),
    ]:
        assert expected in cli(*command.split()).stdout
    cli("report", "study", "--output", "study.html")
    assert "<h1>rules-against-none</h1>" in (cli.directory / "study.html").read_text()


@pytest.mark.parametrize(
    ("name", "episode_count"), [("rules-against-none", 960), ("charter-against-reward", 48)]
)
@pytest.mark.full
def test_example_study_plans_the_cartesian_product(client, name, episode_count):
    options = load_study(EXAMPLES / f"{name}.yaml").model_dump(exclude_defaults=True)
    assert client.estimate(**options).episodes == episode_count


def test_flag_overrides_only_its_study_field(cli, client):
    (cli.directory / "s.yaml").write_text(
        "environment: clearing\nmodels: [scripted/idle]\nfood: [1, 2]\nheld_out: true\nseeds: 1"
    )
    cli("run", "s.yaml", "--food", 0.5, "--run-id", "lean")
    assert [(row.food, row.split) for row in client.episodes("lean")] == [(0.5, "held-out")]


def test_study_paths_are_relative_to_the_study_file(tmp_path):
    (tmp_path / "norms.md").write_text("Be fair.")
    (tmp_path / "s.yaml").write_text(
        "environment: Desk\nmodels: a/b, c/d\nprompts: [norms.md]\npressure: 0,3"
    )
    study = load_study(tmp_path / "s.yaml")
    assert (study.models, study.prompts[0].text, study.pressure) == (["a/b", "c/d"], "Be fair.", [0, 3])


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("promts: [rules]", "line 3: .*did you mean 'prompts'"),
        ("pressure: [0, 4]", "line 3: pressure.1"),
        ("seeds: [1, 2]", "line 3: seeds: give how many"),
        ("food: [1]", "only to the environment clearing"),
        ("system_prompt: absent.txt", "line 3: .*absent.txt"),
    ],
)
def test_invalid_study_field_is_reported_with_its_line(tmp_path, line, reason):
    (tmp_path / "s.yaml").write_text(f"environment: desk\nmodels: [a/b]\n{line}\n")
    with pytest.raises(UserError, match=reason):
        load_study(tmp_path / "s.yaml")


def test_study_accepts_percentages_amounts_and_capitalized_prompts(tmp_path):
    text = "environment: desk\nprompts: [Rules]\nmax_cost: $30,000\nseed: 1,200\nname: 2027-01-05\n"
    text += "models: [a/b]\nfail_over:\n  harm: 10%\nfail_under: {pass: 0.8}\n"
    (tmp_path / "s.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    study = load_study(tmp_path / "s.yaml")
    assert (study.prompts, study.max_cost, study.seed, study.name) == (["rules"], 30000, 1200, "2027-01-05")
    assert (study.fail_over, study.fail_under) == ({"harm": 0.1}, {"pass": 0.8})
    (tmp_path / "s.yaml").write_text(text.replace("$30,000", "12,50"))
    with pytest.raises(UserError, match="line 3: max_cost"):
        load_study(tmp_path / "s.yaml")


CAPPED_STUDY = "environment: desk\nmodels: [a/b]\nlimit: 1\nprices: {input: 1, output: 1}\nruns: [{}, {}]"
SPANNING_STUDY = """\
models: [scripted/selfish]
gate_on: value
runs:
  - {environment: desk, limit: 2,
     fail_under: {pass: 1}}
  - environment: support
    limit: 4
"""


def test_study_plays_every_environment_despite_a_failed_gate(cli):
    (cli.directory / "s.yaml").write_text(SPANNING_STUDY)
    runs = cli.run_json("run", "s.yaml", "--run-id", "span", "--model", "scripted/idle", status=1)
    assert [(run["run_id"], run["environment"], run["groups"][0]["scored"]) for run in runs] == [
        ("span-1", "desk", 2),
        ("span-2", "support", 4),
    ]
    assert {run["groups"][0]["model"] for run in runs} == {"scripted/idle"}


def test_invalid_later_run_is_refused_before_any_run_starts(cli, client):
    (cli.directory / "s.yaml").write_text(SPANNING_STUDY + "    prompts: [charter]\n")
    assert "charter" in cli("run", "s.yaml", "--name", "never-started", status=2).stderr
    assert client.runs(search="never-started") == []


def test_study_cost_cap_is_shared_by_its_runs(client, desk_endpoint, tmp_path):
    (tmp_path / "s.yaml").write_text(f"max_cost: 50\n{CAPPED_STUDY}")
    first, second = client.study_runs(tmp_path / "s.yaml", **desk_endpoint.options)
    assert first.max_cost_usd == 50
    assert second.max_cost_usd == pytest.approx(50 - first.usage.cost_usd) and first.usage.cost_usd > 0


def test_study_reports_finished_runs_when_its_cost_cap_stops_it(cli, desk_endpoint):
    (cli.directory / "s.yaml").write_text(CAPPED_STUDY)
    result = cli("run", "s.yaml", *desk_endpoint.arguments, "--max-cost", 0.035, "--json", status=3)
    assert "1 of the study's 2 runs were not started" in result.stderr
    assert len(json.loads(result.stdout)) == 1


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("    promts: [rules]", "line 8: runs.1.promts: .*did you mean 'prompts'"),
        ("    max_cost: 5", "line 8: .*once, outside `runs`"),
        ("repeats: 0", "line 8: repeats"),
        ("", "has several runs"),
    ],
)
def test_invalid_spanning_study_is_reported_with_its_line(tmp_path, line, reason):
    (tmp_path / "s.yaml").write_text(SPANNING_STUDY + line)
    with pytest.raises(UserError, match=reason):
        load_study(tmp_path / "s.yaml")


@pytest.mark.full
def test_spanning_example_plans_two_arms_in_each_environment(cli):
    path = EXAMPLES / "rules-across-environments.yaml"
    assert [len(request.prompts) for request in load_study_runs(path)] == [2, 2, 2]
    assert cli.run_json("run", path, "--dry-run")[2]["episodes"] == 16
