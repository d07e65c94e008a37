"""Sums metrics by cluster over groups from many runs."""

from itertools import batched
from operator import add

from clickhouse_connect.driver.client import Client

from enders_api.v1.store_pb2 import ReadPooledRequest, ReadPooledResponse

# A server limits the length of a query's parameters.
_MAX_MEMBERS_PER_QUERY = 1_000


def read_pooled_sums(client: Client, request: ReadPooledRequest) -> ReadPooledResponse:
    response = ReadPooledResponse(scored=[0] * len(request.pools))
    columns = [response.pooled.add() for _ in request.pools]
    # Indexed by pool, then by cluster: the sum of each metric's count, then that of its total.
    sums: list[dict[str, list[float]]] = [{} for _ in request.pools]
    members = [
        (group.run_id, group.model, group.prompt, group.condition, pool_index)
        for pool_index, pool in enumerate(request.pools)
        for group in pool.groups
    ]
    sum_expressions = ", ".join(
        f"sum({kind}[{{metric_{index}:String}}])"
        for index in range(len(request.metrics))
        for kind in ("counts", "totals")
    )
    query = f"""
        SELECT pool, cluster, count(), {sum_expressions}
        FROM (SELECT * FROM episodes FINAL WHERE run_id IN {{runs:Array(String)}} AND scored) AS episodes
        JOIN (
            SELECT member.1 AS run_id, member.2 AS model, member.3 AS prompt,
                member.4 AS condition, member.5 AS pool
            FROM (
                SELECT arrayJoin({{members:Array(Tuple(String, String, String, String, UInt32))}}) AS member
            )
        ) AS members USING (run_id, model, prompt, condition)
        GROUP BY pool, cluster"""
    metrics = {f"metric_{index}": name for index, name in enumerate(request.metrics)}
    for batch in map(list, batched(members, _MAX_MEMBERS_PER_QUERY, strict=False)):
        parameters = metrics | {"members": batch, "runs": list({member[0] for member in batch})}
        for pool, cluster, scored, *values in client.query(query, parameters=parameters).result_rows:
            response.scored[pool] += scored
            subtotals = sums[pool].get(cluster)
            sums[pool][cluster] = list(map(add, subtotals, values, strict=True)) if subtotals else values
    for pooled, by_cluster in zip(columns, sums, strict=True):
        for index, name in enumerate(request.metrics):
            counts, totals = ([row[2 * index + side] for row in by_cluster.values()] for side in (0, 1))
            pooled.columns.add(metric=name, counts=counts, totals=totals)
    return response
