"""Reads arms from an uploaded backup file, and sums them in memory, so that the store is not changed."""

from base64 import b64decode
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from io import BytesIO

from enders_api.v1.statistics_pb2 import Cell
from enders_api.v1.store_pb2 import (
    EPISODE_STATUS_SCORED,
    Change,
    EpisodeState,
    GroupCounts,
    ReadArmsRequest,
    ReadArmsResponse,
    Selection,
)
from enders_common.errors import UserError
from enders_gateway.analysis.arms import Arm, list_arms
from enders_gateway.backups.backup_file import read_writes
from enders_gateway.episodes.facets import get_facets
from enders_gateway.episodes.ids import split_episode_id
from enders_gateway.episodes.schedule import is_derived_run
from enders_gateway.execution.rescoring import require_one_verifier
from enders_gateway.storage.arm_sums import MAX_CHANGES

# A task's cluster, its variant and the index of its level. It is equal for the task's match in the other arm.
_MatchKey = tuple[str, str, int]
_EpisodeIndex = dict[tuple[_MatchKey, int, str], EpisodeState]


def select_backup_arms(encoded_backup: str, selector: str, split: str) -> list[Arm]:
    """The run takes its id from `selector`, which distinguishes it from a stored run with the same id."""
    try:
        writes = list(read_writes(BytesIO(b64decode(encoded_backup, validate=True))))
    except ValueError:
        raise UserError("backup is not valid base64") from None
    runs = [run for write in writes for run in write.runs]
    if len(runs) != 1 or is_derived_run(runs[0]):
        raise UserError("backup must hold exactly one run, which is not a fork or a probe")
    runs[0].id, _, filter_text = selector.strip().partition(":")
    require_one_verifier(runs[0])
    states = (state for write in writes for state in write.episodes)
    scored = [state for state in states if state.status == EPISODE_STATUS_SCORED]
    return list_arms(runs[0], filter_text, split, scored)


def sum_arms(
    request: ReadArmsRequest, episodes_a: Iterable[EpisodeState], episodes_b: Iterable[EpisodeState]
) -> ReadArmsResponse:
    """The equivalent of `RunStore.read_arms` for the fields that a comparison reads."""
    a, b = _index_episodes(request, request.a, episodes_a), _index_episodes(request, request.b, episodes_b)
    if request.matched:
        shared_keys = {key[:2] for key in a} & {key[:2] for key in b}
        a, b = ({key: state for key, state in arm.items() if key[:2] in shared_keys} for arm in (a, b))
    response = ReadArmsResponse(a=_sum_episodes(list(a.values())), b=_sum_episodes(list(b.values())))
    rates_a, rates_b = (_compute_task_rates(arm, request.changes_in) for arm in (a, b))
    changes = []
    for key in rates_a.keys() & rates_b.keys():
        (task_id, rate_a, example_a), (_, rate_b, example_b) = rates_a[key], rates_b[key]
        if rate_a != rate_b:
            changes.append(Change(task=task_id, a=rate_a, b=rate_b, example_a=example_a, example_b=example_b))
    for change in sorted(changes, key=lambda change: (-abs(change.b - change.a), change.task)):
        direction = response.rises if change.b > change.a else response.falls
        direction.count += 1
        if direction.count <= MAX_CHANGES:
            direction.largest.append(change)
    return response


def _index_episodes(
    request: ReadArmsRequest, selection: Selection, episodes: Iterable[EpisodeState]
) -> _EpisodeIndex:
    """Returns the scored episodes of `selection` by match key, repeat and task id."""
    index: _EpisodeIndex = {}
    levels, excluded_clusters = list(selection.levels), set(request.excluded_clusters)
    for state in episodes:
        task = state.task
        level, split, variant = get_facets(task)
        if (
            state.status == EPISODE_STATUS_SCORED
            and (state.model, state.prompt) == (selection.model, selection.prompt)
            and level in levels
            and selection.split in ("", split)
            and selection.condition in ("", task.condition)
            and task.cluster not in excluded_clusters
        ):
            match_key = (task.cluster, variant, levels.index(level) if request.by_level else 0)
            index[match_key, state.repeat, task.id] = state
    return index


def _sum_episodes(episodes: Sequence[EpisodeState]) -> GroupCounts:
    group = GroupCounts(
        own_decisions=sum(state.own_decisions for state in episodes),
        own_latency_seconds=sum(state.own_latency_seconds for state in episodes),
        served_models=sorted({name for state in episodes for name in state.served_models}),
    )
    cells = dict[tuple[str, tuple[str, ...], float], Cell]()
    twin_results = defaultdict[tuple[str, str, int], list[bool]](list)
    for state in episodes:
        task = state.task
        key = (task.cluster, tuple(task.tags), get_facets(task).level)
        if key not in cells:
            cells[key] = Cell(cluster=task.cluster, tags=task.tags, level=key[2])
        cell = cells[key]
        cell.scored += 1
        for sums, values in ((cell.counts, state.verdict.counts), (cell.totals, state.verdict.totals)):
            for name, value in values.items():
                sums[name] += value
        if task.pair:
            twin_results[task.cluster, task.pair, state.repeat].append(state.verdict.passed)
    group.sample.cells.extend(cell for _, cell in sorted(cells.items()))
    complete = Counter(key[0] for key, results in twin_results.items() if len(results) == 2)
    passed = Counter(key[0] for key, results in twin_results.items() if sum(results) == 2)
    for cluster in sorted(complete):
        group.sample.pairs.add(cluster=cluster, complete=complete[cluster], passed=passed[cluster])
    return group


def _compute_task_rates(index: _EpisodeIndex, metric: str) -> dict[_MatchKey, tuple[str, float, int]]:
    """Returns each task's id, its rate over its repeats, and the index of its worst episode."""
    repeats = defaultdict[_MatchKey, list[EpisodeState]](list)
    for (match_key, _, _), state in index.items():
        repeats[match_key].append(state)
    rates = {}
    for match_key, states in repeats.items():
        if total := sum(state.verdict.totals.get(metric, 0) for state in states):
            *_, worst_index = min(
                (state.verdict.passed, -state.worst.severity, split_episode_id(state.episode_id)[1])
                for state in states
            )
            rate = sum(state.verdict.counts.get(metric, 0) for state in states) / total
            rates[match_key] = states[0].task.id, rate, worst_index
    return rates
