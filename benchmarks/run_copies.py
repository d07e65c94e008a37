"""Fills a store quickly with copies of one recorded run."""

import asyncio
import time
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple

from enders_api.v1.environment_pb2 import Task
from enders_api.v1.store_pb2 import WriteRequest
from enders_common.settings import load_settings
from enders_gateway.episodes.ids import format_episode_id
from enders_gateway.storage.run_store import RunStore


class RunCopy(NamedTuple):
    run_id: str
    repeats: int = 1
    # Appended to each model name, to create a separate leaderboard row.
    model_suffix: str = ""
    # Store each repeat as a distinct case, as `--seeds` does.
    as_draws: bool = False


def store_copies(home: str, source_id: str, copies: Sequence[RunCopy], with_records: bool) -> None:
    """Write `copies` of the single-repeat run `source_id`. A gateway must be running on `home`."""
    asyncio.run(_write_copies(RunStore(load_settings(Path(home))), source_id, copies, with_records))


def _copy_task(original: Task, draw: int) -> Task:
    task = deepcopy(original)
    task.draw, task.id, task.pair = draw, f"{task.id}/{draw}", f"{task.pair}/{draw}"
    return task


async def _write_copies(
    store: RunStore, source_id: str, copies: Sequence[RunCopy], with_records: bool
) -> None:
    source_episodes = [episode async for page in store.iterate_record_pages(source_id) for episode in page]
    for copy in copies:
        run = (await store.read_run(source_id)).run
        run.id, run.repeats, run.created_at = copy.run_id, copy.repeats, time.time()
        if copy.as_draws:
            original_tasks, run.draws, run.repeats = deepcopy(run.plan).tasks, copy.repeats, 1
            run.plan.tasks.extend(
                _copy_task(task, draw) for draw in range(1, run.draws) for task in original_tasks
            )
        for model in run.models:
            model.name += copy.model_suffix
        await store.write_batch(WriteRequest(runs=[run]))
        for repeat in range(copy.repeats):
            request = WriteRequest()
            for index, (state, record) in enumerate(source_episodes):
                request.episodes.append(state)
                copied_state = request.episodes[-1]
                copied_state.episode_id = format_episode_id(run.id, repeat * len(source_episodes) + index)
                copied_state.repeat = repeat
                copied_state.model += copy.model_suffix
                if copy.as_draws and repeat:
                    copied_state.repeat = 0
                    copied_state.task.CopyFrom(_copy_task(state.task, repeat))
                for entry in record if with_records else ():
                    entry.episode_id = copied_state.episode_id
                    request.entries.append(entry)
            await store.write_batch(request)
    await store.close()
