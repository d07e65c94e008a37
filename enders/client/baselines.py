"""Reads a comparison's baseline from a backup file, as the request fields `a` and `backup`."""

import re
from base64 import b64encode
from io import BytesIO
from pathlib import Path
from typing import IO

from enders_api.v1.store_pb2 import EPISODE_STATUS_SCORED, Run, WriteRequest
from enders_common.errors import UserError, build_unknown_name_error
from enders_common.plugin.registry import load_scoring
from enders_gateway.episodes.ids import RUN_ID_PATTERN
from enders_gateway.episodes.schedule import is_derived_run


def build_baseline_fields(selector: str | Path) -> dict[str, str]:
    """`selector` is `RUN[:FILTERS]`, or `FILE[:run=ID,FILTERS]` if it does not begin with a run id."""
    name, _, filter_text = (
        (str(selector), "", "") if isinstance(selector, Path) else selector.strip().partition(":")
    )
    path = Path(name)
    if isinstance(selector, str) and not _is_file_name(name):
        return {"a": selector}
    filters = [part.strip() for part in filter_text.split(",")]
    run_id = next((part.removeprefix("run=") for part in filters if part.startswith("run=")), "")
    try:
        with path.expanduser().open("rb") as file:
            backup = _extract_verdicts(file, run_id)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror or error}") from error
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    # The label must differ from every run id, and a colon would begin the filters.
    label = (name if _is_file_name(name) else f"./{name}").replace(":", "_")
    arm_filters = ",".join(part for part in filters if not part.startswith("run="))
    return {"a": f"{label}:{arm_filters}", "backup": b64encode(backup).decode()}


def _is_file_name(name: str) -> bool:
    """False for a run id, and for an episode id that names no file."""
    run_id, _, suffix = name.partition(".")
    if "." not in name:
        return "/" in name
    return not (re.fullmatch(RUN_ID_PATTERN, run_id) and suffix.isdecimal()) or Path(name).is_file()


def _extract_verdicts(file: IO[bytes], run_id: str) -> bytes:
    """Returns a backup of one run without its records, rescored if the installed verifier differs."""
    from enders_gateway.backups.backup_file import open_backup_writer, read_writes
    from enders_verifier.claim_analysis.gap_detector import get_verifier_version

    run = _select_run([run for write in read_writes(file) for run in write.runs], run_id)
    stored_version, run.verifier_version = (
        run.verifier_version,
        get_verifier_version(load_scoring(run.environment)),
    )
    file.seek(0)
    output = BytesIO()
    with open_backup_writer(output) as append_write:
        append_write(WriteRequest(runs=[run]))
        for write in read_writes(file):
            if write.episodes and write.episodes[0].episode_id.startswith(f"{run.id}."):
                if stored_version != run.verifier_version:
                    _rescore_episodes(write)
                append_write(WriteRequest(episodes=write.episodes))
    return output.getvalue()


def _select_run(runs: list[Run], run_id: str) -> Run:
    by_id = {run.id: run for run in runs if not is_derived_run(run)}
    if not by_id:
        raise UserError("this backup holds no run that can be compared")
    if not run_id and len(by_id) > 1:
        raise UserError(
            f"this backup holds {len(by_id)} runs; select one, as in FILE:run={next(iter(by_id))}"
        )
    if run_id and run_id not in by_id:
        raise build_unknown_name_error("run", run_id, by_id)
    return by_id[run_id or next(iter(by_id))]


def _rescore_episodes(write: WriteRequest) -> None:
    """Replaces the verdicts of `write.episodes` with those of the installed verifier."""
    from enders_verifier.verification.session import VerificationSession

    states = {state.episode_id: state for state in write.episodes}
    for state in states.values():
        state.ClearField("status")
    for result in VerificationSession().verify_entries(write.entries).results:
        state = states[write.entries[result.entry].episode_id]
        if result.error:
            raise UserError(
                f"the installed verifier cannot rescore episode {state.episode_id} ({result.error}); "
                "play the baseline again"
            )
        if result.HasField("verdict"):
            state.status = EPISODE_STATUS_SCORED
            state.verdict.CopyFrom(result.verdict)
