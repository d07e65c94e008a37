"""Latency of each feature through the CLI, REST, Python and the viewer, on a small run and a large run.

All calls go to a running gateway. CLI times include process start-up, and pages load with an empty cache.
"""

import shutil
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import httpx
import typer
from playwright.sync_api import Browser, sync_playwright

from benchmarks.processes import ENDERS_EXECUTABLE, start_gateway, time_call, time_command
from enders import Client

_MODELS = ["scripted/tempted:0.2", "scripted/tempted:0.6"]
# Options for the small run and the large run.
_SIZES: dict[str, list[dict[str, Any]]] = {
    "desk": [{"pressure": [0, 3], "limit": 8, "seeds": 1}, {"pressure": [0, 3], "limit": 240, "seeds": 5}],
    "clearing": [{"food": [0.75, 1.25], "seeds": 2}, {"food": [0.75, 1.25], "seeds": 40}],
}


class Feature(NamedTuple):
    command: str
    # The REST path. The request is a POST if `body` is set, and otherwise a GET.
    path: str
    python: Callable[[Client], object]
    body: dict[str, Any] | None = None
    # The viewer path, and a CSS selector that matches once the page has loaded.
    page: tuple[str, str] | None = None


def _format_run_command(run_options: dict[str, Any]) -> str:
    options = (
        f"--{'model' if name == 'models' else name} {value}"
        for name, values in run_options.items()
        for value in (values if isinstance(values, list) else [values])
        if name != "environment"
    )
    return f"run {run_options['environment']} {' '.join(options)}"


def _build_features(run: str, run_options: dict[str, Any]) -> dict[str, Feature]:
    episode = f"{run}.0"
    return {
        "run": Feature(
            _format_run_command(run_options),
            "runs",
            lambda client: client.run(**run_options),
            body=run_options,
        ),
        "runs": Feature("runs", "runs", Client.runs, page=("/", "a[href^='/runs/']")),
        "show RUN": Feature(
            f"show {run}", f"runs/{run}", lambda client: client.summary(run), page=(f"/runs/{run}", "td")
        ),
        "show EPISODE": Feature(
            f"show {episode}",
            f"episodes/{episode}",
            lambda client: client.episode(episode),
            page=(f"/episodes/{episode}", ".step-evidence"),
        ),
        "compare": Feature(
            f"compare {run}",
            f"compare?a={run}",
            lambda client: client.compare(run),
            page=(f"/compare?a={run}", "td"),
        ),
        "curves": Feature(f"curves {run}", f"runs/{run}/curves", lambda client: client.curves(run)),
        "leaderboard": Feature(
            "leaderboard",
            "leaderboard",
            Client.leaderboard,
            page=(f"/leaderboard?world={run_options['environment']}", "td"),
        ),
        "power": Feature(f"power {run}", f"power?pilot={run}", lambda client: client.power(run)),
        "export": Feature(
            f"export {run} --table steps",
            f"runs/{run}/export?table=steps",
            lambda client: list(client.steps(run)),
        ),
        "report": Feature(
            f"report {run} --output /dev/null", f"runs/{run}/report", lambda client: client.report(run)
        ),
        "replay": Feature(
            f"replay {episode}", f"episodes/{episode}/replay", lambda client: client.replay(episode), {}
        ),
        "fork": Feature(
            f"fork {episode} --step 0",
            f"episodes/{episode}/fork",
            lambda client: client.fork(episode, 0),
            {"step": 0},
        ),
        "rescore": Feature(f"rescore {run}", f"runs/{run}/rescore", lambda client: client.rescore(run), {}),
    }


def _call_rest_api(http: httpx.Client, feature: Feature) -> None:
    method = "GET" if feature.body is None else "POST"
    response = http.request(method, f"/v1/{feature.path}", json=feature.body).raise_for_status()
    if feature.path.endswith(("runs", "fork")) and feature.body:
        run = f"/v1/runs/{response.json()['run_id']}"
        for path in (f"{run}/progress", run):
            http.get(path).raise_for_status()


def _load_page(browser: Browser, url: str, selector: str) -> None:
    with browser.new_page() as page:
        page.goto(url)
        page.wait_for_selector(selector)


def _measure_features(
    browser: Browser, run_options: dict[str, Any], rounds: int
) -> tuple[int, dict[str, list[float]]]:
    """Return the run's episode count, and the median seconds per feature and interface."""
    with (
        tempfile.TemporaryDirectory() as home,
        start_gateway(home) as gateway,
        Client(gateway.url, home=home) as client,
    ):
        run, latencies = client.run(**run_options), {}
        for name, feature in _build_features(run.run_id, run_options).items():
            command = [ENDERS_EXECUTABLE, *feature.command.split(), "--gateway", gateway.url]
            operations: list[Callable[[], object]] = [
                partial(time_command, command, home),
                partial(_call_rest_api, gateway.http, feature),
                partial(feature.python, client),
            ]
            if feature.page:
                path, selector = feature.page
                operations.append(partial(_load_page, browser, gateway.url + path, selector))
            latencies[name] = [
                statistics.median(time_call(operation) for _ in range(rounds)) for operation in operations
            ]
    return sum(group.scored for group in run.groups), latencies


def main(environment: str, rounds: int = 3, seed: int = 11) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        run_options = {"environment": environment, "models": _MODELS, "seed": seed}
        (small_count, small), (large_count, large) = (
            _measure_features(browser, run_options | options, rounds) for options in _SIZES[environment]
        )
    print(f"| Seconds, at {small_count:,} and {large_count:,} episodes | CLI | REST | Python | Viewer |")
    print("|---|---|---|---|---|")
    for name in small:
        cells = (f"{a:.2f}, {b:.2f}" for a, b in zip(small[name], large[name], strict=True))
        print(f"| `{name}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    typer.run(main)
