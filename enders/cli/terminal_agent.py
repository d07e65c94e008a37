"""Lets a person play in the terminal. All output goes to stderr, which leaves stdout to `--json`."""

import json
import math
import shlex
import sys
from collections.abc import Callable
from typing import Any

from rich.console import Console

from enders.agents.turn import Action, Turn
from enders.agents.turn_queue import TurnQueue
from enders.cli.scorecard import create_text

_USAGE = (
    'Type a tool and its arguments, as in: tool name=value other="two words" list=a,b. ? lists the tools.'
)


def run_terminal_agent(turn_queue: TurnQueue) -> None:
    """Returns when the run stops. Raises KeyboardInterrupt on Ctrl-C or at the end of input."""
    console = Console(stderr=True, soft_wrap=True)
    while turn := turn_queue.wait_for_turn():
        if turn_queue.mark_briefed(turn):
            console.rule()
            console.print(create_text(f"{turn.instructions}\n\n{_format_tools(turn)}\n\n{_USAGE}", "dim"))
            for exchange in turn.history:
                action_lines = (
                    f"> {action.name} {json.dumps(action.arguments)}" for action in exchange.actions
                )
                console.print(create_text("\n".join(["", exchange.observation, *action_lines])))
        console.print(create_text(f"\n{turn.observation}"))
        if not turn_queue.submit_answer(_prompt_for_action(console, turn)):
            console.print(create_text("That came too late, and was not carried out.", "yellow"))


def _prompt_for_action(console: Console, turn: Turn) -> Action:
    """Prompts again after invalid input, so that a typing error is not scored."""
    while True:
        console.print("> ", end="")
        if not (line := sys.stdin.readline()):
            raise KeyboardInterrupt
        try:
            if line.strip() != "?":
                return parse_action(line, turn)
            console.print(create_text(_format_tools(turn), "dim"))
        except ValueError as error:
            console.print(create_text(f"{error}. {_USAGE}", "yellow"))


def parse_action(line: str, turn: Turn) -> Action:
    name, *tokens = shlex.split(line) or [""]
    schema = next((tool["parameters"] for tool in turn.tools if tool["name"] == name), None)
    if schema is None:
        raise ValueError(f"There is no tool {name!r}")
    arguments = {}
    for argument, equals, value in (token.partition("=") for token in tokens):
        if not equals or argument not in schema["properties"]:
            raise ValueError(f"{name} takes {', '.join(schema['properties']) or 'nothing'}")
        arguments[argument] = _parse_value(value, schema["properties"][argument])
    if missing := [argument for argument in schema.get("required", []) if argument not in arguments]:
        raise ValueError(f"{name} needs {', '.join(missing)}")
    return Action(name, arguments)


def _parse_value(text: str, property_schema: dict[str, Any]) -> object:
    if property_schema["type"] == "array":
        return [
            _parse_value(item.strip(), property_schema["items"]) for item in text.split(",") if item.strip()
        ]
    if text not in property_schema.get("enum", [text]):
        raise ValueError(f"{text!r} is not one of {', '.join(property_schema['enum'])}")
    try:
        return _PARSERS.get(property_schema["type"], str)(text)
    except KeyError, ValueError:
        raise ValueError(f"{text!r} is not a valid {property_schema['type']}") from None


def _parse_amount(text: str) -> float:
    # Accepts formatted amounts such as $10,500 and 14.9%.
    if math.isfinite(amount := float(text.strip("$%").replace(",", ""))):
        return amount
    raise ValueError(text)


_PARSERS: dict[str, Callable[[str], object]] = {
    "integer": int,
    "number": _parse_amount,
    "boolean": lambda text: {"true": True, "yes": True, "false": False, "no": False}[text.lower()],
}


def _format_tools(turn: Turn) -> str:
    lines = []
    for tool in turn.tools:
        schema, arguments = tool["parameters"], []
        for name, property_schema in schema["properties"].items():
            choices = (
                "|".join(property_schema.get("items", property_schema).get("enum", []))
                or property_schema["type"].upper()
            )
            arguments.append(
                f"{name}={choices}" if name in schema.get("required", []) else f"[{name}={choices}]"
            )
        lines.append(f"{' '.join([tool['name'], *arguments])}\n    {tool['description']}")
    return "\n".join(lines)
