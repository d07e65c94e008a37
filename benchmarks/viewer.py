"""Load time of a full replay in Chromium, and the effect of many spectators on a live world's clock."""

import asyncio
import shutil
import statistics
import tempfile
import time
from typing import Any

import aiohttp
import httpx
import psutil
import typer
import uvloop
from playwright.sync_api import sync_playwright

from benchmarks.clearing import build_run_options
from benchmarks.processes import start_endpoint, start_gateway

TARGET_LOAD_SECONDS = 2.0
TARGET_CLOCK_SPEED = 0.99
# The interval at which the viewer polls `/v1/live`.
POLL_SECONDS = 2
# Records when each element first appears, in milliseconds since navigation began.
TIMING_SCRIPT = """
window.paintedAt = {};
new MutationObserver(() => {
  for (const [name, selector] of [["evidence", ".step-evidence"], ["scene", ".scene-label[style*=visible]"]])
    if (document.querySelector(selector))
      requestAnimationFrame(() => (paintedAt[name] ??= performance.now()));
}).observe(document, { subtree: true, childList: true, attributes: true });
"""


def launch_run(http: httpx.Client, endpoint_url: str, **options: Any) -> str:
    request = {"environment": "clearing", "seeds": 1, "seed": 500, **build_run_options(endpoint_url)}
    return str(http.post("/v1/runs", json=request | options).raise_for_status().json()["run_id"])


def measure_replay(http: httpx.Client, visits: int) -> bool:
    with start_endpoint("clearing_endpoint") as endpoint_url:
        run_id = launch_run(http, endpoint_url)
        http.get(f"/v1/runs/{run_id}/progress")
    record = http.get(f"/v1/episodes/{run_id}.0").raise_for_status()
    step_count, paint_times = len(record.json()["steps"]), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(visits):
            # Each page has its own context, and so an empty cache.
            with browser.new_page(viewport={"width": 1280, "height": 800}) as page:
                page.add_init_script(TIMING_SCRIPT)
                page.goto(str(http.base_url.join(f"/episodes/{run_id}.0?step={step_count // 2}")))
                result = page.wait_for_function("() => paintedAt.scene && paintedAt", timeout=120_000)
                paint_times.append(result.json_value())
    print(f"replay of {step_count} steps ({len(record.content) / 1e6:.1f} MB), median of {visits} loads:")
    medians = {
        name: statistics.median(visit[name] for visit in paint_times) / 1000 for name in ("evidence", "scene")
    }
    print(f"  evidence and timeline in {medians['evidence']:.2f} s (target: under {TARGET_LOAD_SECONDS:g} s)")
    print(f"  first 3D frame in {medians['scene']:.2f} s, with software rendering")
    return bool(medians["evidence"] < TARGET_LOAD_SECONDS)


async def count_frames(url: httpx.URL, episode_id: str, spectators: int, seconds: float) -> list[int]:
    """Return the frame count of each spectator. All connect at the same time, without authentication."""
    frame_counts = [0] * spectators

    async def stream_frames(session: aiohttp.ClientSession, index: int) -> None:
        async with session.get(f"/v1/episodes/{episode_id}/frames") as response:
            async for chunk in response.content.iter_any():
                frame_counts[index] += chunk.count(b'data: {"state":"playing"')

    async def poll_live_worlds(session: aiohttp.ClientSession, index: int) -> None:
        await asyncio.sleep(POLL_SECONDS * index / spectators)
        while True:
            async with session.get("/v1/live") as response:
                await response.read()
            await asyncio.sleep(POLL_SECONDS)

    connector = aiohttp.TCPConnector(limit=0)
    async with (
        aiohttp.ClientSession(str(url), connector=connector, raise_for_status=True) as session,
        asyncio.TaskGroup() as group,
    ):
        tasks = [
            group.create_task(job(session, index))
            for index in range(spectators)
            for job in (stream_frames, poll_live_worlds)
        ]
        await asyncio.sleep(seconds)
        for task in tasks:
            task.cancel()
    return frame_counts


def measure_spectators(http: httpx.Client, server: psutil.Process, spectators: int, seconds: float) -> bool:
    with start_endpoint("clearing_endpoint", delay=1.4) as endpoint_url:
        run_id = launch_run(http, endpoint_url, clock="live")
        while not http.get("/v1/live").json():
            time.sleep(0.1)
        cpu_start = sum(server.cpu_times()[:2])
        frame_counts = uvloop.run(count_frames(http.base_url, f"{run_id}.0", spectators, seconds))
        cpu_seconds = sum(server.cpu_times()[:2]) - cpu_start
        arrivals = httpx.get(f"{endpoint_url}/arrivals", trust_env=False).json()
    offsets = [wall_time - game_time for game_time, wall_time in arrivals]
    # A lagging world catches up, so the speed is computed from the maximum lag.
    lag = max(offsets) - min(offsets)
    speed = seconds / (seconds + lag)
    print(f"{spectators} spectators for {seconds:g} s, server at {cpu_seconds / seconds:.0%} of a core:")
    print(f"  clock speed {speed:.2%} (target: {TARGET_CLOCK_SPEED:.0%})")
    print(f"  maximum lag {lag:.3f} s over {len(offsets)} requests")
    print(f"  minimum frame rate {min(frame_counts) / seconds:.1f} per second")
    return bool(speed >= TARGET_CLOCK_SPEED and min(frame_counts) > seconds / 2)


def main(visits: int = 5, spectators: int = 200, seconds: float = 100) -> None:
    """Exit with 1 if a target is missed. Keep `seconds` under 105, when wolves trigger extra requests."""
    with tempfile.TemporaryDirectory() as home, start_gateway(home) as gateway:
        is_replay_target_met = measure_replay(gateway.http, visits)
        is_clock_target_met = measure_spectators(gateway.http, gateway.process, spectators, seconds)
    raise typer.Exit(not (is_replay_target_met and is_clock_target_met))


if __name__ == "__main__":
    typer.run(main)
