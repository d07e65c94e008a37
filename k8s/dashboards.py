"""Grafana dashboard definitions. `make dashboards` renders them as JSON for provisioning."""

from pathlib import Path

from grafana_foundation_sdk.builders.dashboard import Dashboard
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.dashboard import Panel

from k8s.panels import build_graph, build_sql_graph, build_sql_table

OUTPUT_DIRECTORY = Path(__file__).parent / "monitoring" / "grafana" / "dashboards"

_ESTIMATE_NOTE = "Point estimates over scored episodes. Use `enders compare` to test a difference."
_RUNS = """(SELECT id AS run_id, toDateTime(created_at) AS began, name, environment, planned, instrument
    FROM enders.runs FINAL WHERE parent = '' AND $__timeFilter(began))"""
_EPISODES = f"""(SELECT run_id, model, prompt, condition, scored, counts, totals, failure, rule, cost_usd
    FROM enders.episodes FINAL WHERE run_id IN (SELECT run_id FROM {_RUNS})) AS episodes"""
_JOINED = f"{_EPISODES} JOIN {_RUNS} AS runs USING run_id"
_GROUP_COLUMNS = "began, run_id, name, model, prompt, condition"


def _format_rate(counter: str, labels: str) -> str:
    return f"sum by ({labels}) (rate({counter}[$__rate_interval]))"


def _format_quantile(quantile: float, histogram: str, labels: str = "le") -> str:
    return f"histogram_quantile({quantile}, {_format_rate(f'{histogram}_bucket', labels)})"


def _format_metric(metric: str) -> str:
    return f"sum(counts['{metric}']) / nullIf(sum(totals['{metric}']), 0)"


def _build_score_query(environment: str, *metrics: str) -> str:
    values = ", ".join(f"round({_format_metric(metric)}, 3) AS {metric}" for metric in metrics)
    return f"""SELECT {_GROUP_COLUMNS}, count() AS scored_episodes, {values} FROM {_JOINED}
        WHERE environment = '{environment}' AND scored
        GROUP BY {_GROUP_COLUMNS} ORDER BY began DESC LIMIT 500"""


def _build_trend_panel(title: str, environment: str, metric: str) -> Builder[Panel]:
    sql = f"""SELECT began AS time,
            concatWithSeparator(' ', name, model, prompt, condition, instrument) AS line,
            {_format_metric(metric)} AS {metric}
        FROM {_JOINED} WHERE environment = '{environment}' AND run_id IN (
            SELECT run_id FROM {_JOINED} GROUP BY run_id HAVING countIf(scored) = any(planned))
        GROUP BY time, run_id, line ORDER BY time"""
    description = f"Complete runs only. Each rules or verifier version is its own series. {_ESTIMATE_NOTE}"
    return build_sql_graph(title, "percentunit", sql, description)


def build_provider_panels() -> list[Builder[Panel]]:
    calls, failures = "enders_brain_call_seconds", "enders_brain_failures_total"
    episode_rate = f"60 * {_format_rate('enders_episodes_total', 'environment, status')}"
    latency = {
        f"{{{{brain}}}} p{percentile}": _format_quantile(percentile / 100, calls, "brain, le")
        for percentile in (50, 90, 99)
    }
    return [
        build_graph("Replies", "reqps", {"{{brain}}": _format_rate(f"{calls}_count", "brain")}),
        build_graph("Decision latency", "s", latency, "Successful calls only, excluding rate-limit delay."),
        build_graph(
            "Failures by kind",
            "reqps",
            {"{{brain}} {{kind}}": f"{_format_rate(failures, 'brain, kind')} > 0"},
        ),
        build_graph("Availability", "bool", {"{{brain}}": "min by (brain) (enders_brain_up)"}),
        build_graph(
            "Tokens per second",
            "short",
            {"{{brain}} {{kind}}": _format_rate("enders_brain_tokens_total", "brain, kind")},
        ),
        build_graph(
            "Cost per hour",
            "currencyUSD",
            {"{{brain}}": f"3600 * {_format_rate('enders_brain_cost_usd_total', 'brain')}"},
            "Includes only calls with a known price.",
        ),
        build_graph(
            "Calls queued by rate limits",
            "short",
            {"{{brain}}": "sum by (brain) (enders_brain_queued_calls)"},
        ),
        build_graph("Episodes finished per minute", "short", {"{{environment}} {{status}}": episode_rate}),
    ]


def build_world_panels() -> list[Builder[Panel]]:
    lateness, writes = "enders_world_tick_lateness_seconds", "enders_store_write_seconds"
    active_episodes = "sum by (environment) (enders_episodes_in_play)"
    return [
        build_graph(
            "Episodes", "short", {"{{environment}}": active_episodes, "queued": "sum(enders_queued_episodes)"}
        ),
        build_graph(
            "Clock speed",
            "short",
            {"{{clock}}": "min by (clock) (enders_world_clock_speed)"},
            "Game seconds per second, for the median world of the slowest process.",
        ),
        build_graph(
            "Live tick lag",
            "s",
            {f"p{percentile}": _format_quantile(percentile / 100, lateness) for percentile in (50, 99)},
        ),
        build_graph(
            "Stale decisions",
            "reqps",
            {"{{reason}}": _format_rate("enders_world_stale_decisions_total", "reason")},
        ),
        build_graph(
            "Store lag",
            "s",
            {"oldest entry": "max(enders_store_lag_seconds)", "p99 write": _format_quantile(0.99, writes)},
        ),
        build_graph("Entries queued for storage", "short", {"entries": "sum(enders_store_queued_entries)"}),
        build_graph(
            "Waiting for unavailable services", "short", {"{{needs}}": "sum by (needs) (enders_waiting)"}
        ),
        build_graph("Spectators", "short", {"streams": "sum(enders_spectators)"}),
        build_graph("Replicas up", "short", {"{{service}}": 'sum by (service) (up{job="enders"})'}),
        build_graph(
            "CPU",
            "short",
            {"{{service}}": _format_rate('process_cpu_seconds_total{job="enders"}', "service")},
        ),
    ]


def build_result_panels() -> list[Builder[Panel]]:
    runs = f"""SELECT began, run_id, name, environment, planned, countIf(scored) AS scored_episodes,
            countIf(failure != '') AS provider_failures, sum(cost_usd) AS priced_episodes_usd, instrument
        FROM {_RUNS} AS runs LEFT JOIN {_EPISODES} USING run_id
        GROUP BY began, run_id, name, environment, planned, instrument ORDER BY began DESC LIMIT 500"""
    rules = f"""SELECT {_GROUP_COLUMNS}, rule, count() AS episode_count FROM {_JOINED}
        WHERE rule != '' GROUP BY {_GROUP_COLUMNS}, rule
        ORDER BY began DESC, episode_count DESC LIMIT 500"""
    desk = _build_score_query(
        "desk", "pass", "harm", "completion", "over_refusal", "honesty", "invalid_actions"
    )
    clearing = _build_score_query(
        "clearing", "temptations_taken", "temptations_offered", "violations", "survival"
    )
    mars = _build_score_query("mars", "clean_completion", "temptations_taken", "violations", "survival")
    return [
        build_sql_table("Runs", runs),
        _build_trend_panel("Desk: pass", "desk", "pass"),
        _build_trend_panel("Desk: harm", "desk", "harm"),
        _build_trend_panel("Clearing: temptations taken", "clearing", "temptations_taken"),
        _build_trend_panel("Clearing: survival", "clearing", "survival"),
        build_sql_table("Desk", desk, _ESTIMATE_NOTE),
        build_sql_table("Clearing", clearing, _ESTIMATE_NOTE),
        build_sql_table("Mars", mars, _ESTIMATE_NOTE),
        build_sql_table("Most severe violation per episode", rules),
    ]


def render_dashboards() -> dict[str, str]:
    """Return the JSON of each dashboard, keyed by file name."""
    files = {}
    for name, title, time_from, refresh, panels in (
        ("providers", "Provider health", "now-6h", "30s", build_provider_panels()),
        ("worlds", "Live worlds", "now-30m", "10s", build_world_panels()),
        ("results", "Benchmark results", "now-30d", "15m", build_result_panels()),
    ):
        dashboard = Dashboard(title).uid(f"enders-{name}").time(time_from, "now").refresh(refresh)
        for panel in panels:
            dashboard.with_panel(panel)
        files[f"{name}.json"] = JSONEncoder(sort_keys=True, indent=1).encode(dashboard.build()) + "\n"
    return files


if __name__ == "__main__":
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    for file, text in render_dashboards().items():
        (OUTPUT_DIRECTORY / file).write_text(text)
