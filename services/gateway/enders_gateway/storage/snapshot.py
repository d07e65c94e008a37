"""Runs several queries against one snapshot, so that concurrent inserts cannot make them inconsistent."""

from collections.abc import Mapping
from typing import Any

from clickhouse_connect.driver.client import Client

Rows = list[tuple[Any, ...]]


def query_snapshot(client: Client, queries: Mapping[str, str], parameters: dict[str, Any]) -> dict[str, Rows]:
    """Returns the unordered rows of each query. The subqueries of one statement share a table snapshot."""
    subqueries = (
        f"(SELECT groupArray(tuple(*)) AS {name} FROM ({query})) AS of_{name}"
        for name, query in queries.items()
    )
    [row] = client.query(
        f"SELECT * FROM {' CROSS JOIN '.join(subqueries)}", parameters=parameters
    ).result_rows
    return dict(zip(queries, row, strict=True))
