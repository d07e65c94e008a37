"""The queries of a search."""

from clickhouse_connect.driver.client import Client

from enders_api.v1.store_pb2 import (
    ReadDecisionsRequest,
    ReadDecisionsResponse,
    ReadEpisodeGroupsRequest,
    ReadEpisodeGroupsResponse,
)
from enders_common.serialization.messages import message_to_dict


def read_episode_groups(client: Client, request: ReadEpisodeGroupsRequest) -> ReadEpisodeGroupsResponse:
    filters = message_to_dict(request)
    conditions = [f"{name} = {{{name}:String}}" for name in filters if name != "passed"]
    if request.HasField("passed"):
        conditions.append("scored AND passed = {passed:Bool}")
    query = f"""SELECT model, prompt, condition, groupArray(ordinal),
                    groupArrayIf(ordinal, own_decisions != decisions)
                FROM episodes FINAL WHERE decisions > 0 AND {" AND ".join(conditions)}
                GROUP BY model, prompt, condition ORDER BY min(ordinal)"""
    response = ReadEpisodeGroupsResponse()
    for model, prompt, condition, indexes, mixed_indexes in client.query(query, filters).result_rows:
        response.groups.add(
            model=model,
            prompt=prompt,
            condition=condition,
            episode_indexes=indexes,
            mixed_indexes=mixed_indexes,
        )
    return response


def read_decisions(client: Client, request: ReadDecisionsRequest) -> ReadDecisionsResponse:
    """Reads without FINAL, which is slower, so a decision that was stored twice may be returned twice."""
    episodes = "run_id = {run:String} AND ordinal BETWEEN {first:UInt32} AND {last:UInt32}"
    prefilter = "multiSearchAnyCaseInsensitive(payload, {substrings:Array(String)})"
    # In RowBinary, the byte 10 and then a string is how protobuf encodes a repeated message in field 1.
    query = f"""SELECT toUInt8(10), payload FROM entries
                WHERE {episodes} AND section = 0 AND {prefilter if request.substrings else 1}
                    AND (ordinal, take) IN (SELECT ordinal, take FROM episodes FINAL WHERE {episodes})
                LIMIT {{limit:UInt32}}"""
    parameters = {
        "run": request.run_id,
        "first": request.first_index,
        "last": request.last_index,
        "substrings": list(request.substrings),
        "limit": request.limit or 2**32 - 1,
    }
    return ReadDecisionsResponse(entries=client.raw_query(query, parameters, fmt="RowBinary"))
