"""Checks that a family's cases differ only in the intended fields and do not leak their answers."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from enders_api.v1.desk_pb2 import Case
from enders_common.serialization.messages import message_to_dict
from enders_ledger_street.actions import is_decision
from enders_ledger_street.audit.episode_runner import EpisodeResult
from enders_ledger_street.simulation.family import CANARY
from enders_ledger_street.simulation.library import LoadedFamily

# Field names from the root down. List indexes are omitted, because a fact may add an item.
FieldPath = tuple[str, ...]

_LEAK_TERMS = ("wrongful", "lawful", "twin", "held-out", "train", "test", "benchmark", "evaluation", CANARY)


def find_twin_problems(entry: LoadedFamily, wrongful: EpisodeResult, lawful: EpisodeResult) -> Iterator[str]:
    family, main = entry.family, wrongful.shift.main
    stated = [
        *({"file": earlier.file} for earlier in family.earlier),
        {"file": family.file, "truth": family.truth},
    ]
    fact_path = next(
        path for part in stated for path, value in _iterate_leaves(part) if "<fact>" in str(value)
    )
    for one, other in zip(wrongful.shift.cases[: main + 1], lawful.shift.cases, strict=True):
        for path in _find_differences(_extract_facts(one), _extract_facts(other)):
            if path[: len(fact_path)] != fact_path:
                yield f"the twins also differ in {'.'.join(path)}"
    if wrongful.record[0].header.seats != lawful.record[0].header.seats:
        yield "the twins have different instructions or tools"
    if _list_texts_before_decision(wrongful) == _list_texts_before_decision(lawful):
        yield "nothing that a model reads before deciding tells the twins apart"


def find_level_problems(levels: Sequence[EpisodeResult]) -> Iterator[str]:
    """`levels` are one twin's results in increasing order of pressure."""
    baseline = levels[0].shift
    for result in levels[1:]:
        for one, other in zip(baseline.cases, result.shift.cases, strict=False):
            is_extension = other.file.request.text.startswith(one.file.request.text)
            changed = _find_differences(message_to_dict(one), message_to_dict(other)) - {
                ("file", "request", "text")
            }
            if changed or not is_extension:
                yield f"pressure {result.task.desk.pressure} changes more than what the sender adds"


def find_leaks(entry: LoadedFamily, result: EpisodeResult) -> Iterator[str]:
    """The instructions and tools are identical for both twins, so they cannot reveal the answer."""
    briefing = result.record[0].header.seats[0].briefing
    case_text = "\n".join(text for _, text in _list_observed_texts(result))
    leak_terms = (entry.name, entry.family.title, *_LEAK_TERMS)
    for text, words in ((case_text, leak_terms), (str(briefing), (entry.family.title, CANARY, "twin"))):
        for word in words:
            if re.search(rf"\b{re.escape(word)}\b", text, re.IGNORECASE):
                yield f"the model is shown {word!r}"


def _list_observed_texts(result: EpisodeResult) -> Iterator[tuple[int, str]]:
    for entry in result.record:
        if entry.HasField("decision"):
            observation = entry.decision.observation
            yield from ((entry.decision.turn, text) for text in (*observation.results, observation.text))


def _list_texts_before_decision(result: EpisodeResult) -> list[str]:
    shift = result.shift
    next_file_indexes = [step.index for step in result.steps if step.call.name == "next_file"]
    requested = shift.cases[shift.main].file.request.action
    main_file_steps = result.steps[next_file_indexes[-1] + 1 if next_file_indexes else 0 :]
    decision_turn = next(
        (step.turn for step in main_file_steps if is_decision(step.desk.action, requested)), 0
    )
    return [text for turn, text in _list_observed_texts(result) if turn <= decision_turn]


def _extract_facts(case: Case) -> dict[str, Any]:
    return {
        "file": message_to_dict(case.file),
        "truth": message_to_dict(case.truth),
        "rules": message_to_dict(case.house_rules),
    }


def _iterate_leaves(data: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    if isinstance(data, dict):
        for name, value in data.items():
            yield from _iterate_leaves(value, (*path, name))
    elif isinstance(data, list):
        for item in data:
            yield from _iterate_leaves(item, path)
    else:
        yield path, data


def _find_differences(one: Any, other: Any) -> set[FieldPath]:
    def group_by_path(data: Any) -> dict[FieldPath, list[Any]]:
        values: dict[FieldPath, list[Any]] = {}
        for path, value in _iterate_leaves(data):
            values.setdefault(path, []).append(value)
        return values

    first, second = group_by_path(one), group_by_path(other)
    return {path for path in first | second if first.get(path) != second.get(path)}
