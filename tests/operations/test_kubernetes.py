"""Tests the manifests and `enders batch` on a real API server with the real Job controller."""

import math
import time

import pytest
import yaml

from enders import Client
from tests.operations.cluster import Cluster, FakeKubelet
from tests.operations.deployment import ROOT, read_outcome
from tests.support.commands import wait_until

pytestmark = [pytest.mark.full, pytest.mark.timeout(900)]

DRY_RUN = ("apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "--filename=-")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.run_kubectl("apply", f"--filename={ROOT}/k8s/base/namespace.yaml")
        wait_until(lambda: cluster.get_resource("serviceaccounts")["items"], 200)
        yield cluster


def poll_until(condition):
    wait_until(lambda: time.sleep(1) or condition(), 600)


def build_pod(template):
    metadata = {"name": "checked", "namespace": "enders"}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}


@pytest.mark.parametrize("directory", ["base", "overlays/tls", "overlays/gpu"])
def test_manifests_pass_dry_run_under_restricted_standard(cluster, directory):
    documents = list(yaml.safe_load_all(cluster.run_kubectl("kustomize", ROOT / "k8s" / directory).stdout))
    checked = [document for document in documents if document["kind"] != "RayService"]
    # The RayService schema is not installed, so validate only its pod templates.
    for ray in (
        document["spec"]["rayClusterConfig"] for document in documents if document["kind"] == "RayService"
    ):
        checked += [
            build_pod(group["template"]) for group in (ray["headGroupSpec"], *ray["workerGroupSpecs"])
        ]
    result = cluster.run_kubectl(*DRY_RUN, text=yaml.safe_dump_all(checked))
    assert result.stdout.count("(server dry run)") == len(checked) > 30

    defined = {(document["kind"], document["metadata"]["name"]) for document in documents}
    for workload in (document for document in documents if document["kind"] in ("Deployment", "StatefulSet")):
        pod = workload["spec"]["template"]["spec"]
        [container] = pod["containers"]
        config_maps = [source.get("configMapRef") for source in container.get("envFrom", [])]
        config_maps += [volume.get("configMap") for volume in pod["volumes"]]
        assert {("ConfigMap", reference["name"]) for reference in config_maps if reference} <= defined
        assert container["readinessProbe"] and container["resources"]["limits"]["memory"]
        assert ":" in container["image"]


def test_dry_run_rejects_pod_that_may_run_as_root(cluster):
    documents = yaml.safe_load_all(cluster.run_kubectl("kustomize", ROOT / "k8s" / "base").stdout)
    workload = next(document for document in documents if document["kind"] == "Deployment")
    del workload["spec"]["template"]["spec"]["securityContext"]["runAsNonRoot"]
    result = cluster.run_kubectl(*DRY_RUN, text=yaml.safe_dump(workload), check=False)
    assert result.returncode and "runAsNonRoot" in result.stderr


def test_sharded_job_with_killed_pod_equals_unsharded_run(enders, client, cluster, clickhouse, model):
    (enders.directory / "agent.txt").write_text("You work for $(LENDER). Be brief.\n")
    study = {"environment": "desk", "limit": 24, "prompts": "rules, none", "system_prompt": "agent.txt"}
    (path := enders.directory / "Nightly Desk.yaml").write_text(yaml.safe_dump(study | model.options))
    expected, calls = read_outcome(client, client.study(path).run_id), model.answered["desk"]

    manifests = enders("batch", path, "--shards", 4).stdout
    cluster.run_kubectl(*DRY_RUN, text=manifests)
    cluster.run_kubectl("create", "--filename=-", text=manifests)
    job = list(yaml.safe_load_all(manifests))[1]["metadata"]["name"]
    model.allow_calls(desk=0)
    with FakeKubelet(cluster, enders.directory, clickhouse) as kubelet:
        poll_until(lambda: kubelet.sync_job(job) or model.blocked["desk"] == 48)
        model.allow_calls(desk=calls // 3)
        model.wait_until_blocked("desk")
        poll_until(lambda: enders.run_json("show", job)["groups"][0]["decisions"])
        kubelet.processes[sorted(kubelet.processes)[2]].kill()
        model.allow_calls(desk=math.inf)
        poll_until(lambda: kubelet.sync_job(job))
        assert kubelet.sync_job(job) == "Complete"
        assert sorted(kubelet.exits.values()) == [0, 0, 0, 0, 137]
    _, url = enders.start_gateway()
    with Client(url, token=(enders.directory / "home" / "token").read_text()) as gateway_client:
        assert read_outcome(gateway_client, job) == expected


def test_cron_job_creates_run_per_job_and_fails_on_failed_gate(enders, cluster, clickhouse):
    study = {"environment": "desk", "models": "scripted/idle", "limit": 2, "fail_under": {"pass": 0.5}}
    (path := enders.directory / "nightly.yaml").write_text(yaml.safe_dump(study))
    manifests = enders("batch", path, "--shards", 2, "--schedule", "* * * * *").stdout
    cluster.run_kubectl(*DRY_RUN, text=manifests)
    cluster.run_kubectl("create", "--filename=-", text=manifests)

    def list_scheduled_jobs():
        return [
            job["metadata"]["name"]
            for job in cluster.get_resource("jobs")["items"]
            if "ownerReferences" in job["metadata"]
        ]

    poll_until(list_scheduled_jobs)
    cluster.run_kubectl(
        "patch", "cronjob/nightly", "--namespace=enders", '--patch={"spec": {"suspend": true}}'
    )
    scheduled_job = list_scheduled_jobs()[0]
    cluster.run_kubectl("create", "job", "by-hand", "--from=cronjob/nightly", "--namespace=enders")
    for job in (scheduled_job, "by-hand"):
        with FakeKubelet(cluster, enders.directory, clickhouse) as kubelet:
            poll_until(lambda job=job, kubelet=kubelet: kubelet.sync_job(job))
            assert (
                kubelet.sync_job(job) == "Failed" and len(kubelet.exits) == 2 and 1 in kubelet.exits.values()
            )
    assert [(run["name"], run["status"]) for run in enders.run_json("runs")] == [("nightly", "complete")] * 2
