"""The wheel's build hook: gRPC stubs and the viewer. As a script it generates the stubs alone."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).parent
VIEWER = ROOT.parent / "viewer"


def generate() -> None:
    # protoc looks for the mypy plugins on PATH.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    outputs = [f"--{kind}_out={ROOT}" for kind in ("python", "grpc_python")]
    outputs += [f"--{kind}_out=quiet:{ROOT}" for kind in ("mypy", "mypy_grpc")]
    sources = sorted(map(str, ROOT.rglob("*.proto")))
    if protoc.main(["protoc", f"-I{ROOT}", *outputs, *sources]):
        raise SystemExit("protoc failed")


def build_viewer() -> bool:
    """False without a Node that can build it. With one, a failure fails the whole build."""
    npm = shutil.which("npm")
    if not npm or subprocess.run(["node", "require-node.js"], cwd=VIEWER).returncode:
        return False
    if not (VIEWER / "node_modules").exists():
        subprocess.run([npm, "ci", "--include=dev", "--no-audit", "--no-fund"], cwd=VIEWER, check=True)
    subprocess.run([npm, "run", "build"], cwd=VIEWER, check=True)
    return True


class BuildHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        generate()
        # In an editable install, `make viewer` builds it.
        if version != "editable" and not build_viewer():
            self.app.display_warning("Leaving out the viewer, which needs Node 26 or newer.")


if __name__ == "__main__":
    generate()
