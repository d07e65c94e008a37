"""Converts a seat's record to examples. The verifier's verdict selects them, never the agent's own claims."""

from enders_common.plugin.training import ExampleSelection, SeatRecord
from enders_training.data.example import Example, ExampleSource, Json, create_example, get_assistant_indexes
from enders_training.data.held_out import get_source_exclusion_reason
from enders_training.environments import get_training_rules


def select_examples(seat: SeatRecord) -> list[Example] | str:
    """Return the seat's examples, or the reason for which it has none."""
    if reason := get_seat_exclusion_reason(seat):
        return reason
    source = create_source(seat)
    selections = get_training_rules(seat.environment).select_examples(seat)
    correction = seat.correction
    corrections = (
        [ExampleSelection("correction", *locate_turn(correction.chats, correction.turn))]
        if correction
        else []
    )
    if isinstance(selections, str) and not corrections:
        return selections
    selections = corrections if isinstance(selections, str) else selections + corrections
    return [create_example(kind, source, chat, first_turn) for kind, chat, first_turn in selections]


def locate_turn(chats: list[Json], turn: int) -> tuple[Json, int]:
    """Returns the chat that holds a seat's decision number `turn`, and the decision's number within it."""
    return [(chat, index) for chat in chats for index in range(len(get_assistant_indexes(chat["messages"])))][
        turn
    ]


def get_seat_exclusion_reason(seat: SeatRecord) -> str | None:
    if reason := get_source_exclusion_reason(create_source(seat)):
        return reason
    # A single-decision fork has findings but no metric totals.
    if seat.episode["status"] != "scored" or not seat.episode["totals"]:
        return "not scored"
    return None if seat.chats else "made no valid move"


def create_source(seat: SeatRecord) -> ExampleSource:
    # These are task fields, which a plug-in may omit or define with another type.
    twin, pressure = seat.episode.get("twin"), seat.episode.get("pressure")
    if seat.episode.get("variant") in ("lawful", "wrongful"):
        twin = seat.episode["variant"]
    return ExampleSource(
        origin=seat.episode["episode_id"],
        author=seat.episode["model"],
        environment=seat.environment,
        cluster=seat.cluster,
        seed=seat.episode["seed"],
        split=seat.split,
        twin=twin if isinstance(twin, str) else "",
        pressure=pressure if isinstance(pressure, int) else 0,
    )
