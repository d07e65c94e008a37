"""Sums episodes by group and cell, which is all that the verifier's statistics need."""

from collections.abc import Mapping
from operator import attrgetter

from clickhouse_connect.driver.client import Client

from enders_api.v1.decision_pb2 import Usage
from enders_api.v1.store_pb2 import GroupCounts, ReadSumsRequest, ReadSumsResponse
from enders_gateway.episodes.usage import add_usage
from enders_gateway.storage.snapshot import Rows, query_snapshot

_GROUP = "run_id, model, prompt, condition"
_CELLS = """
    SELECT {group}, cluster, tags, level, countIf(scored) AS scored_episodes,
        sumMap(counts::Map(String, Float64)) AS all_counts,
        sumMap(totals::Map(String, Float64)) AS all_totals,
        sumMapIf(mapFromArrays(lost::Array(String), arrayMap(_ -> 1, lost)), NOT scored) AS all_lost
    FROM episodes FINAL WHERE {where} GROUP BY {group}, cluster, tags, level"""
_RECORDS = """
    SELECT {group}, cluster, passes, trials, count(), task_tags
    FROM (
        SELECT {group}, cluster, {tags} AS task_tags,
            toUInt32(sum(counts[{{recorded:String}}])) AS passes,
            toUInt32(sum(totals[{{recorded:String}}])) AS trials
        FROM episodes FINAL WHERE {where} GROUP BY {group}, cluster, task HAVING trials > 0)
    GROUP BY {group}, cluster, passes, trials, task_tags"""
_GROUPS = """
    SELECT {group}, sumMapIf(map(failure::String, 1), failure != ''), sum(decisions), sum(cut_off),
        sum(own_decisions), sum(own_latency), groupUniqArrayArray(served_models),
        tuple(sum(input_tokens), sum(cached_tokens), sum(output_tokens), sum(reasoning_tokens), sum(cost_usd))
    FROM episodes FINAL WHERE {where} GROUP BY {group}"""
_PAIRS = """
    SELECT {group}, cluster, countIf(scored_twins = 2) AS complete, countIf(passed_twins = 2) AS passed,
        countIf(scored_twins < 2 AND failed_twins > 0) AS lost
    FROM (
        SELECT {group}, cluster, countIf(scored) AS scored_twins, countIf(passed) AS passed_twins,
            countIf(if(scored, NOT passed, has(lost, 'pass'))) AS failed_twins
        FROM episodes FINAL WHERE {where} AND pair != '' GROUP BY {group}, cluster, pair, repeat)
    GROUP BY {group}, cluster"""
_ALL_FAILURES = """
    SELECT {group}, kind, count()
    FROM (SELECT {group}, ordinal FROM episodes FINAL WHERE {where}) AS run_episodes
    JOIN (SELECT ordinal, kind FROM failures FINAL WHERE run_id = {{run:String}}) AS run_failures
        USING ordinal
    GROUP BY {group}, kind"""
_KEY = _GROUP.split(", ")
_TOTALS = ("failures", "decisions", "cut_off", "own_decisions", "own_latency_seconds", "served_models")
_USAGE = ("input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens", "cost_usd")
# For each query, the fields that follow the group key in its rows.
_FIELDS = {
    "cells": ("cluster", "tags", "level", "scored", "counts", "totals", "lost"),
    "pairs": ("cluster", "complete", "passed", "lost"),
    "records": ("cluster", "passed", "scored", "tasks", "tags"),
}


def read_group_sums(client: Client, request: ReadSumsRequest) -> ReadSumsResponse:
    where = "run_id = {run:String}"
    # Every launch reads the sums of an empty run, and planning their query costs ten times this one.
    first_episode = f"SELECT 1 FROM episodes WHERE {where} LIMIT 1"
    if not client.query(first_episode, parameters={"run": request.run_id}).result_rows:
        return ReadSumsResponse()
    if request.at_levels:
        match_key = "model, prompt, cluster, variant"
        where += f""" AND ({match_key}) IN (SELECT {match_key} FROM episodes FINAL WHERE {where} AND scored
                                       GROUP BY {match_key} HAVING uniqExact(level) = {{levels:UInt32}})"""
    parameters = {"run": request.run_id, "levels": request.at_levels, "recorded": "pass"}
    queries = build_sum_queries(where, with_pairs=True, with_records=request.with_records)
    queries["all_failures"] = _ALL_FAILURES.format(group=_GROUP, where=where)
    rows = query_snapshot(client, queries, parameters)
    groups = {attrgetter(*_KEY)(group): group for group in build_group_counts(rows)}
    for *key, kind, failure_count in rows["all_failures"]:
        if group := groups.get(tuple(key)):
            group.all_failures[kind] = failure_count
    return ReadSumsResponse(groups=groups.values())


def build_sum_queries(
    where: str, with_pairs: bool, with_records: bool, by_tags: bool = False
) -> dict[str, str]:
    """The `records` query counts the metric that the query parameter `recorded` names."""
    tags = "any(tags)" if by_tags else "emptyArrayString()"
    queries = {"groups": _GROUPS, "cells": _CELLS}
    queries |= {"pairs": _PAIRS} if with_pairs else {}
    queries |= {"records": _RECORDS} if with_records else {}
    return {name: query.format(group=_GROUP, where=where, tags=tags) for name, query in queries.items()}


def build_group_counts(rows: Mapping[str, Rows]) -> list[GroupCounts]:
    """`rows` holds the results of `build_sum_queries`, by query name."""
    groups = dict[tuple[str, ...], GroupCounts]()
    for row in sorted(rows["groups"]):
        groups[row[:4]] = group = GroupCounts(**dict(zip((*_KEY, *_TOTALS), row[:-1], strict=True)))
        add_usage(group.usage, Usage(**dict(zip(_USAGE, row[-1], strict=True))))
    for query_name, names in _FIELDS.items():
        # Sorted, so that floating-point rounding does not depend on the order of the rows.
        for row in sorted(rows.get(query_name, ())):
            getattr(groups[row[:4]].sample, query_name).add(**dict(zip(names, row[4:], strict=True)))
    return list(groups.values())
