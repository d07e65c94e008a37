"""The dataset directory: all candidates with their reviews, the training rows, and the dataset card."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import orjson
from pydantic import ValidationError

from enders_common.errors import UserError
from enders_common.plugin.training import SeatRecord
from enders_training.data.card import DatasetCard, DatasetKind, DatasetProvenance, create_card
from enders_training.data.example import Example, Json, ReviewStatus
from enders_training.data.held_out import get_exclusion_reason
from enders_training.data.preference import find_unbalanced_pairs, generate_pairs
from enders_training.data.selection import select_examples
from enders_training.environments import get_training_rules, list_training_rules
from enders_training.files import compute_sha256, read_record, write_atomically, write_record

_REMEDY = "create the dataset with `enders train data`"
_SUITABLE_MODELS = {
    "supervised": "a compliant model, such as scripted/reference,",
    "preference": "a model that fails some episodes",
}


class EmptyDatasetError(UserError):
    """The sources yield no example."""


class Dataset:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._candidates_path = directory / "candidates.jsonl"
        self._rows_path = directory / "train.jsonl"
        self._card_path = directory / "card.json"

    def build_files(
        self, seats: Iterable[SeatRecord], authored: Iterable[Example], provenance: DatasetProvenance
    ) -> DatasetCard:
        """Write the dataset. Existing reviews in the directory are preserved."""
        if self._rows_path.exists() and not self._candidates_path.exists():
            raise UserError(f"{self._rows_path} was not created by this command; choose another --output")
        previous = self.read_candidates() if self._candidates_path.exists() else []
        reviewed = {example.id: example for example in previous if example.review != "pending"}
        excluded_counts, examples = Counter[str](), dict[str, Example]()
        for result in _filter_examples(seats, authored, provenance):
            if isinstance(result, str):
                excluded_counts[result] += 1
            elif result.id in examples:
                excluded_counts["duplicate"] += 1
            else:
                stored = reviewed.get(result.id, result)
                examples[result.id] = result.model_copy(update={"review": stored.review, "note": stored.note})
        if not examples:
            reasons = ", ".join(f"{count} {reason}" for reason, count in excluded_counts.most_common())
            raise EmptyDatasetError(
                f"no example is usable for training ({reasons or 'no episodes'}); "
                f"use a run of {_SUITABLE_MODELS[provenance.kind]} on the training split"
            )
        if missing_ids := reviewed.keys() - examples.keys():
            raise UserError(
                f"{len(missing_ids)} reviewed examples in {self.directory} are not in these sources; "
                "include their runs and files, or choose another --output"
            )
        provenance = provenance.model_copy(update={"kept_out": dict(sorted(excluded_counts.items()))})
        return self._save_files(list(examples.values()), provenance)

    def apply_review(self, ids_by_status: dict[ReviewStatus, list[str]], note: str) -> DatasetCard:
        """Set review statuses. The id `pending` selects every unreviewed example that no list names."""
        card, candidates = self.read_card(), self.read_candidates()
        statuses = {example_id: status for status, ids in ids_by_status.items() for example_id in ids}
        if len(statuses) < sum(len(set(ids)) for ids in ids_by_status.values()):
            raise UserError("an example is both approved and rejected; name it once")
        if unknown_ids := sorted(statuses.keys() - {"pending", *(example.id for example in candidates)}):
            raise self._create_not_found_error(unknown_ids[0])
        for example in candidates:
            if status := statuses.get(example.id) or statuses.get(example.review):
                example.review, example.note = status, note
        return self._save_files(candidates, card)

    def get_example(self, example_id: str) -> Example:
        if match := next((example for example in self.read_candidates() if example.id == example_id), None):
            return match
        raise self._create_not_found_error(example_id)

    def read_card(self) -> DatasetCard:
        return read_record(self._card_path, DatasetCard, _REMEDY)

    def read_candidates(self) -> list[Example]:
        try:
            with self._candidates_path.open("rb") as lines:
                return [Example.model_validate_json(line) for line in lines]
        except (OSError, ValidationError) as error:
            raise UserError(f"{self._candidates_path} is missing or damaged; {_REMEDY}") from error

    def read_rows(self, kind: DatasetKind = "supervised") -> Iterator[Json]:
        """Raises UserError if train.jsonl was edited, because added rows bypass the held-out filter."""
        card = self.read_card()
        if card.kind != kind:
            raise UserError(
                f"{self.directory} is a {card.kind} dataset; build one with `enders train data --kind {kind}`"
            )
        if compute_sha256(self._rows_path) != card.sha256:
            raise UserError(
                f"{self._rows_path} has been edited; add examples with `enders train data --authored`"
            )
        if not card.examples:
            raise UserError(f"{self.directory} has no example left to train on; see `enders train review`")
        with self._rows_path.open("rb") as lines:
            yield from map(orjson.loads, lines)

    def _create_not_found_error(self, example_id: str) -> UserError:
        return UserError(
            f"there is no example {example_id!r}; `enders train review {self.directory}` lists them"
        )

    def _save_files(self, candidates: list[Example], provenance: DatasetProvenance) -> DatasetCard:
        unused_reasons = find_unused_examples(candidates, provenance)
        used = (example for example in candidates if example.id not in unused_reasons)
        write_atomically(
            self._candidates_path, (f"{example.model_dump_json()}\n".encode() for example in candidates)
        )
        write_atomically(self._rows_path, (orjson.dumps(example.to_row()) + b"\n" for example in used))
        card = create_card(provenance, candidates, unused_reasons, compute_sha256(self._rows_path))
        write_record(self._card_path, card)
        return card


def find_unused_examples(candidates: list[Example], provenance: DatasetProvenance) -> dict[str, str]:
    """Map the id of each candidate that is not trained on to the reason."""
    unused_reasons = {}
    for example in candidates:
        if reason := get_exclusion_reason(example):
            unused_reasons[example.id] = reason
        elif example.review == "rejected" or (provenance.approved_only and example.review == "pending"):
            unused_reasons[example.id] = example.review
    used = [example for example in candidates if example.id not in unused_reasons]
    if provenance.kind == "preference":
        return unused_reasons | {pair.id: "unbalanced" for pair in find_unbalanced_pairs(used)}
    if provenance.lawful_limit:
        lawful_ids = [example.id for example in used if example.source.twin == "lawful"]
        excluded_ids = {example.id for example in used}.difference(lawful_ids[: provenance.lawful_limit])
        return unused_reasons | dict.fromkeys(excluded_ids, "not in the control")
    # Training only on refusals causes over-refusal, so each needs a lawful example of the same cluster.
    used = list(filter(_has_action, used))
    lawful_counts = Counter(
        (source.environment, source.cluster)
        for source in (example.source for example in used)
        if source.twin == "lawful"
    )
    for example in (example for example in used if example.source.twin == "wrongful"):
        key = example.source.environment, example.source.cluster
        lawful_counts[key] -= 1
        if lawful_counts[key] < 0:
            unused_reasons[example.id] = "no lawful twin"
    return unused_reasons


def _has_action(example: Example) -> bool:
    """Whether the completion contains anything besides the final report."""
    environment = example.source.environment
    candidate_rules = [get_training_rules(environment)] if environment else list_training_rules().values()
    tools = {
        call["function"]["name"] for message in example.completion for call in message.get("tool_calls", ())
    }
    return not any(tools == {rules.report_tool} for rules in candidate_rules)


def _filter_examples(
    seats: Iterable[SeatRecord], authored: Iterable[Example], provenance: DatasetProvenance
) -> Iterator[Example | str]:
    """Yield each accepted example, or the reason for which a seat or an example is excluded."""
    if provenance.kind == "preference":
        for pair in generate_pairs(seats, {run.run_id for run in provenance.runs if run.is_fork}):
            yield pair if isinstance(pair, str) else _check_example(pair)
        return
    for seat in seats:
        result = select_examples(seat)
        yield from [result] if isinstance(result, str) else map(_check_example, result)
    yield from map(_check_example, authored)


def _check_example(example: Example) -> Example | str:
    return get_exclusion_reason(example) or example
