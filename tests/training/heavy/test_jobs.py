"""Tests Ray's client against a fake Jobs API that runs the job in a subprocess."""

import asyncio
import os
import sys
from pathlib import Path

import pytest
from aiohttp import web

from enders_training.manifest import read_manifest
from tests.training.helpers import create_dataset, format_authored_line


@pytest.fixture
async def cluster():
    job = {}

    async def get_version(_):
        return web.json_response({"version": "4", "ray_version": "2.61.0", "ray_commit": ""})

    async def submit_job(request):
        assert request.headers["Authorization"] == "Bearer sesame"
        job["entrypoint"] = (await request.json())["entrypoint"]
        job["process"] = await asyncio.create_subprocess_shell(
            job["entrypoint"],
            cwd="/",
            env=os.environ | {"PATH": str(Path(sys.executable).parent)},
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        return web.json_response({"job_id": "job", "submission_id": "job"})

    async def stream_logs(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_str((await job["process"].communicate())[0].decode())
        return socket

    async def get_status(_):
        outcome = "FAILED" if job["process"].returncode else "SUCCEEDED"
        return web.json_response({"type": "SUBMISSION", "status": outcome, "entrypoint": job["entrypoint"]})

    app = web.Application()
    app.add_routes([web.get("/api/version", get_version), web.post("/api/jobs/", submit_job)])
    app.add_routes([web.get("/api/jobs/job", get_status), web.get("/api/jobs/job/logs/tail", stream_logs)])
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    await runner.cleanup()


async def test_cluster_job_resolves_relative_paths(enders, cluster, base, tmp_path):
    create_dataset(tmp_path / "data", format_authored_line())
    (tmp_path / "own.jinja").symlink_to(base.chat_template)
    (tmp_path / "tiny").symlink_to(base.model)
    (tmp_path / ".ray").mkdir()
    (tmp_path / ".ray/auth_token").write_text("sesame")
    enders.env["HOME"] = str(tmp_path)
    command = ["train", "sft", "data", "--output", "clerk", "--base", "tiny"]
    command += ["--chat-template", "own.jinja", "--steps", 1, "--ray", cluster]
    failed = await asyncio.to_thread(enders, *command, "--max-length", 5, status=3)
    assert "would be truncated" in failed.stderr
    assert "the Ray job job failed" in failed.stderr
    assert "step 1/1" in (await asyncio.to_thread(enders, *command)).stderr
    assert read_manifest(tmp_path / "clerk").steps == 1
