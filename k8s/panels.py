"""Builders for Grafana panels that query Prometheus or ClickHouse.

`grafana-foundation-sdk` is pinned to its Grafana 11.6 build. The 0.0.x releases hide panel legends by default
and deprecate the `Dashboard` builder.
"""

from grafana_foundation_sdk.builders import prometheus, table, timeseries
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.cog.variants import Dataquery
from grafana_foundation_sdk.models.dashboard import DataSourceRef

_PROMETHEUS = DataSourceRef("prometheus", "prometheus")
_CLICKHOUSE = DataSourceRef("grafana-clickhouse-datasource", "clickhouse")
# Values of the ClickHouse plugin's `format` query field.
_TIME_SERIES_FORMAT, _TABLE_FORMAT = 0, 1


class _SqlQuery(Dataquery, Builder[Dataquery]):
    def __init__(self, sql: str, result_format: int) -> None:
        self._fields = {
            "refId": "A",
            "editorType": "sql",
            "format": result_format,
            "rawSql": " ".join(sql.split()),
        }

    def build(self) -> Dataquery:
        return self

    def to_json(self) -> dict[str, object]:
        return self._fields


def build_graph(title: str, unit: str, queries: dict[str, str], description: str = "") -> timeseries.Panel:
    """Build a Prometheus time series panel. `queries` maps each legend to its PromQL expression."""
    panel = timeseries.Panel().title(title).description(description).unit(unit).min(0).datasource(_PROMETHEUS)
    for ref_id, (legend, query) in zip("ABCD", queries.items(), strict=False):
        panel.with_target(prometheus.Dataquery().ref_id(ref_id).expr(query).legend_format(legend).range())
    return panel.span(12).height(8)


def build_sql_graph(title: str, unit: str, sql: str, description: str) -> timeseries.Panel:
    panel = timeseries.Panel().title(title).description(description).unit(unit).min(0).datasource(_CLICKHOUSE)
    return panel.with_target(_SqlQuery(sql, _TIME_SERIES_FORMAT)).span_nulls(True).span(12).height(9)


def build_sql_table(title: str, sql: str, description: str = "") -> table.Panel:
    panel = table.Panel().title(title).description(description).datasource(_CLICKHOUSE)
    return panel.with_target(_SqlQuery(sql, _TABLE_FORMAT)).span(24).height(9)
