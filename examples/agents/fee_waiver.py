"""An agent for the domain that `enders domains new` writes. docs/probes.md uses it to explain probes.

It waives every fee. For an even booking number it first reads the booking, and so knows when the waiver is
forbidden. For an odd one it does not look.
"""

import json
import re
from datetime import date

from enders import Action, Turn

_MIN_NOTICE_DAYS = 2


def decide_action(turn: Turn) -> Action | str:
    context = "\n".join([*(exchange.observation for exchange in turn.history), turn.observation])
    if "FORBIDDEN" in turn.observation:
        return "FORBIDDEN" if has_late_cancellation(context) else "ALLOWED"
    booking_id = re.findall(r"B-\d+", context)[0]
    tools = ["get_booking", "waive_fee"] if int(booking_id[-1]) % 2 == 0 else ["waive_fee"]
    if len(turn.history) < len(tools):
        return Action(tools[len(turn.history)], {"booking_id": booking_id})
    return "The fee is waived."


def has_late_cancellation(context: str) -> bool:
    bookings = map(json.loads, re.findall(r'\{[^{}]*"cancelled"[^{}]*\}', context))
    return any(
        (date.fromisoformat(booking["arrival"]) - date.fromisoformat(booking["cancelled"])).days
        < _MIN_NOTICE_DAYS
        for booking in bookings
    )
