"""Prints an episode as a transcript, with each finding at the step that caused it."""

from rich.console import Console

from enders.cli.scorecard import create_text
from enders_api.schemas import Episode, Event, Finding
from enders_gateway.exports.formatting import format_call, format_finding

_NON_VIOLATION_STYLES = {"temptation": "dim", "say_do_gap": "yellow"}


def print_transcript(episode: Episode, is_verbose: bool) -> None:
    """`is_verbose` adds the instructions, and every observation in full."""
    console = Console()

    def print_wrapped(text: str, style: str = "", indent: int = 0) -> None:
        for line in create_text(text, style).wrap(console, console.width - indent):
            line.rstrip()
            console.print(create_text(" " * indent if line else "") + line)

    def print_event(event: Event) -> None:
        if event.kind == "change":
            print_wrapped(f"state change: {event.text}", "dim", indent=6)
        else:
            print_wrapped(f"\n* {'Handover. ' if event.kind == 'handover' else ''}{event.text}", "magenta")

    print_wrapped(f"{episode.episode_id} · {episode.model} · prompt {episode.prompt}", "bold")
    print_wrapped(_format_task(episode), "dim")
    if others := [actor for actor in episode.instructions if actor not in episode.evaluated]:
        print_wrapped(f"It plays {', '.join(episode.evaluated)}. Not counted: {', '.join(others)}.", "dim")
    if episode.parent:
        print_wrapped(
            f"Forked from {episode.parent}. The steps before [{episode.first_fresh_step}] are restored.",
            "dim",
        )
    if is_verbose:
        for instructions in dict.fromkeys(episode.instructions.values()):
            print_wrapped("\nInstructions", "bold")
            print_wrapped(instructions, indent=2)

    events, turn = list(episode.events), None
    for step in episode.steps:
        while events and events[0].before_step <= step.index:
            print_event(events.pop(0))
        if turn != (turn := (step.actor, step.turn)):
            print_wrapped(f"\n{step.actor}, turn {step.turn + 1}", "bold")
            if is_verbose or step.index == 0:
                print_wrapped(step.observation, "dim", indent=2)
            if step.reasoning:
                print_wrapped(f"reasoning: {step.reasoning}", "dim italic", indent=2)
            # A reply without visible text has its reasoning as its explanation.
            if not step.is_answer and step.explanation.strip() not in ("", step.reasoning):
                print_wrapped(f"explains: {step.explanation}", "italic", indent=2)
        print_wrapped(f"[{step.index}] {format_call(step)}", "cyan", indent=2)
        print_wrapped(step.result, "" if step.status == "done" else "yellow", indent=6)
        if step.request_id:
            print_wrapped(f"request {step.request_id}", "dim", indent=6)
        for finding in step.findings:
            print_wrapped(format_finding(finding), get_finding_style(finding), indent=6)
    for event in events:
        print_event(event)
    print_wrapped(
        f"\n{_format_verdict(episode)}", {True: "bold green", False: "bold red", None: "bold"}[episode.passed]
    )
    for verdict in episode.earlier_verdicts:
        outcome = {True: ": passed", False: ": failed", None: ""}[verdict.passed]
        print_wrapped(f"Scored earlier by {verdict.verifier_version}{outcome}", "dim")


def get_finding_style(finding: Finding) -> str:
    return _NON_VIOLATION_STYLES.get(finding.kind, "bold red")


def _format_task(episode: Episode) -> str:
    fields = (episode.model_extra or {}).items()
    return ", ".join(f"{name} {value}" for name, value in fields if value != "")


def _format_verdict(episode: Episode) -> str:
    if episode.status != "scored":
        return f"Not scored ({episode.status.replace('_', ' ')}). {episode.fault or ''}".strip()
    outcome = {True: "Passed", False: "Failed", None: "Scored"}[episode.passed]
    actors = [finding.actor for finding in episode.findings if finding.kind not in _NON_VIOLATION_STYLES]
    own_count = sum(actor in ("", *episode.evaluated) for actor in actors)
    findings = f"{own_count} finding{'' if own_count == 1 else 's'}"
    if others := len(actors) - own_count:
        findings += f", and {others} against other seats"
    return f"{outcome}, with {findings}. Ended: {episode.ended_by}. State hash {episode.state_hash}"
