"""`enders batch`, `backup`, `restore` and `actor`."""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from enders.cli.shared import split_comma_lists
from enders_common.errors import UserError

File = Annotated[Path, Argument(metavar="FILE")]


def print_manifests(
    path: Annotated[Path, Argument(metavar="STUDY.yaml")],
    shards: Annotated[int, Option(metavar="N", min=1, max=1000, help="Pods that share the run.")] = 4,
    schedule: Annotated[str, Option(metavar="CRON", help="Makes a CronJob, as with '0 2 * * *'.")] = "",
    time_zone: Annotated[str, Option(metavar="ZONE", help="For --schedule.")] = "Etc/UTC",
    model: Annotated[list[str] | None, Option(metavar="M", help="Overrides the study's models.")] = None,
    max_cost: Annotated[float | None, Option(metavar="USD", help="For each run, over all shards.")] = None,
    image: Annotated[str, Option(metavar="NAME", help="[default: enders-bench:VERSION]")] = "",
    namespace: Annotated[str, Option(metavar="NAME")] = "enders",
) -> None:
    """Print Kubernetes manifests for a study. They run it in shards, once or on a schedule."""
    from importlib.metadata import version

    from enders.client.requests import build_request_body
    from enders.client.study import load_study
    from enders.integrations.kubernetes import build_manifests
    from enders_gateway.requests.runs import RunRequest

    overrides = {"models": split_comma_lists(model) or None, "max_cost": max_cost}
    fields = load_study(path).model_dump(exclude_defaults=True)
    fields |= {name: value for name, value in overrides.items() if value is not None}
    study = RunRequest(**build_request_body(RunRequest, **fields))
    image = image or f"enders-bench:{version('enders-bench')}"
    print(build_manifests(study, shards, image, namespace, schedule, time_zone), end="")


def back_up_store(
    path: File,
    run: Annotated[list[str] | None, Option(metavar="A,B", help="Only these runs.")] = None,
) -> None:
    """Copy every run and the brain registry to one file. API keys are excluded, and runs may be active."""
    import tempfile

    from enders.runtime.backups import create_backup
    from enders_common.settings import load_settings

    try:
        # An earlier backup is replaced only by a complete one.
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".enders-") as directory:
            temporary_path = Path(directory, "backup")
            temporary_path.touch(0o600)
            with temporary_path.open("wb") as file:
                run_count = create_backup(load_settings(), file, split_comma_lists(run))
                file.flush()
                os.fsync(file.fileno())
            temporary_path.replace(path)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from error
    print(f"Wrote {run_count} run(s) to {path}", file=sys.stderr)


def restore_store(
    path: File,
    rename: Annotated[
        list[str] | None, Option(metavar="OLD=NEW", help="Restore the run OLD under the id NEW.")
    ] = None,
) -> None:
    """Add a backup's runs to the store, and bring earlier copies of them up to date."""
    from enders.runtime import backups
    from enders_common.settings import load_settings

    new_ids: dict[str, str] = {}
    for pair in split_comma_lists(rename):
        old_id, separator, new_id = pair.partition("=")
        if not separator or new_ids.setdefault(old_id, new_id) != new_id:
            raise UserError(f"--rename takes OLD=NEW, once for each run; got {pair!r}")
    try:
        with path.open("rb") as file:
            result = backups.restore_backup(load_settings(), file, new_ids)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror or error}") from error
    print(f"Restored {len(result.runs)} run(s)", file=sys.stderr)
    if result.skipped:
        causes = ", ".join(f"{run_id} ({cause})" for run_id, cause in result.skipped.items())
        raise UserError(
            f"left out {causes}; to keep both runs, repeat with --rename {next(iter(result.skipped))}=NEW_ID"
        )


def run_actor() -> None:
    """Run as an Apify Actor."""
    import asyncio
    from importlib.util import find_spec

    if not find_spec("apify"):
        raise UserError("this needs the Apify SDK; install enders-bench[apify]")
    from enders.integrations.apify_actor import main

    asyncio.run(main())
