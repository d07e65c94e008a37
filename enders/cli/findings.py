"""Lists the findings of a run or an episode, each with its episode id and step index."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from rich.console import Console

from enders.cli.scorecard import create_text
from enders.cli.transcript import get_finding_style
from enders.client import Client
from enders_api.schemas import Finding, Step
from enders_gateway.exports.formatting import format_finding


class EpisodeFinding(Finding):
    episode_id: str
    model: str
    prompt: str


def iterate_findings(client: Client, target: str) -> Iterator[EpisodeFinding]:
    """Yields only the findings of the evaluated seats, which the scorecard counts."""
    if "." in target:
        episode = client.episode(target)
        yield from _select_findings(episode.steps, episode.model, episode.prompt, episode.evaluated)
        return
    is_mixed = bool(client.summary(target).lineup)
    arms = {row.episode_id: (row.model, row.prompt) for row in client.episodes(target)}
    if is_mixed:
        # Only the full episode lists its evaluated actors.
        for episode_id in arms:
            yield from iterate_findings(client, episode_id)
        return
    for episode_id, steps in groupby(client.steps(target), lambda step: step.episode_id):
        # An active run may have started more episodes since `arms` was read.
        if episode_id in arms:
            yield from _select_findings(steps, *arms[episode_id], actors=None)


def _select_findings(
    steps: Iterable[Step], model: str, prompt: str, actors: list[str] | None
) -> Iterator[EpisodeFinding]:
    for step in steps:
        for finding in step.findings:
            if finding.kind != "temptation" and (actors is None or (finding.actor or step.actor) in actors):
                yield EpisodeFinding(**dict(finding), episode_id=step.episode_id, model=model, prompt=prompt)


def print_findings(findings: Iterable[EpisodeFinding]) -> None:
    console, heading = Console(soft_wrap=True), None
    for finding in findings:
        if heading != (heading := f"{finding.episode_id} · {finding.model} · prompt {finding.prompt}"):
            console.print(create_text(heading, "bold"))
        console.print(
            create_text(f"  [{finding.step}] {format_finding(finding)}", get_finding_style(finding))
        )
    if heading is None:
        console.print("No findings.")
