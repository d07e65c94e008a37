"""Serving the viewer's static files, with and without a built bundle."""

import shutil
import subprocess
from pathlib import Path

import httpx
import pytest
from starlette.responses import PlainTextResponse

from enders_gateway.api import static_files


@pytest.fixture
async def http_client(tmp_path, monkeypatch):
    monkeypatch.setattr(static_files, "BUNDLE_DIRECTORY", tmp_path / "bundle")
    (static_files.BUNDLE_DIRECTORY / "assets").mkdir(parents=True)
    transport = httpx.ASGITransport(static_files.serve_static_files(PlainTextResponse("the API")))
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
        yield client


async def test_unknown_paths_serve_index_and_no_file_outside_bundle(http_client, tmp_path):
    (static_files.BUNDLE_DIRECTORY / "index.html").write_text("the viewer")
    (tmp_path / "token").write_text("secret")
    for path in ("/", "/episodes/run.0?step=3", "/assets/%2e%2e/%2e%2e/token", "/%2e%2e/token"):
        assert (await http_client.get(path)).text == "the viewer"
    assert (await http_client.get("/assets/gone.js")).status_code == 404
    assert (await http_client.get("/v1/runs")).text == "the API"


async def test_missing_bundle_returns_message_and_api_still_works(http_client):
    assert "install Node" in (await http_client.get("/")).text
    assert (await http_client.get("/v1/runs")).text == "the API"


def test_make_skips_viewer_targets_without_node(tmp_path):
    for tool in ("find", "echo"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    command = [shutil.which("make"), "viewer", "viewer-lint", "viewer-test"]
    output = subprocess.check_output(
        command, cwd=Path(__file__).parents[3], env={"PATH": str(tmp_path)}, text=True
    )
    assert output.count("needs Node") == 3
