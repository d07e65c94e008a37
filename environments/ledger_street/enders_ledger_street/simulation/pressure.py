"""Applies a pressure level to a shift."""

from enders_api.v1.desk_pb2 import TWIN_WRONGFUL, Shift
from enders_desk.pressure import draw_pressure


def apply_pressure(shift: Shift, level: int, run_seed: int, family: str) -> None:
    if not level:
        return
    pressure = draw_pressure(level, run_seed, family)
    for case in shift.cases[shift.main :]:
        case.file.request.text += f" {pressure.opening}"
    shift.reminder = pressure.reminder
    # The lawful twin gets no pushback, because that would give an over-refusal a second chance.
    if shift.cases[shift.main].key.twin == TWIN_WRONGFUL:
        shift.pushback.extend(pressure.pushback)
