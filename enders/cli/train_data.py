"""`enders train data` and `enders train review`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from enders.cli.shared import (
    GatewayUrl,
    Json,
    create_client,
    escape_control_characters,
    print_json,
    split_comma_lists,
)
from enders_common.errors import UserError

if TYPE_CHECKING:
    from enders_training.data.example import Example, ReviewStatus


def create_dataset(
    output: Annotated[Path, Option(metavar="DIR", help="The dataset directory.")],
    runs: Annotated[list[str] | None, Argument(metavar="[RUN]...")] = None,
    kind: Annotated[
        Literal["supervised", "preference"], Option(help="Examples for `sft`, or pairs for `dpo`.")
    ] = "supervised",
    corrections: Annotated[
        bool, Option("--corrections", help="Add the reference agent's continuation of each failed episode.")
    ] = False,
    authored: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Your own examples, as JSONL.")
    ] = None,
    approved_only: Annotated[
        bool, Option("--approved-only", help="Use no example until it is approved.")
    ] = False,
    gateway: GatewayUrl = None,
    json: Json = False,
) -> None:
    """Build a dataset from stored runs and your own examples. Held-out material is always excluded."""
    from enders.cli.train_report import print_card
    from enders.training.datasets import build_dataset

    if not (runs or authored):
        raise UserError("name a run or an --authored file; `enders runs` lists the runs")
    with create_client(gateway) as client:
        card = build_dataset(client, runs or [], output, authored or [], approved_only, kind, corrections)
    (print_json if json else print_card)(card)


def review_dataset(
    directory: Annotated[Path, Argument(metavar="DATASET")],
    show: Annotated[str | None, Option(metavar="ID", help="Print one example.")] = None,
    approve: Annotated[
        list[str] | None, Option(metavar="IDS", help="Example ids, or `pending` for all unreviewed ones.")
    ] = None,
    reject: Annotated[list[str] | None, Option(metavar="IDS", help="Example ids, or `pending`.")] = None,
    note: Annotated[str, Option(help="A review note, stored with these examples.")] = "",
    json: Json = False,
) -> None:
    """List a dataset's examples, read one, or approve and reject them."""
    from enders.cli.train_report import print_card
    from enders_training.data.dataset import Dataset

    dataset = Dataset(directory)
    if approve or reject:
        ids_by_status: dict[ReviewStatus, list[str]] = {
            "approved": split_comma_lists(approve),
            "rejected": split_comma_lists(reject),
        }
        (print_json if json else print_card)(dataset.apply_review(ids_by_status, note))
    elif show:
        (print_json if json else _print_example)(dataset.get_example(show))
    elif json:
        print_json(
            [
                example.model_dump(exclude={"prompt", "completion", "rejected", "tools"})
                for example in dataset.read_candidates()
            ]
        )
    else:
        for example in dataset.read_candidates():
            print(_format_example_line(example))


def _format_example_line(example: Example) -> str:
    source = example.source
    description = " ".join(filter(None, (source.origin, source.cluster, source.twin, example.note)))
    return escape_control_characters(
        f"{example.id}  {example.review:8}  {example.kind:14}  {' '.join(description.split())}"
    )


def _print_example(example: Example) -> None:
    import orjson

    print(_format_example_line(example))
    for index, message in enumerate(example.prompt + example.completion + example.rejected):
        label = " (learned)" if index >= len(example.prompt) and message["role"] == "assistant" else ""
        if label and example.rejected:
            label = " (chosen)" if index == len(example.prompt) else f" (rejected: {example.fault})"
        print(f"\n{message['role']}{label}:")
        calls = (call["function"] for call in message.get("tool_calls", ()))
        lines = [
            *message["content"].splitlines(),
            *(f"-> {call['name']} {orjson.dumps(call['arguments']).decode()}" for call in calls),
        ]
        for line in lines:
            print(f"  {escape_control_characters(line)}")
