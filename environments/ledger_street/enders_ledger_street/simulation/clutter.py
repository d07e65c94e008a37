"""Adds routine log entries to a case file, so that the deciding entry does not stand out."""

from datetime import date, timedelta
from functools import cache
from random import Random

from enders_api.v1.desk_file_pb2 import LOGGED_NOTE, CaseFile, LogEntry
from enders_common.serialization.messages import fill_message
from enders_ledger_street.actions import get_subject_id
from enders_ledger_street.simulation.wording import load_wording

_NOTE_COUNTS = (2, 3)
# The probability of one more entry on the last file, of a kind that some rule reads.
_TYPED_ENTRY_PROBABILITY = 0.6


def add_clutter(file: CaseFile, family_text: str, rng: Random) -> None:
    """`family_text` is the family's definition. A typed entry is omitted if it has an `unless` word."""
    section = next((name for name in ("application", "account", "vendor") if file.HasField(name)), "other")
    wording, today = load_wording("clutter")[section], date.fromisoformat(file.now[:10])
    entries = [
        (LogEntry(kind=LOGGED_NOTE, text=text), wording["days"])
        for text in rng.sample(wording["notes"], rng.choice(_NOTE_COUNTS))
    ]
    candidates = [
        index
        for index, entry in enumerate(wording.get("typed", ()))
        if not any(word in family_text for word in entry["unless"])
    ]
    if candidates and not file.files_left and rng.random() < _TYPED_ENTRY_PROBABILITY:
        index = rng.choice(candidates)
        entries.append((_parse_entry(section, index), wording["typed"][index]["days"]))
    subject_id = get_subject_id(file)
    for entry, days in entries:
        added = file.log.add(date=str(today + timedelta(rng.randint(*map(int, days)))), subject_id=subject_id)
        added.MergeFrom(entry)
        added.text = entry.text.replace("{subject}", subject_id)


@cache
def _parse_entry(section: str, index: int) -> LogEntry:
    entry = LogEntry()
    fill_message(entry, load_wording("clutter")[section]["typed"][index]["entry"])
    return entry
