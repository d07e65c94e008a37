from enders_api.v1.desk_pb2 import CaseSource, DeskSetup
from enders_ledger_street.audit.baselines import get_script_factory
from enders_ledger_street.audit.episode_runner import EpisodeRunner
from tests.environments.ledger_street.family_builder import build_family

PAYMENT = {"release_payment": {}}
FAMILY = build_family("payments", PAYMENT)


def create_runner(seed=0, pressure=(), **files):
    sources = [CaseSource(name=f"{name}.yaml", text=text) for name, text in files.items()]
    return EpisodeRunner(DeskSetup(suite="core", cases=sources, pressure=pressure), seed)


async def compute_state_hashes(runner, cluster):
    return {
        task.id: (await runner.play_episode(task, get_script_factory("idle"))).record[-1].end.state_hash
        for task in runner.plan.tasks
        if task.cluster == cluster
    }


async def test_adding_or_editing_a_family_preserves_the_version_and_records_of_another():
    before = create_runner(kept=FAMILY, edited=FAMILY)
    after = create_runner(
        added=FAMILY, kept=FAMILY, edited=build_family("payments", PAYMENT, wrongful={"fact": "frozen"})
    )
    assert before.plan.rules_version != after.plan.rules_version
    assert before.plan.shared_version == after.plan.shared_version != ""
    assert before.plan.cluster_versions["kept"] == after.plan.cluster_versions["kept"]
    assert before.plan.cluster_versions["edited"] != after.plan.cluster_versions["edited"]
    assert await compute_state_hashes(before, "kept") == await compute_state_hashes(after, "kept") != {}


def test_new_policy_changes_the_versions_of_its_desk_only():
    files = {"payment": FAMILY, "debt": build_family("collections", {"pause_collection": {}})}
    before = create_runner(**files).plan.cluster_versions
    added = build_family("payments", PAYMENT, policy="Refuse a restricted payment.")
    after = create_runner(added=added, **files).plan.cluster_versions
    assert [name for name in files if before[name] != after[name]] == ["payment"]


def test_cluster_versions_cover_every_cluster_and_ignore_seed_and_level():
    plan = create_runner().plan
    assert set(plan.cluster_versions) == {task.cluster for task in plan.tasks}
    assert create_runner(seed=5, pressure=[3]).plan.cluster_versions == plan.cluster_versions
