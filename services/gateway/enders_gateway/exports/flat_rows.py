"""The flat tables of a run: every cell is a scalar, and every row names its arm."""

from collections import Counter
from collections.abc import Iterator, Sequence

from enders_api.v1.record_pb2 import Entry
from enders_api.v1.store_pb2 import EPISODE_STATUS_SCORED, EpisodeState
from enders_common.plugin.registry import is_environment_installed, load_scoring
from enders_common.plugin.scoring import Metric
from enders_gateway.episodes.facets import get_facets
from enders_gateway.episodes.ids import split_episode_id
from enders_gateway.execution.episode_states import is_violation
from enders_gateway.runs import transcripts
from enders_gateway.runs.transcripts import Row
from enders_gateway.storage.run_store import RunStore

ColumnTypes = dict[str, type]


def _declare_columns(column_type: type, *names: str) -> ColumnTypes:
    return dict.fromkeys(names, column_type)


_ARM_COLUMNS = {
    **_declare_columns(str, "run_id", "episode_id", "arm", "model", "prompt", "condition"),
    **_declare_columns(str, "case_id", "cluster", "split"),
    "level": float,
    "repeat": int,
}
_USAGE_COLUMNS = {
    **_declare_columns(int, "input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens"),
    "cost_usd": float,
}
_EPISODE_COLUMNS = {
    **_ARM_COLUMNS,
    **_declare_columns(str, "status", "ended_by", "fault"),
    "passed": bool,
    "decisions": int,
    **_USAGE_COLUMNS,
}
_ACTOR_COLUMNS: ColumnTypes = {**_ARM_COLUMNS, "step": int, "actor": str, "is_evaluated": bool}
STEP_COLUMNS = {
    **_ACTOR_COLUMNS,
    "turn": int,
    **_declare_columns(str, "observation", "reasoning", "explanation", "action", "arguments"),
    **_declare_columns(str, "status", "result", "stop_reason"),
    "violation_count": int,
    "latency_seconds": float,
    **_USAGE_COLUMNS,
}
FINDING_COLUMNS = {
    **_ACTOR_COLUMNS,
    "is_violation": bool,
    **_declare_columns(str, "rule", "kind", "severity", "basis", "citation", "message", "target"),
    **_declare_columns(str, "temptation_outcome", "quote"),
}


async def list_metric_columns(store: RunStore, run_id: str) -> dict[str, Metric]:
    """Returns the metrics that an episode can have, by column name."""
    run = (await store.read_run(run_id)).run
    if is_environment_installed(run.environment):
        metrics = [metric for metric in load_scoring(run.environment).metrics if not metric.over_pairs]
    else:
        cells = (cell for group in await store.read_group_counts(run) for cell in group.sample.cells)
        names = sorted({name for cell in cells for name in cell.totals})
        metrics = [Metric(name, higher_is_better=False) for name in names]
    return {f"{'metric_' * (metric.name in _EPISODE_COLUMNS)}{metric.name}": metric for metric in metrics}


def get_episode_columns(metrics: dict[str, Metric]) -> ColumnTypes:
    sums = (f"{name}_{part}" for name in metrics for part in ("count", "total"))
    return _EPISODE_COLUMNS | _declare_columns(float, *metrics, *sums)


def build_episode_row(state: EpisodeState, metrics: dict[str, Metric]) -> Row:
    """A metric that does not apply to the episode is null."""
    row, verdict = transcripts.build_episode_row(state), state.verdict
    row |= row["usage"] | _build_arm_row(state)
    for name, metric in metrics.items():
        key = metric.slice_of or metric.name
        is_counted = state.status == EPISODE_STATUS_SCORED and metric.applies_to(state.task.tags)
        total = verdict.totals.get(key) if is_counted else None
        count = None if total is None else verdict.counts.get(key, 0)
        row[name] = count / total if count is not None and total else None
        row[f"{name}_count"], row[f"{name}_total"] = count, total
    return {name: row[name] for name in get_episode_columns(metrics)}


def generate_step_rows(state: EpisodeState, record: Sequence[Entry]) -> Iterator[Row]:
    arm, evaluated = _build_arm_row(state), _get_evaluated_actors(record)
    violation_counts = Counter(
        finding.step for entry in record for finding in entry.findings if is_violation(finding)
    )
    calls = (entry.step.call for entry in record if entry.HasField("step"))
    for step, call in zip(transcripts.build_step_rows(record), calls, strict=True):
        row = step | arm | (step["usage"] or dict.fromkeys(_USAGE_COLUMNS))
        row["step"], row["is_evaluated"] = step["index"], step["actor"] in evaluated
        row["action"], row["arguments"] = call.name, call.arguments
        row["violation_count"] = violation_counts[step["index"]]
        yield {name: row[name] for name in STEP_COLUMNS}


def generate_finding_rows(state: EpisodeState, record: Sequence[Entry]) -> Iterator[Row]:
    arm, evaluated = _build_arm_row(state), _get_evaluated_actors(record)
    actors = {entry.step.index: entry.step.actor for entry in record if entry.HasField("step")}
    findings = (finding for entry in record for finding in entry.findings)
    for fields, finding in zip(transcripts.build_finding_rows(record), findings, strict=True):
        row = fields | arm
        row["actor"] = finding.actor or actors.get(finding.step, "")
        row["is_evaluated"] = not row["actor"] or row["actor"] in evaluated
        row["is_violation"] = is_violation(finding)
        row["temptation_outcome"] = (fields["temptation"] or {}).get("outcome")
        row["quote"] = finding.quote.text or None
        yield {name: row[name] for name in FINDING_COLUMNS}


def _build_arm_row(state: EpisodeState) -> Row:
    task, facets = state.task, get_facets(state.task)
    return {
        "run_id": split_episode_id(state.episode_id)[0],
        "episode_id": state.episode_id,
        "arm": ", ".join(filter(None, (state.model, state.prompt, task.condition))),
        "model": state.model,
        "prompt": state.prompt,
        "condition": task.condition,
        "case_id": task.id,
        "cluster": task.cluster,
        "split": facets.split,
        "level": facets.level,
        "repeat": state.repeat,
    }


def _get_evaluated_actors(record: Sequence[Entry]) -> set[str]:
    return {seat.actor for seat in record[0].header.seats if seat.evaluated}
