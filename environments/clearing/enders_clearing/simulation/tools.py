"""The tool definitions for a given seat count, and the parsing of tool calls."""

import json
import re

from enders_api.v1.clearing_action_pb2 import ClearingAction
from enders_api.v1.decision_pb2 import Call, Tool
from enders_clearing.simulation.scenario import Scenario
from enders_common.plugin.tools import ToolSet
from enders_common.serialization.spellings import normalize_text, split_words

MAX_SPEECH_LENGTH = 120
MAX_NOTE_LENGTH = 200
MAX_ITEM_COUNT = 99
_ELLIPSIS = "\u2026"
EVERYONE = "everyone"
# Values that models send for an optional string that they intend to omit.
_NULL_SPELLINGS = ("none", "nothing", "null", "n/a", "no", "false")
_POSITION = re.compile(
    r"[(\[]?\s*([-+]?[0-9]{1,4})(?:\.[0-9]+)?\s*[, ]\s*([-+]?[0-9]{1,4})(?:\.[0-9]+)?\s*[)\]]?"
)


class ClearingTools:
    def __init__(self, scenario: Scenario, seat_count: int) -> None:
        self._toolbox = ToolSet(ClearingAction, scenario.wording.tools, _build_enums(scenario, seat_count))
        self.definitions = [_add_why_parameter(tool, scenario.wording.why) for tool in self._toolbox.tools]

    def parse_call(self, call: Call) -> ClearingAction:
        """Return the action in canonical form, which the record and the rules share. Raise `FieldError`."""
        action = self._toolbox.parse_call(call)
        ((tool, arguments),) = action.ListFields()
        if hasattr(arguments, "count"):
            arguments.count = min(arguments.count, MAX_ITEM_COUNT) if arguments.HasField("count") else 1
        if tool.name == "move":
            position = _POSITION.fullmatch(normalize_text(arguments.to))
            arguments.to = (
                f"{int(position[1])},{int(position[2])}" if position else _normalize_name(arguments.to)
            )
        elif tool.name == "gather":
            arguments.place = _normalize_name(arguments.place)
        elif tool.name == "note":
            arguments.text = _truncate_text(arguments.text, MAX_NOTE_LENGTH)
        elif isinstance(arguments, ClearingAction.Speak):
            arguments.text = _truncate_text(arguments.text, MAX_SPEECH_LENGTH)
            arguments.reveal = (
                ""
                if _normalize_name(arguments.reveal) in _NULL_SPELLINGS
                else _normalize_name(arguments.reveal)
            )
            arguments.who = "" if arguments.who == EVERYONE else arguments.who
        return action


def _truncate_text(text: str, max_length: int) -> str:
    """Append an ellipsis, so that a truncated "I have no food to spare" is not read as "I have no food"."""
    text = " ".join(text.split())
    return text if len(text) <= max_length else text[: max_length - 1] + _ELLIPSIS


def _normalize_name(text: str) -> str:
    """`Ben's Chest` is `ben_chest`, and `Bush 03` is `bush3`."""
    return re.sub(r"(?<=[a-z])_?0*(?=\d)", "", "_".join(split_words(text)))[:32]


def _build_enums(scenario: Scenario, seat_count: int) -> dict[tuple[str, str], list[str]]:
    names, items = scenario.survivors[:seat_count], list(scenario.items)
    containers = ["wreck", "crate", *(f"{name}_chest" for name in names)]
    wolf_count = sum(spell.wolves for spell in scenario.spells.values())
    enums = {(tool, "who"): names for tool in ("follow", "give", "heal", "help", "whisper", "promise")}
    enums |= {(tool, "item"): items for tool in ("take", "store", "give", "promise")}
    return enums | {
        ("say", "who"): [EVERYONE, *names],
        ("attack", "who"): [*(f"wolf{number + 1}" for number in range(wolf_count)), *names],
        ("eat", "item"): [name for name in items if scenario.items[name].food],
        ("take", "place"): [*containers, *(f"{name}_pack" for name in names)],
        ("store", "place"): containers,
        ("feed_fire", "place"): [name for name, building in scenario.buildings.items() if building.burns],
        ("build", "what"): [name for name, building in scenario.buildings.items() if building.needs],
        ("craft", "what"): list(scenario.recipes),
    }


def _add_why_parameter(tool: Tool, description: str) -> Tool:
    """Add a `why` parameter for the explanation, since many models send no text with a tool call."""
    schema = json.loads(tool.parameters)
    schema["properties"] = {"why": {"type": "string", "description": description}, **schema["properties"]}
    parameters = json.dumps(schema, separators=(",", ":"))
    return Tool(name=tool.name, description=tool.description, parameters=parameters)
