"""Ids of runs and episodes. An episode's id is its run's id, a dot and its index."""

import secrets
from functools import lru_cache

from enders_common.errors import NotFoundError

RUN_ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,62}$"


def generate_run_id(environment: str) -> str:
    return f"{environment}-{secrets.token_hex(5)}"


def format_episode_id(run_id: str, episode_index: int) -> str:
    return f"{run_id}.{episode_index}"


# Every stored entry needs its id split. An invalid id raises, so it is not cached.
@lru_cache(maxsize=4096)
def split_episode_id(episode_id: str) -> tuple[str, int]:
    run_id, _, episode_index = episode_id.rpartition(".")
    if not (run_id and episode_index.isascii() and episode_index.isdigit() and len(episode_index) < 9):
        raise NotFoundError(f"{episode_id!r} is not an episode id; those look like RUN.0")
    return run_id, int(episode_index)
