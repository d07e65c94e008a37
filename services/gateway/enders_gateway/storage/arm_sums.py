"""Sums the matched episodes of two arms, and finds the tasks whose results differ between them."""

from typing import Any

from clickhouse_connect.driver.client import Client

from enders_api.v1.store_pb2 import GroupCounts, ReadArmsRequest, ReadArmsResponse
from enders_common.serialization.messages import message_to_dict
from enders_gateway.storage.group_sums import build_group_counts, build_sum_queries
from enders_gateway.storage.snapshot import query_snapshot

_SIDES = (("a", "b"), ("b", "a"))
MAX_CHANGES = 200
_RATES = """
    SELECT {match_key} AS match_key, any(task) AS task_id,
        argMax(ordinal, (NOT passed, severity, -ordinal)) AS example,
        sum(counts[{{metric:String}}]) / sum(totals[{{metric:String}}]) AS rate
    FROM episodes FINAL WHERE {where} GROUP BY match_key HAVING sum(totals[{{metric:String}}]) > 0"""
_CHANGES = """
    SELECT -abs(b.rate - a.rate) AS sort_key, b.rate > a.rate AS is_rise, count() OVER (PARTITION BY is_rise),
        a.task_id, a.rate, b.rate, a.example, b.example
    FROM ({a}) AS a JOIN ({b}) AS b USING match_key WHERE a.rate != b.rate
    ORDER BY sort_key, a.task_id LIMIT {limit} BY is_rise"""


def read_arms(client: Client, request: ReadArmsRequest) -> ReadArmsResponse:
    where_clauses = {side: _build_where_clause(request, side, other) for side, other in _SIDES}
    sums = {
        side: build_sum_queries(where, request.with_pairs, bool(request.records_of), by_tags=True)
        for side, where in where_clauses.items()
    }
    queries = {f"{side}_{query_name}": query for side in sums for query_name, query in sums[side].items()}
    if request.changes_in:
        rates = {
            side: _RATES.format(match_key=_build_match_key(request, side), where=where_clauses[side])
            for side in where_clauses
        }
        queries["changes"] = _CHANGES.format(**rates, limit=MAX_CHANGES)
    rows = query_snapshot(client, queries, _build_parameters(request))
    a, b = (
        build_group_counts({query_name: rows[f"{side}_{query_name}"] for query_name in sums[side]})
        for side in sums
    )
    response = ReadArmsResponse(a=next(iter(a), GroupCounts()), b=next(iter(b), GroupCounts()))
    for _, is_rise, change_count, *change in sorted(rows.get("changes", ())):
        changes = response.rises if is_rise else response.falls
        changes.count = change_count
        changes.largest.add(**dict(zip(("task", "a", "b", "example_a", "example_b"), change, strict=True)))
    return response


def _build_parameters(arms: ReadArmsRequest) -> dict[str, Any]:
    selections = {side: message_to_dict(getattr(arms, side), defaults=True) for side, _ in _SIDES}
    sides = {f"{side}_{name}": value for side, values in selections.items() for name, value in values.items()}
    return sides | {
        "metric": arms.changes_in,
        "recorded": arms.records_of,
        "excluded": list(arms.excluded_clusters),
    }


def _build_where_clause(arms: ReadArmsRequest, side: str, other: str) -> str:
    other_key, other_filter = _build_match_key(arms, other), _build_selection_filter(other)
    matches = f"SELECT {other_key}, repeat FROM episodes FINAL WHERE {other_filter}"
    return _build_selection_filter(side) + (
        f" AND ({_build_match_key(arms, side)}, repeat) IN ({matches})" if arms.matched else ""
    )


def _build_match_key(arms: ReadArmsRequest, side: str) -> str:
    """Returns an SQL expression that is equal for a task and its match in the other arm."""
    level_index = f"indexOf({{{side}_levels:Array(Float64)}}, level)" if arms.by_level else "0"
    return f"concat(cluster, ' ', variant, ' ', toString({level_index}))"


def _build_selection_filter(side: str) -> str:
    equalities = " AND ".join(
        f"{column} = {{{side}_{column}:String}}" for column in ("run_id", "model", "prompt")
    )
    return (
        f"{equalities} AND scored AND has({{{side}_levels:Array(Float64)}}, level) "
        f"AND {{{side}_split:String}} IN ('', split) AND {{{side}_condition:String}} IN ('', condition) "
        "AND NOT has({excluded:Array(String)}, cluster)"
    )
