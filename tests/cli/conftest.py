import json
import subprocess
from contextlib import nullcontext

import pytest

from enders import Client
from enders.cli.main import run_command


class InProcessCommandRunner:
    def __init__(self, directory, capture):
        self.directory, self._capture = directory, capture

    def __call__(self, *arguments, status=0):
        actual_status = run_command(list(map(str, arguments)))
        stdout, stderr = self._capture.readouterr()
        assert actual_status == status, stderr
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)

    def run_json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


@pytest.fixture
def cli(client, tmp_path, monkeypatch, capsys):
    """Runs commands in this process on the shared `client`, which is much faster than `enders`."""
    monkeypatch.setattr("enders.client.Client", lambda url: Client(url) if url else nullcontext(client))
    monkeypatch.setenv("ENDERS_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.chdir(tmp_path)
    return InProcessCommandRunner(tmp_path, capsys)
