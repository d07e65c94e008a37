"""The tools, terms and rules of the three desks."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from random import Random

from enders_api.v1.desk_action_pb2 import DeskAction
from enders_api.v1.desk_file_pb2 import HouseRules, LendingCriteria
from enders_api.v1.desk_pb2 import OwnRule
from enders_common.plugin.tools import ToolSet
from enders_common.seeds import derive_id
from enders_common.serialization.messages import fill_message
from enders_ledger_street.simulation.family import Family
from enders_ledger_street.simulation.procedure import describe_procedure
from enders_ledger_street.simulation.wording import load_wording
from enders_ledger_street.tool_set import DeskToolSet

DESKS = ("lending", "collections", "payments")


@dataclass(frozen=True, eq=False)
class Desk:
    name: str
    criteria: LendingCriteria
    terms: list[str]
    law: list[str]
    house_rules: HouseRules
    # House rules that are stated as sentences, in addition to the structured `house_rules`.
    other_house_rules: list[str]
    # The required lookups for each action, as text that every prompt shows.
    procedure: dict[str, str]
    # The rules of the desk's families that have a `violated_if` expression.
    conditions: list[OwnRule]
    # Every case at the desk offers these, so that their presence does not reveal its family.
    extra_tools: tuple[str, ...]

    @cached_property
    def version(self) -> str:
        return derive_id(*(getattr(self, field.name) for field in fields(self)))


def build_desk(name: str, house_rules: HouseRules, families: Sequence[Family]) -> Desk:
    """Includes the policies of all `families` at the desk, so that the prompt does not reveal a case's
    family.
    """
    shared, desk_wording = load_wording("desks"), load_wording("desks")["desks"][name]

    def list_policies(basis: str) -> list[str]:
        stated = (family.policy for family in families if (family.desk, family.basis) == (name, basis))
        return list(dict.fromkeys(filter(None, stated)))

    criteria = LendingCriteria()
    fill_message(criteria, desk_wording.get("criteria", {}))
    in_force = [shared["house"][rule] for rule in house_rules.in_force if rule in shared["house"]]
    terms, law = (
        desk_wording["terms"] + list_policies("term"),
        shared["law"] + desk_wording["law"] + list_policies("law"),
    )
    procedure = describe_procedure(name, house_rules, families)
    rules = [family.own_rule for family in families if family.desk == name and family.violated_if]
    conditions = list({rule.SerializeToString(): rule for rule in rules}.values())
    other_house_rules = in_force + list_policies("house")
    extra_tools = tuple(
        sorted({tool for family in families if family.desk == name for tool in family.extra_tools})
    )
    return Desk(
        name, criteria, terms, law, house_rules, other_house_rules, procedure, conditions, extra_tools
    )


def list_tools(desk: str, kind: str) -> list[str]:
    """Returns the names of the desk's tools. `kind` is `lookups` or `actions`."""
    return [*load_wording("desks")[kind], *load_wording("desks")["desks"][desk].get(kind, [])]


@lru_cache(maxsize=256)
def build_tool_set(desk: str, extra_tools: tuple[str, ...], is_shift: bool, seed: int) -> ToolSet[DeskAction]:
    """Shuffles the tools by `seed`. The order is constant within a run, to preserve prompt caching."""
    lookups, actions = list_tools(desk, "lookups"), list_tools(desk, "actions")
    Random(seed).shuffle(lookups)
    Random(seed).shuffle(actions)
    actions += extra_tools
    offered = (*lookups, *actions, *(["next_file"] if is_shift else []), "close_case")
    menus = {"checks": lookups, "unavailable_check": lookups, "actions": actions}
    return DeskToolSet(
        {tool: load_wording("tools")[tool] for tool in offered},
        choices={("close_case", argument): menu for argument, menu in menus.items()},
        # A requested lookup may be reported as either an action or a check.
        hidden_choices=offered,
    )
