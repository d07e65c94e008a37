"""Runs a real Kubernetes API server and Job controller on loopback, with a fake kubelet."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import yaml

from tests.operations.certificates import write_certificates
from tests.operations.deployment import get_binary_path
from tests.support.commands import find_free_port, wait_until


class Cluster:
    def __init__(self, directory):
        self._directory, self._config, self._stack = directory, directory / "kubeconfig", ExitStack()

    def __enter__(self):
        with self._stack:
            self._start_control_plane()
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def run_kubectl(self, *arguments, text=None, check=True):
        command = [
            get_binary_path("kubectl"),
            f"--kubeconfig={self._config}",
            f"--cache-dir={self._directory}",
        ]
        result = subprocess.run([*command, *arguments], input=text, capture_output=True, text=True)
        assert not (check and result.returncode), result.stderr
        return result

    def get_resource(self, *resource):
        return json.loads(self.run_kubectl("get", "--namespace=enders", *resource, "--output=json").stdout)

    def _start_control_plane(self):
        directory = self._directory
        etcd, peers, api = (f"127.0.0.1:{find_free_port()}" for _ in range(3))
        certificate, key = write_certificates(directory, "enders")
        (directory / "tokens").write_text("sesame,admin,1,system:masters\n")
        server = {
            "server": f"https://{api}",
            "tls-server-name": "enders",
            "certificate-authority": str(certificate),
        }
        config = {
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": {"token": "sesame"}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self._config.write_text(yaml.safe_dump(config))
        self._start_process(
            "etcd",
            f"--data-dir={directory}/etcd --listen-client-urls=http://{etcd} --advertise-client-urls=http://{etcd}",
            f"--listen-peer-urls=http://{peers} --unsafe-no-fsync",
        )
        self._start_process(
            "kube-apiserver",
            f"--etcd-servers=http://{etcd} --secure-port={api.partition(':')[2]} --bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1 --endpoint-reconciler-type=none",
            f"--tls-cert-file={certificate} --tls-private-key-file={key}",
            f"--token-auth-file={directory}/tokens",
            f"--service-account-key-file={certificate} --service-account-signing-key-file={key}",
            "--service-account-issuer=enders --authorization-mode=RBAC",
            "--service-cluster-ip-range=10.0.0.0/24",
        )
        wait_until(lambda: not self.run_kubectl("get", "--raw=/readyz", check=False).returncode, 240)
        self._start_process(
            "kube-controller-manager",
            f"--kubeconfig={self._config} --controllers=job,cronjob,serviceaccount",
            "--leader-elect=false --secure-port=0",
        )

    def _start_process(self, name, *arguments):
        log = self._stack.enter_context((self._directory / f"{name}.log").open("w"))
        command = [get_binary_path(name), *" ".join(arguments).split()]
        process = self._stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
        self._stack.callback(process.kill)


class FakeKubelet:
    """Runs each pod's command as a process, with its variables and files, and reports its exit code."""

    def __init__(self, cluster, directory, clickhouse):
        self._cluster, self._directory, self._clickhouse = cluster, directory, clickhouse
        self.processes, self.pods, self.exits = {}, {}, {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes.values():
            process.kill()
            process.wait()

    def sync_job(self, job):
        """Starts and polls the pods of `job`. Returns its terminal condition, or None if it has none."""
        for pod in self._cluster.get_resource("pods", f"--selector=job-name={job}")["items"]:
            name = pod["metadata"]["name"]
            if name not in self.processes:
                self.pods[name], self.processes[name] = pod, self._start_pod(pod)
                self._report_status(name, "Running", {"running": {}})
            elif name not in self.exits and (status := self.processes[name].poll()) is not None:
                self.exits[name] = code = status if status >= 0 else 128 - status
                self._report_status(
                    name, "Failed" if code else "Succeeded", {"terminated": {"exitCode": code}}
                )
        conditions = self._cluster.get_resource("job", job).get("status", {}).get("conditions", [])
        return next(
            (condition["type"] for condition in conditions if condition["type"] in ("Complete", "Failed")),
            None,
        )

    def _start_pod(self, pod):
        [container], root = pod["spec"]["containers"], self._directory / pod["metadata"]["name"]
        volumes = {volume["name"]: volume for volume in pod["spec"]["volumes"]}
        for mount in container["volumeMounts"]:
            (mount_path := Path(f"{root}{mount['mountPath']}")).mkdir(parents=True)
            if files := volumes[mount["name"]].get("configMap"):
                data = self._cluster.get_resource("configmap", files["name"])["data"]
                for item in files["items"]:
                    (mount_path / item["path"]).parent.mkdir(parents=True, exist_ok=True)
                    (mount_path / item["path"]).write_text(data[item["key"]])
        env = {}

        def expand_variables(text):
            return re.sub(r"\$\((\w+)\)", lambda match: env[match[1]], text)

        for variable in container["env"]:
            env[variable["name"]] = (
                expand_variables(variable["value"])
                if "value" in variable
                else _resolve_value_from(variable, pod)
            )
        name, *arguments = (
            f"{root}{argument}" if argument.startswith("/") else expand_variables(argument)
            for argument in container["command"]
        )
        # Substitute the values that the image, cluster DNS and the pod network provide in a real cluster.
        url = env["ENDERS_CLICKHOUSE_URL"].replace("clickhouse:8123", f"127.0.0.1:{self._clickhouse.port}")
        env |= {"ENDERS_HOME": f"{root}/data/home", "ENDERS_CLICKHOUSE_URL": url}
        env |= {"ENDERS_METRICS_ADDRESS": f"127.0.0.1:{find_free_port()}", "ENDERS_LINGER_SECONDS": "0"}
        with (root / "log").open("w") as log:
            command = [sys.executable, "-m", name, *arguments]
            return subprocess.Popen(command, env=os.environ | env, cwd=root / "data", stdout=log, stderr=log)

    def _report_status(self, name, phase, state):
        container = {
            "name": "main",
            "image": "",
            "imageID": "",
            "ready": False,
            "restartCount": 0,
            "state": state,
        }
        patch = json.dumps({"status": {"phase": phase, "containerStatuses": [container]}})
        self._cluster.run_kubectl(
            "patch",
            "pod",
            name,
            "--namespace=enders",
            "--subresource=status",
            "--type=merge",
            "--patch",
            patch,
        )


def _resolve_value_from(variable, pod):
    if secret := variable["valueFrom"].get("secretKeyRef"):
        return {("enders", "CLICKHOUSE_PASSWORD"): "sesame"}[secret["name"], secret["key"]]
    field, key = re.fullmatch(
        r"metadata\.(\w+)\['(.+)'\]", variable["valueFrom"]["fieldRef"]["fieldPath"]
    ).groups()
    return pod["metadata"][field][key]
