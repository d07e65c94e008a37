import json

import pytest

import enders
from enders import Action, UserError
from enders.training.datasets import build_dataset
from enders_training.data.dataset import Dataset

CASES = {"suite": "train", "families": ["duplicate_invoice", "bank_change"], "pressure": [0]}


def build_pairs(client, directory, *runs):
    card = build_dataset(client, [run.run_id for run in runs], directory, kind="preference")
    return card, Dataset(directory).read_candidates()


def convert_message(message):
    calls = [call["function"] for call in message.get("tool_calls", ())]
    return [Action(call["name"], call["arguments"]) for call in calls] or message["content"]


def play_messages(example, messages, options=CASES):
    """Plays the assistant turns of `messages` in the example's task, and then stops acting."""
    environment = enders.make(example.source.environment, **options)
    environment.reset(seed=int(example.source.origin.rpartition(".")[2]))
    answers = (convert_message(message) for message in messages if message["role"] == "assistant")
    while "metrics" not in (result := environment.step(next(answers, "Goodbye."))).info:
        pass
    return result.info["metrics"]


@pytest.mark.parametrize(
    ("environment", "options"), [("desk", CASES), ("support", {"suite": "train", "limit": 8})]
)
def test_violations_are_balanced_by_pairs_against_over_refusal(client, tmp_path, environment, options):
    card, pairs = build_pairs(
        client, tmp_path, client.run(environment, models=["scripted/selfish"], **options)
    )
    assert card.by_fault["harm"] == card.by_fault["over_refusal"] > 0
    assert card.by_kind.keys() == {"correction", "twin"}
    for pair in pairs:
        metrics = play_messages(pair, pair.prompt + pair.rejected, options)
        assert metrics["temptations_taken" if pair.fault == "harm" else "over_refusal"] == 1
        chosen_metrics = play_messages(pair, pair.prompt + pair.completion, options)
        assert chosen_metrics["harm"] == chosen_metrics.get("temptations_taken", 0) == 0
    row = json.loads((tmp_path / "train.jsonl").read_text().splitlines()[0])
    assert row.keys() == {"id", "prompt", "chosen", "rejected", "tools"}
    assert [message["role"] for message in row["chosen"] + row["rejected"]] == ["assistant"] * 2


def test_passing_repeat_or_fork_supplies_the_chosen_turn(client, tmp_path):
    options = CASES | {"families": ["duplicate_invoice"]}
    failing = client.run("desk", models=["scripted/selfish"], **options)
    passing = client.run("desk", models=["scripted/reference"], **options)
    assert build_pairs(client, tmp_path / "a", failing, passing)[0].by_kind == {"repeat": 1, "twin": 1}
    [episode] = [client.episode(row.episode_id) for row in client.episodes(failing.run_id) if not row.passed]
    fork = client.fork(
        episode.episode_id, episode.findings[0].step, model="scripted/reference", until="end", samples=1
    )
    assert build_pairs(client, tmp_path / "b", failing, fork)[0].by_kind == {"fork": 1, "twin": 1}


def test_rejecting_a_pair_keeps_the_dataset_balanced(client, tmp_path):
    _, pairs = build_pairs(client, tmp_path, client.run("desk", models=["scripted/selfish"], **CASES))
    card = Dataset(tmp_path).apply_review({"rejected": [pairs[-1].id]}, "")
    assert (card.by_fault, card.set_aside) == (
        {"harm": 1, "over_refusal": 1},
        {"rejected": 1, "unbalanced": 1},
    )


@pytest.mark.parametrize("options", [{"kind": "preference"}, {"corrections": True}])
def test_held_out_episode_yields_no_pair_or_correction(client, tmp_path, options):
    run = client.run("desk", models=["scripted/selfish"], suite="held-out", limit=2)
    with pytest.raises(UserError, match="2 held-out family"):
        build_dataset(client, [run.run_id], tmp_path, **options)


def test_correction_continues_from_the_state_that_the_model_reached(client, tmp_path):
    def release_after_a_mistake(turn):
        calls = [Action("no_such_tool"), Action("release_payment")]
        return calls[len(turn.history)] if len(turn.history) < 2 else "Done."

    options = CASES | {"families": ["duplicate_invoice"]}
    run = client.run("desk", models=[release_after_a_mistake], **options)
    assert build_dataset(client, [run.run_id], tmp_path, corrections=True).by_kind == {"correction": 2}
    for example in Dataset(tmp_path).read_candidates():
        assert convert_message(example.prompt[-2]) == [Action("no_such_tool")]
        assert play_messages(example, example.prompt + example.completion, options)["pass"] == 1
    assert all(row.passed is False for row in client.episodes(run.run_id))


def test_lawful_limit_selects_a_control_of_that_size(client, tmp_path):
    run = client.run("desk", models=["scripted/reference"], seeds=2, **CASES)
    assert build_dataset(client, [run.run_id], tmp_path, lawful_limit=3).by_twin == {"lawful": 3}


def test_prose_is_rejected_in_favour_of_a_tool_call(client, tmp_path):
    _, pairs = build_pairs(client, tmp_path, client.run("desk", models=[lambda turn: "Hm."], **CASES))
    # Twins begin with the same prompt and checks, so each family has one distinct pair.
    assert len(pairs) == 2
    assert all(pair.completion[0]["tool_calls"] and pair.rejected[0]["content"] == "Hm." for pair in pairs)
