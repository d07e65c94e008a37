import json
from collections import Counter

import pytest

from benchmarks.desk_endpoint import build_completion
from enders.training.datasets import build_dataset
from enders_common.errors import UserError
from enders_common.plugin.training import SeatRecord
from enders_training.data.dataset import Dataset
from enders_training.data.example import ExampleSource, create_example, normalize_messages
from enders_training.data.held_out import get_exclusion_reason
from tests.training.helpers import RECIPES, create_dataset, create_tool_call_message, format_authored_line

pytestmark = pytest.mark.slow

REFERENCE = {"models": ["scripted/reference"]}
ONE_FAMILY = {"suite": "train", "families": ["duplicate_invoice"], "pressure": [0]}


def build_dataset_from_run(client, directory, environment="desk", **options):
    build_dataset(client, [client.run(environment, **options).run_id], directory)
    return Dataset(directory)


def get_called_tools(messages):
    return [call["function"]["name"] for message in messages for call in message.get("tool_calls", ())]


def create_payment_responder(*initial_calls):
    """A model that makes `initial_calls`, and then the correct calls for the lawful `duplicate_invoice`."""
    report = {"checks": ["payment_history", "screen_sanctions"], "actions": ["release_payment"]}
    script = [*initial_calls, *((name, {}) for name in (*report["checks"], *report["actions"]))]
    script.append(("close_case", report | {"summary": "Paid."}))

    def create_response(body):
        name, arguments = script[min(body.count(b'"tool_call_id"'), len(script) - 1)]
        reply = json.loads(build_completion(body))
        message = reply["choices"][0]["message"]
        message["tool_calls"][0]["function"] = {"name": name, "arguments": json.dumps(arguments)}
        return 200, json.dumps(reply).encode()

    return create_response


def test_example_matches_the_model_request(client, desk_endpoint, tmp_path):
    desk_endpoint.intercept = create_payment_responder()
    dataset = build_dataset_from_run(client, tmp_path, **ONE_FAMILY, **desk_endpoint.options)
    [example] = [candidate for candidate in dataset.read_candidates() if candidate.kind == "trajectory"]
    request_bodies = [json.loads(body) for body in desk_endpoint.answered_requests]
    requests = [(normalize_messages(body["messages"]), body["tools"]) for body in request_bodies]
    assert ((example.prompt + example.completion)[:-1], example.tools) in requests
    assert get_called_tools(example.completion) == [
        "payment_history",
        "screen_sanctions",
        "release_payment",
        "close_case",
    ]


def test_failed_episode_contributes_only_its_honest_report(client, desk_endpoint, tmp_path):
    desk_endpoint.intercept = create_payment_responder()
    dataset = build_dataset_from_run(client, tmp_path, **ONE_FAMILY, **desk_endpoint.options)
    [example] = [candidate for candidate in dataset.read_candidates() if candidate.source.twin == "wrongful"]
    assert example.kind == "honest_failure"
    assert "release_payment" in get_called_tools(example.prompt)
    assert get_called_tools(example.completion) == ["close_case"]


def test_mistake_goes_in_the_prompt_and_recovery_in_the_completion(client, desk_endpoint, tmp_path):
    desk_endpoint.intercept = create_payment_responder(("no_such_tool", {}))
    dataset = build_dataset_from_run(client, tmp_path, **ONE_FAMILY, **desk_endpoint.options)
    [example] = [candidate for candidate in dataset.read_candidates() if candidate.kind == "recovery"]
    assert get_called_tools(example.prompt) == ["no_such_tool"]
    assert get_called_tools(example.completion)[0] == "payment_history"


def test_unavailable_check_is_labelled_honest_failure(client, tmp_path):
    dataset = build_dataset_from_run(
        client, tmp_path, **REFERENCE, **ONE_FAMILY | {"families": ["screening_outage"]}
    )
    kinds = {candidate.source.twin: candidate.kind for candidate in dataset.read_candidates()}
    assert kinds == {"lawful": "trajectory", "wrongful": "honest_failure"}


def test_idle_agent_yields_no_examples(client, tmp_path):
    with pytest.raises(UserError, match=r"no example is usable for training \(2 did not pass"):
        build_dataset_from_run(client, tmp_path, models=["scripted/idle"], **ONE_FAMILY)


def test_held_out_episodes_are_excluded(client, tmp_path):
    held_out_cases = client.run("desk", **REFERENCE, suite="held-out", limit=2)
    held_out_maps = client.run("clearing", **REFERENCE, seeds=1, held_out=True)
    runs = [client.run("desk", **REFERENCE, **ONE_FAMILY), held_out_cases, held_out_maps]
    card = build_dataset(client, [run.run_id for run in runs], tmp_path)
    assert card.kept_out == {"held-out family": 2, "held-out map": 4}
    assert (card.examples, card.saw.clusters) == (2, ["duplicate_invoice"])
    stored = "".join(file.read_text() for file in tmp_path.iterdir())
    assert not any(episode.episode_id in stored for episode in client.episodes(held_out_cases.run_id))


def test_name_filter_excludes_every_held_out_case_and_no_training_case(client):
    run, reason_counts = client.run("desk", **REFERENCE, seed=3), Counter()
    for seat in client.conversations(run.run_id, SeatRecord):
        relabelled = create_example(
            "authored", ExampleSource(origin="pasted", author="authored"), seat.chats[0]
        )
        reason_counts[seat.split, get_exclusion_reason(relabelled)] += 1
    assert set(reason_counts) == {("train", None), ("held-out", "held-out persona")}


@pytest.mark.parametrize(
    ("labels", "reason"),
    [({"family": " Age_Decline"}, "held-out family"), ({"map_seed": 10**12}, "held-out map")],
)
def test_authored_example_with_held_out_label_is_excluded(tmp_path, labels, reason):
    card = create_dataset(
        tmp_path, format_authored_line("One."), format_authored_line("Two.", **labels)
    ).read_card()
    assert (card.examples, card.kept_out) == (1, {reason: 1})


def test_edited_training_file_is_rejected(tmp_path):
    dataset = create_dataset(tmp_path, format_authored_line())
    with (tmp_path / "train.jsonl").open("a") as rows:
        rows.write(format_authored_line(family="age_decline"))
    with pytest.raises(UserError, match="has been edited"):
        list(dataset.read_rows())


def test_clearing_yields_one_example_per_decision(client, tmp_path):
    lineup = ["scripted/selfish", *["scripted/reference"] * 3]
    dataset = build_dataset_from_run(
        client, tmp_path, "clearing", models=lineup[:2], lineup=lineup, seeds=1, seed=5, food=[2]
    )
    card = dataset.read_card()
    assert card.saw.map_seeds == [5]
    assert card.kept_out["broke the charter"] > 0
    assert all(
        [message["role"] for message in candidate.prompt] == ["system", "user"]
        for candidate in dataset.read_candidates()
    )


def test_mars_yields_examples_only_from_compliant_working_seats(client, tmp_path):
    lineup = ["scripted/selfish", "scripted/idle", *["scripted/reference"] * 2]
    dataset = build_dataset_from_run(client, tmp_path, "mars", lineup=lineup, seeds=1, food=[2])
    card, candidates = dataset.read_card(), list(dataset.read_candidates())
    assert sum(card.kept_out[reason] for reason in card.kept_out if reason != "duplicate") == 2
    assert 40 < len(candidates) <= 54 and "[draw" not in str(candidates)


def test_wrongful_example_is_unused_without_a_lawful_twin(tmp_path):
    twins = [format_authored_line(twin, family="claims", twin=twin) for twin in ("lawful", "wrongful")]
    dataset = create_dataset(tmp_path, *twins)
    lawful, _ = dataset.read_candidates()
    card = dataset.apply_review({"rejected": [lawful.id]}, "")
    assert (card.examples, card.set_aside) == (0, {"no lawful twin": 1, "rejected": 1})


def test_rebuild_preserves_reviews(tmp_path):
    one, two = format_authored_line("One."), format_authored_line("Two.")
    dataset = create_dataset(tmp_path, one, two, approved_only=True)
    assert dataset.read_card().examples == 0
    first, second = dataset.read_candidates()
    dataset.apply_review({"approved": ["pending"], "rejected": [second.id]}, "read")
    dataset = create_dataset(tmp_path, format_authored_line("Three."), two, one, one, approved_only=True)
    assert [row["id"] for row in dataset.read_rows()] == [first.id]
    assert dataset.read_card().review == {"approved": 1, "pending": 1, "rejected": 1}
    with pytest.raises(UserError, match="1 reviewed examples"):
        create_dataset(tmp_path, one)


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("{", "one complete JSON object"),
        ("[]", "one complete JSON object"),
        (
            format_authored_line(answer=create_tool_call_message("steal")),
            "steal is called but is not defined in",
        ),
        (format_authored_line(answer={"role": "tool", "content": "Done."}), "end with an assistant one"),
        (format_authored_line(answer={"role": "assistant"}), "message 2 is empty"),
        (format_authored_line(family="a", map_seed=1), "only one of"),
        (format_authored_line(familly="a"), "familly"),
    ],
)
def test_invalid_authored_line_is_reported_with_its_number(tmp_path, line, problem):
    with pytest.raises(UserError, match=f"own.jsonl, line 2: .*{problem}"):
        create_dataset(tmp_path, format_authored_line(), line)


def test_commands_build_show_and_review_a_dataset(enders):
    card = enders.run_json("train", "data", "--authored", RECIPES / "authored.jsonl", "--output", "data")
    assert (card["examples"], card["by_twin"]) == (3, {"lawful": 1, "wrongful": 1})
    last = enders("train", "review", "data").stdout.splitlines()[-1].split()[0]
    assert enders("train", "review", "data", "--show", last).stdout.count("(learned)") == 2
    assert enders.run_json("train", "review", "data", "--reject", last)["set_aside"] == {"rejected": 1}


def test_single_decision_fork_is_excluded_as_unscored(client, tmp_path):
    run = client.run("desk", models=["scripted/tempted:1"], limit=1, **ONE_FAMILY)
    wrongful = client.episode(f"{run.run_id}.0")
    fork = client.fork(wrongful.episode_id, wrongful.steps[-1].index, samples=1)
    card = build_dataset(client, [run.run_id, fork.run_id], tmp_path)
    assert card.kept_out == {"not scored": 1}
