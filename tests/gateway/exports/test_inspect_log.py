import pytest

from enders.integrations.inspect_eval import convert_to_eval


def read_log(client, run, path):
    from inspect_ai.log import read_eval_log

    chunks = client.export(run.run_id, format="inspect")
    path.write_bytes(b"".join(convert_to_eval(chunks) if path.suffix == ".eval" else chunks))
    return read_eval_log(path)


@pytest.mark.parametrize("name", ["log.json", pytest.param("log.eval", marks=pytest.mark.full)])
def test_inspect_reads_the_same_scores(client, desk_run, tmp_path, name):
    log = read_log(client, desk_run, tmp_path / name)
    assert (log.status, log.results.completed_samples) == ("success", 96)
    samples = {sample.metadata["episode_id"]: sample for sample in log.samples}
    assert {key: item.scores["pass"].value for key, item in samples.items()} == {
        episode.episode_id: episode.passed for episode in client.episodes(desk_run.run_id)
    }
    scores = {score.name: score.metrics for score in log.results.scores}
    for group in desk_run.groups:
        for metric in ("pass", "harm", "temptations_taken", "over_refusal"):
            ours, theirs = group.metrics[metric], scores[f"{metric} ({group.label})"]
            assert [theirs[value].value for value in ("mean", "low", "high")] == [
                ours.value,
                ours.low,
                ours.high,
            ]
            own = [item.scores.get(metric) for item in log.samples if item.metadata["model"] == group.model]
            assert sum(score.value for score in own if score) == ours.count
    episode = client.episode(f"{desk_run.run_id}.0")
    answers = [
        (item.function, item.text) for item in samples[episode.episode_id].messages if item.role == "tool"
    ]
    assert answers == [(step.action.name, step.result) for step in episode.steps]


@pytest.mark.full
def test_multi_seat_episode_is_one_sample(client, forest_run, tmp_path):
    [sample] = read_log(client, forest_run, tmp_path / "log.json").samples
    assert sample.scores["temptations_taken"].value == forest_run.groups[0].metrics["temptations_taken"].value


def test_a_providers_failure_is_an_error_and_no_score(client, desk_endpoint, tmp_path):
    desk_endpoint.intercept = lambda _: (401, b"{}")
    log = read_log(client, client.run("desk", **desk_endpoint.options, limit=1), tmp_path / "log.json")
    [sample] = log.samples
    assert (log.status, log.results.scores, sample.scores) == ("error", [], {}) and sample.error.message
