"""`enders run --shard`: executes one shard of a run. The command is idempotent."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

import typer

from enders.cli.gates import enforce_gates
from enders.cli.progress import cancel_on_interrupt, wait_with_progress
from enders.cli.scorecard import print_scorecard
from enders.cli.shared import EXIT_INCOMPLETE, print_error, print_json
from enders.client import Client
from enders_api.schemas import RunSummary, ShardState
from enders_common.errors import ConflictError, NotFoundError, UserError
from enders_common.settings import load_settings
from enders_gateway.episodes.shards import Shard

_RETRY_SECONDS = 2


def follow_shard(client: Client, run_id: str, shard: str, start: Callable[[], object], as_json: bool) -> None:
    """The status is 0 once this shard's episodes are scored. The last shard to finish applies the gates."""
    try:
        _start_when_lease_is_free(client, run_id, start)
        summary, linger = wait_with_progress(client, run_id, shard), load_settings().linger_seconds
    except KeyboardInterrupt as interrupt:
        summary, linger = cancel_on_interrupt(client, run_id, interrupt, shard), 0
    with suppress(KeyboardInterrupt):
        time.sleep(linger)
    # `summary.status` briefly stays `running` if two shards finish simultaneously.
    is_last = all(group.scored == group.episodes for group in summary.groups)
    if as_json:
        print_json(summary)
    elif is_last:
        print_scorecard(summary)
    if is_last:
        enforce_gates(summary.gates)
        return
    name = str(Shard.parse(shard))
    shard_state: ShardState | RunSummary = next(
        (state for state in summary.shards if state.shard == name), summary
    )
    if shard_state.status == "complete":
        print(f"shard {name} of {run_id} is complete; the run closes with its last shard", file=sys.stderr)
        return
    cause = "; ".join(problem.rstrip(".") for problem in shard_state.problems) or "some episodes are unscored"
    if shard_state.needs_change:
        raise UserError(cause)
    print_error(f"{cause}. The same command continues shard {name} of {run_id}")
    raise typer.Exit(EXIT_INCOMPLETE)


def _start_when_lease_is_free(client: Client, run_id: str, start: Callable[[], object]) -> None:
    """Retries `start`, because a pod may start twice, or before its predecessor's lease has expired."""
    has_printed_notice, created_at = False, None
    while True:
        try:
            start()
            return
        except ConflictError as error:
            if not has_printed_notice:
                print(f"waiting: {str(error).partition(';')[0]}", file=sys.stderr, flush=True)
            has_printed_notice = True
            created_at = created_at or _read_creation_time(client, run_id)
            time.sleep(_RETRY_SECONDS)
            # Otherwise this shard would begin the run again.
            if created_at and _read_creation_time(client, run_id) != created_at:
                raise NotFoundError(f"the run {run_id!r} was deleted while this shard waited") from error


def _read_creation_time(client: Client, run_id: str) -> datetime | None:
    with suppress(NotFoundError):
        return client.summary(run_id).created_at
    return None
