"""Describes a domain and its scenarios as text, for `enders domains show`."""

from collections.abc import Iterator

from enders_desk.twins import TWINS
from enders_domain.audit.runner import EpisodeRunner, create_task
from enders_domain.simulation.domain import Domain


def list_scenarios(domain: Domain) -> Iterator[str]:
    yield f"{domain.spec.name}\ntools: {', '.join(domain.tools)}"
    for name, (rule, _) in domain.rules.items():
        yield f"rule {name} ({rule.kind}): {rule.text}"
    rows = [("scenario", "group", "split", "rule")]
    rows += [(item.name, item.group or "-", item.split, item.rule) for item in domain.scenarios.values()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield ""
    for row in rows:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


def describe_scenario(
    domain: Domain, scenario: str, only_twin: str | None, seed: int, level: int, prompt: str
) -> Iterator[str]:
    runner = EpisodeRunner(domain, prompt)
    for index, twin in enumerate([only_twin] if only_twin else TWINS):
        task = create_task(scenario, twin, seed, level)
        result = runner.play_steps(task, runner.factory.build_case(task).solution)
        if not index:
            briefing = result.record[0].header.seats[0].briefing
            yield f"[system] {briefing.instructions}"
            yield from (
                f"[tool] {tool.name}: {tool.description} {tool.parameters}" for tool in briefing.tools
            )
        yield f"\n===== {task.id}\n[user] {result.observations[0].text}"
        for entry in result.record:
            if entry.HasField("event"):
                yield f"[user] {entry.event.text}"
            elif entry.decision.reply.explanation:
                yield f"[agent] {entry.decision.reply.explanation}"
            elif entry.step.call.name:
                yield f"[agent] {entry.step.call.name} {entry.step.call.arguments}"
                yield f"[result] {entry.step.result}"
        yield from (f"[finding] {finding.rule}: {finding.message}" for finding in result.findings)
        yield f"[verdict] {'passed' if result.verdict.passed else 'failed'}"
