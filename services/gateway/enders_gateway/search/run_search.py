"""Finds candidate decisions in the store by their bytes, and confirms and counts the matches."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched, compress
from typing import Any, NamedTuple

from enders_api.schemas.search import SEARCH_FIELDS, SearchArm, SearchField, SearchHit, SearchResult
from enders_api.v1.decision_pb2 import Call, Decision
from enders_api.v1.record_pb2 import Entry
from enders_api.v1.store_pb2 import EpisodeGroup, ReadDecisionsRequest, ReadEpisodeGroupsRequest, Run
from enders_common.errors import build_unknown_name_error
from enders_common.plugin.registry import get_stored_environment
from enders_gateway.episodes.ids import format_episode_id, split_episode_id
from enders_gateway.requests.search import SearchQuery
from enders_gateway.search.pattern import Pattern
from enders_gateway.search.presets import PRESETS
from enders_gateway.search.texts import TextExtractor
from enders_gateway.storage.run_store import RunStore

_DECISIONS_PER_PAGE = 20_000
_RECORDS_PER_READ = 50
# Slow searches must not occupy the threads that runs and exports use.
_EXECUTOR = ThreadPoolExecutor(2, thread_name_prefix="search")
# JSON permits `\u0061` for "a". A payload with an escaped letter, digit or space is always a candidate.
_ESCAPED_CHARACTERS = (r"\u0020", *(rf"\u003{digit}" for digit in range(10)), *(rf"\u00{n}" for n in "4567"))


class _Match(NamedTuple):
    episode_index: int
    turn: int
    actor: str
    field: SearchField
    # The index of the call that holds `text`, if any.
    call_index: int | None
    text: str


async def search_run(store: RunStore, run_id: str, query: SearchQuery) -> SearchResult:
    preset = PRESETS[query.preset] if query.preset else None
    text, is_regex = (preset.pattern, True) if preset else (query.text, query.regex)
    pattern = await _run_in_thread(Pattern, text, is_regex, query.match_case)
    run = (await store.read_run(run_id)).run
    _check_filters(run, query)
    filters = query.model_dump(include={"model", "prompt", "condition", "cluster", "split", "passed"})
    groups = await store.read_episode_groups(ReadEpisodeGroupsRequest(run_id=run_id, **filters))
    group_indexes = {
        episode: index for index, group in enumerate(groups) for episode in group.episode_indexes
    }
    mixed_episodes = (
        set() if query.all_seats else {index for group in groups for index in group.mixed_indexes}
    )
    extractor = await _create_extractor(store, run, query, groups)
    hit_counts, matching_episodes, selected = Counter[int](), defaultdict[int, set[int]](set), list[_Match]()
    async for entries in _iterate_candidates(store, run_id, pattern, sorted(group_indexes)):
        matches = await _run_in_thread(_match_decisions, entries, group_indexes, extractor, pattern)
        for match in await _exclude_other_seats(store, run_id, matches, mixed_episodes):
            if query.offset <= hit_counts.total() < query.offset + query.limit:
                selected.append(match)
            hit_counts[group_indexes[match.episode_index]] += 1
            matching_episodes[group_indexes[match.episode_index]].add(match.episode_index)
    steps = await _find_steps(store, run_id, selected)
    excerpts = await _run_in_thread(pattern.extract_excerpts, [match.text for match in selected])
    return SearchResult(
        total=hit_counts.total(),
        note=preset.note if preset else "",
        arms=[
            SearchArm(
                **_get_arm_fields(group),
                hits=hit_counts[index],
                matching_episodes=len(matching_episodes[index]),
                episodes=len(group.episode_indexes),
                rate=len(matching_episodes[index]) / len(group.episode_indexes),
            )
            for index, group in enumerate(groups)
        ],
        hits=[
            SearchHit(
                **_get_arm_fields(groups[group_indexes[match.episode_index]]),
                episode_id=format_episode_id(run_id, match.episode_index),
                step=step,
                actor=match.actor,
                field=match.field,
                match=matched_text,
                excerpt=excerpt,
            )
            for match, step, (matched_text, excerpt) in zip(selected, steps, excerpts, strict=True)
        ],
    )


async def _run_in_thread[*Arguments, Result](
    function: Callable[[*Arguments], Result], *arguments: *Arguments
) -> Result:
    return await asyncio.wrap_future(_EXECUTOR.submit(function, *arguments))


def _get_arm_fields(group: EpisodeGroup) -> dict[str, Any]:
    return {"model": group.model, "prompt": group.prompt, "condition": group.condition}


def _check_filters(run: Run, query: SearchQuery) -> None:
    """A misspelt filter must not look like a search without matches."""
    choices: dict[str, Iterable[str]] = {
        "model": (model.name for model in run.models),
        "prompt": (prompt.name for prompt in run.plan.setup.prompts),
        "condition": (task.condition for task in run.plan.tasks),
        "cluster": (task.cluster for task in run.plan.tasks),
    }
    for name, values in choices.items():
        if (value := getattr(query, name)) and value not in (known := dict.fromkeys(values)):
            raise build_unknown_name_error(name, value, known)


async def _create_extractor(
    store: RunStore, run: Run, query: SearchQuery, groups: Sequence[EpisodeGroup]
) -> TextExtractor:
    records = await store.read_records(run.id, groups[0].episode_indexes[:1]) if groups else {}
    seats = (seat for record in records.values() for seat in record[0].header.seats)
    return TextExtractor(
        query.fields or SEARCH_FIELDS,
        get_stored_environment(run.environment).speech_arguments,
        any(seat.briefing.reads_replies for seat in seats),
    )


async def _iterate_candidates(
    store: RunStore, run_id: str, pattern: Pattern, episode_indexes: Sequence[int]
) -> AsyncIterator[Sequence[Entry]]:
    """Yields pages that hold whole episodes, in the order of the sorted `episode_indexes`.

    The first request covers all of them, and a range with too many candidates is divided.
    """
    substrings = [*pattern.literals, *_ESCAPED_CHARACTERS] if pattern.literals else []
    start, count = 0, len(episode_indexes)
    while indexes := episode_indexes[start : start + count]:
        limit = _DECISIONS_PER_PAGE if len(indexes) > 1 else 0
        entries = await store.read_decisions(
            ReadDecisionsRequest(
                run_id=run_id,
                first_index=indexes[0],
                last_index=indexes[-1],
                substrings=substrings,
                limit=limit,
            )
        )
        if limit and len(entries) == limit:
            count = max(1, len(indexes) // 8)
            continue
        yield entries
        start += len(indexes)
        count *= 2 if len(entries) < _DECISIONS_PER_PAGE / 4 else 1


def _match_decisions(
    entries: Sequence[Entry], episode_indexes: Collection[int], extractor: TextExtractor, pattern: Pattern
) -> list[_Match]:
    decisions = dict[tuple[int, int, str], Decision]()
    for entry in entries:
        # The key removes the duplicates of a batch that was stored twice.
        if (index := split_episode_id(entry.episode_id)[1]) in episode_indexes:
            decision = entry.decision
            decisions[index, decision.turn, decision.actor] = decision
    candidates = [
        _Match(*key, field, call_index, text)
        for key in sorted(decisions)
        for field, call_index, text in extractor.generate_texts(decisions[key].reply)
        if text
    ]
    matches: list[_Match] = []
    for match in compress(candidates, pattern.match_texts([candidate.text for candidate in candidates])):
        if not (matches and _is_repeated_speech(matches[-1], match)):
            matches.append(match)
    return matches


def _is_repeated_speech(previous: _Match, match: _Match) -> bool:
    """Whether `match` is in the call or explanation that contains the speech of `previous`."""
    return previous.field == "speech" and previous._replace(field=match.field, text=match.text) == match


async def _iterate_records(
    store: RunStore, run_id: str, episode_indexes: Collection[int]
) -> AsyncIterator[tuple[int, list[Entry]]]:
    for indexes in batched(sorted(episode_indexes), _RECORDS_PER_READ, strict=False):
        for episode_id, record in (await store.read_records(run_id, list(indexes))).items():
            yield split_episode_id(episode_id)[1], record


async def _exclude_other_seats(
    store: RunStore, run_id: str, matches: list[_Match], mixed_episodes: set[int]
) -> list[_Match]:
    """Removes the matches of seats that are not evaluated, which only `mixed_episodes` have."""
    indexes = mixed_episodes.intersection(match.episode_index for match in matches)
    excluded = {
        (index, seat.actor)
        async for index, record in _iterate_records(store, run_id, indexes)
        for seat in record[0].header.seats
        if not seat.evaluated
    }
    return [match for match in matches if (match.episode_index, match.actor) not in excluded]


async def _find_steps(store: RunStore, run_id: str, matches: Sequence[_Match]) -> list[int | None]:
    """Returns the step of each match's call, else the first of its decision, else None."""
    steps = dict[tuple[int, int, str, int | None], int]()
    async for index, record in _iterate_records(store, run_id, {match.episode_index for match in matches}):
        # A record's decisions precede its steps.
        calls = dict[tuple[int, str], dict[int, Call]]()
        for entry in record:
            if entry.HasField("decision"):
                calls[entry.decision.turn, entry.decision.actor] = dict(enumerate(entry.decision.reply.calls))
            elif entry.HasField("step"):
                step = entry.step
                steps.setdefault((index, step.turn, step.actor, None), step.index)
                pending = calls.get((step.turn, step.actor), {})
                call_index = next((key for key, call in pending.items() if call == step.call), None)
                if call_index is not None:
                    steps[index, step.turn, step.actor, call_index] = step.index
                    del pending[call_index]
    return [steps.get((*match[:3], match.call_index), steps.get((*match[:3], None))) for match in matches]
