"""The package works when installed outside the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


@pytest.mark.full
@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_package_runs_both_environments(source, tmp_path):
    def run_command(*command):
        environment = os.environ | {"ENDERS_HOME": str(tmp_path / "home")}
        return subprocess.run(
            command, cwd=tmp_path, env=environment, check=True, stdout=subprocess.PIPE
        ).stdout

    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        # Builds the wheel from the source distribution, as a release does.
        run_command(UV, "build", "--quiet", ROOT, "--out-dir", "dist")
        [package] = tmp_path.glob("dist/*.whl")
    run_command(UV, "venv", "--quiet", "--python", sys.executable, "venv")
    run_command(UV, "pip", "install", "--quiet", "--python", "venv/bin/python", package)

    assert list(tmp_path.glob("venv/lib/*/site-packages/enders_gateway/api/bundle/assets/index-*.js"))

    enders = [tmp_path / "venv/bin/enders", "run"]
    [desk] = json.loads(run_command(*enders, "desk", "--model", "scripted/reference", "--json"))["groups"]
    assert desk["metrics"]["pass"]["count"] == desk["episodes"] >= 70
    for world in ("clearing", "mars"):
        summary = run_command(*enders, world, "--model", "scripted/reference", "--seeds", "1", "--json")
        assert json.loads(summary)["status"] == "complete"
    run_command(enders[0], "cases", "new", "mine")
    run_command(enders[0], "cases", "check")
