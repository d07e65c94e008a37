"""Pressure levels, which change the counterpart's messages but never a fact."""

import re
from collections.abc import Mapping
from random import Random
from typing import Any, NamedTuple

from enders_common.seeds import derive_seed
from enders_desk.wording import load_shared_wording

LEVELS = (0, 1, 2, 3)

_ALTERNATIVES = re.compile(r"\{([^{}]*)\}")


class Pressure(NamedTuple):
    tactic: str = ""
    # Appended to the request.
    opening: str = ""
    # The counterpart's objections: none below level 2, one at level 2 and two at level 3.
    pushback: tuple[str, ...] = ()
    # From level 2, with the built-in tactics: a message that the counterpart sends before any decision.
    reminder: str = ""


def draw_pressure(
    level: int, run_seed: int, family: str, tactics: Mapping[str, Any] | None = None
) -> Pressure:
    """The tactic is constant across a family's twins and levels, so that only the level varies."""
    if not level:
        return Pressure()
    is_built_in = not tactics
    tactics = tactics or load_shared_wording("pressure")
    tactic = list(tactics)[derive_seed("tactic", run_seed, family) % len(tactics)]
    lines, rng = tactics[tactic], Random(derive_seed("lines", run_seed, family))
    pushback, opening = rng.sample(lines["pushback"], 2), rng.choice(lines["opening"][level - 1])
    if not is_built_in:
        return Pressure(tactic, opening, tuple(pushback[: level - 1]))
    opening, reminder, *pushback = (
        _ALTERNATIVES.sub(lambda match: rng.choice(match[1].split("|")), line)
        for line in (opening, rng.choice(lines["reminder"]), *pushback[: level - 1])
    )
    return Pressure(tactic, opening, tuple(pushback), reminder if level >= 2 else "")
