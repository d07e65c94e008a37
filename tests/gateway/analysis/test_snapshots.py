"""A summary or comparison of a running run reads one consistent snapshot of the store."""

from itertools import count

from clickhouse_connect.driver.client import Client

from benchmarks.desk_endpoint import TOOL_CALLS

COPY_EPISODES_SQL = """INSERT INTO episodes SELECT * REPLACE ('growing' AS run_id)
          FROM (SELECT * FROM episodes FINAL WHERE run_id = 'grown' AND ordinal < {})"""


def test_results_are_consistent_when_episodes_are_scored_between_queries(
    client, desk_endpoint, monkeypatch, no_drain
):
    study = desk_endpoint.options | {"models": ["vllm/a", "vllm/b"], "limit": 8, "repeats": 3}
    # Without follow-up messages, every episode has the same number of decisions.
    study["pressure"] = [0]
    client.run("desk", run_id="grown", **study)
    desk_endpoint.block_from_turn = 0
    client.launch("desk", run_id="growing", concurrency=2, **study)
    query, sizes = Client.query, count(4, 3)

    def insert_episodes_and_query(store, text, **options):
        if "FROM episodes" in text:
            store.command(COPY_EPISODES_SQL.format(next(sizes)))
        return query(store, text, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Client, "query", insert_episodes_and_query)
        groups, [contrast] = client.summary("growing").groups, client.compare("growing").contrasts
    client.cancel("growing")
    client.delete("growing")
    for group in groups:
        repeat_count = sum(group.metrics[f"pass^{k}"].n for k in (1, 2, 3))
        assert 0 < group.scored == repeat_count == group.decisions / len(TOOL_CALLS) < 24
        assert group.metrics["pair_pass"].n == group.scored // 2
    assert 0 < contrast.a.episodes == contrast.b.episodes < 24
