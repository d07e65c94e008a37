import pytest

from enders import UserError
from enders_api.v1.environment_pb2 import PlanResponse, Task
from enders_api.v1.model_pb2 import Model
from enders_api.v1.store_pb2 import Run
from enders_gateway.analysis.arms import list_arms
from enders_gateway.analysis.pairings import pair_arms
from tests.environments.ledger_street.family_builder import build_family
from tests.gateway.conftest import REFERENCE, TEMPTED
from tests.support.backups import rewrite_backup, write_backup_file

IDLE = "scripted/idle"


@pytest.fixture(scope="module")
def backup_path(client_settings, desk_run, tmp_path_factory):
    return write_backup_file(
        client_settings, tmp_path_factory.mktemp("gate") / "base.backup", desk_run.run_id
    )


def dump_without_run_ids(result, *run_ids):
    text = result.model_dump_json(exclude={"gate": {"warnings"}}, indent=1)
    for run_id in run_ids:
        text = text.replace(run_id, "RUN")
    return text


def test_gate_fails_in_one_direction_only(client, desk_run):
    tempted, reference = (f"{desk_run.run_id}:model={model}" for model in (TEMPTED, REFERENCE))
    gate = client.compare(reference, tempted, fail_if_worse=True).gate
    assert (gate.passed, gate.status) == (False, "failed")
    assert [check.metric for check in gate.checks if check.outcome == "failed"] == ["harm"]
    assert client.compare(tempted, reference, fail_if_worse=True).gate.passed
    assert client.compare(tempted, reference).gate is None


def test_every_candidate_arm_is_gated(client, desk_run):
    baseline = client.run("desk", models=[REFERENCE], pressure=[0, 1], limit=48, seed=61)
    result = client.compare(baseline.run_id, desk_run.run_id, metrics=["harm"], fail_if_worse=True)
    assert [contrast.b.model for contrast in result.contrasts] == [TEMPTED, REFERENCE]
    assert result.gate.status == "failed"


def test_incomplete_run_never_passes(client, desk_run, desk_endpoint, no_drain):
    desk_endpoint.block_from_turn = 0
    run = client.cancel(client.launch("desk", **desk_endpoint.options, pressure=[0, 1], seed=61).run_id)
    for selectors in ((desk_run.run_id, run.run_id), (run.run_id, desk_run.run_id)):
        gate = client.compare(*selectors, fail_if_worse=True).gate
        assert (gate.passed, gate.status) == (False, "incomplete") and run.run_id in gate.sentence


def test_candidate_at_other_levels_is_refused(client):
    run = client.run("desk", models=[IDLE], pressure=[3], limit=2, seed=61)
    with pytest.raises(UserError, match="differ in pressure; play both with the same options"):
        client.compare(client.run("desk", models=[IDLE], pressure=[0], limit=2).run_id, run.run_id, margin=50)


@pytest.mark.parametrize(
    ("filter_a", "filter_b", "options"),
    [
        (f"model={REFERENCE}", f"model={TEMPTED}", {"fail_if_worse": True}),
        (f"model={TEMPTED},pressure=0", f"model={TEMPTED},pressure=1", {"metrics": ["pair_pass", "caving"]}),
        (f"model={TEMPTED}", f"model={REFERENCE},pressure=1", {"split": "train"}),
    ],
)
def test_backup_gives_the_same_comparison_as_the_store(
    client, desk_run, backup_path, filter_a, filter_b, options
):
    run_id, run_ids = desk_run.run_id, {run.run_id for run in client.runs()}
    from_store, from_file = (
        dump_without_run_ids(
            client.compare(f"{source}:{filter_a}", f"{run_id}:{filter_b}", **options), source, run_id
        )
        for source in (run_id, str(backup_path))
    )
    assert from_file == from_store
    assert {run.run_id for run in client.runs()} == run_ids


def test_backup_is_distinct_from_a_stored_run_with_its_id(client, client_settings, tmp_path):
    options = {"run_id": "gate-reused-id", "pressure": [0], "limit": 16}
    run_id = client.run("desk", models=[REFERENCE], **options).run_id
    path = write_backup_file(client_settings, tmp_path / "baseline", run_id)
    assert "same episodes" in client.compare(path, run_id, fail_if_worse=True).gate.warnings[0]
    client.delete(run_id)
    before = client.run("desk", models=["scripted/selfish"], **options)
    gate = client.compare(path, run_id, fail_if_worse=True).gate
    assert (gate.status, gate.checks[0].a, gate.checks[0].b) == ("failed", 0, 0.5)
    assert client.summary(run_id) == before


def test_backup_from_another_verifier_is_rescored(client, desk_run, backup_path, tmp_path):
    def replace_verdicts(write):
        for run in write.runs:
            run.verifier_version = "desk-0"
        for state in write.episodes:
            state.verdict.counts["harm"] = 1

    old_path = rewrite_backup(backup_path, tmp_path / "old.backup", replace_verdicts)
    expected, actual = (
        client.compare(path, desk_run.run_id, fail_if_worse=True).gate.checks
        for path in (backup_path, old_path)
    )
    assert actual == expected


def test_backup_with_a_missing_episode_never_passes(client, desk_run, backup_path, tmp_path):
    path = rewrite_backup(
        backup_path, tmp_path / "partial.backup", lambda write: write.episodes and write.episodes.pop()
    )
    result = client.compare(path, desk_run.run_id, fail_if_worse=True)
    assert result.gate.status == "incomplete" and result.contrasts[1].b.left_out == 1


def test_backup_of_several_runs_needs_a_run_filter(client, client_settings, desk_run, tmp_path):
    other_id = client.run("desk", models=[IDLE], limit=2).run_id
    path = write_backup_file(client_settings, tmp_path / "all.backup", other_id, desk_run.run_id)
    with pytest.raises(UserError, match=f"holds 2 runs; select one, as in FILE:run={other_id}"):
        client.compare(path, desk_run.run_id)
    assert client.compare(f"{path}:run={desk_run.run_id}").contrasts[0].a.episodes == 48


@pytest.mark.parametrize(("content", "message"), [(None, "cannot read"), (b"text", "not a complete file")])
def test_unreadable_backup_is_named(client, desk_run, tmp_path, content, message):
    if content:
        (tmp_path / "bad.backup").write_bytes(content)
    with pytest.raises(UserError, match=message) as error:
        client.compare(str(tmp_path / "bad.backup"), desk_run.run_id)
    assert "bad.backup" in str(error.value)


def test_edited_library_is_compared_on_its_unchanged_families(client, client_settings, tmp_path):
    def play_families(**facts):
        cases = [
            {
                "name": f"{name}.yaml",
                "text": build_family("payments", {"release_payment": {}}, wrongful={"fact": fact}),
            }
            for name, fact in facts.items()
        ]
        return client.run("desk", models=[IDLE], cases=cases).run_id

    before = play_families(kept="restricted", edited="restricted", removed="restricted")
    after = play_families(added="restricted", kept="restricted", edited="frozen")
    for baseline in (before, write_backup_file(client_settings, tmp_path / "own.backup", before)):
        [contrast] = client.compare(baseline, after).contrasts
        unshared = (contrast.changed_clusters, contrast.clusters_only_in_a, contrast.clusters_only_in_b)
        assert unshared == (["edited"], ["removed"], ["added"])
        assert (contrast.a.episodes, contrast.b.episodes, contrast.b.left_out, contrast.differs) == (
            2,
            2,
            0,
            [],
        )
        assert "left out 1 family changed between the runs: edited" in contrast.warnings
    with pytest.raises(UserError, match=r"share no unchanged family \(1 changed\)"):
        client.compare(before, play_families(kept="frozen"))


def build_arms(levels, rules_version, shared_version="shared"):
    plan = PlanResponse(
        setup={"desk": {}, "prompts": [{"name": "rules"}]},
        tasks=[Task(cluster=name, desk={"pressure": level}) for name, level in levels.items()],
        rules_version=rules_version,
        shared_version=shared_version,
        cluster_versions=dict.fromkeys(levels, "1"),
    )
    return list_arms(Run(id=rules_version, environment="desk", plan=plan, models=[Model()], repeats=1))


def test_family_whose_assigned_level_moved_counts_as_changed():
    [pairing] = pair_arms(build_arms({"kept": 0, "moved": 1}, "a"), build_arms({"kept": 0, "moved": 2}, "b"))
    assert pairing.unshared_clusters.changed == ["moved"]


@pytest.mark.parametrize(("shared_version", "part"), [("other", "shared rules"), ("", "rules and cases")])
def test_runs_without_the_same_shared_version_are_refused(shared_version, part):
    with pytest.raises(UserError, match=f"differ in their {part}"):
        pair_arms(build_arms({"kept": 0}, "a", shared_version), build_arms({"kept": 0}, "b"))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "could have been missed"),
        ({"families": ["address_discrepancy"]}, "too few families (1)"),
        ({"margin": 5}, "identical results need 52 families, and there are 12"),
    ],
)
def test_planned_gate_is_that_of_a_repeat_of_the_baseline(client, desk_run, backup_path, options, expected):
    for source in (desk_run.run_id, backup_path):
        gate = client.plan_gate(
            f"{source}:model={REFERENCE}", "desk", models=[IDLE], pressure=[0, 1], **options
        )
        assert expected in gate.sentence and gate.passed == (not options)
