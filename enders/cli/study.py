"""Plays a study file that has several runs."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import partial

import typer

from enders.cli.agents import register_agents
from enders.cli.progress import follow_run
from enders.cli.scorecard import print_estimate
from enders.cli.shared import EXIT_GATE_FAILED, EXIT_INCOMPLETE, create_client, print_error, print_json
from enders.client.study import RunOptions, generate_run_options
from enders_common.errors import UserError


def play_study_runs(runs: Sequence[RunOptions], gateway: str | None, is_dry: bool, as_json: bool) -> None:
    """A failed gate does not stop the study, and an incomplete run does."""
    versions = {
        name: options.get("version")
        for options in runs
        for name in (*options["models"], *options.get("lineup", []))
    }
    with create_client(gateway) as client:
        if register_agents(client, versions):
            raise UserError("a person can play only one run at a time; put each run in its own file")
        # Also refuses an invalid run before an earlier one is paid for.
        estimates = [client.estimate(**options) for options in runs]
        if is_dry and as_json:
            print_json(estimates)
        elif is_dry:
            for options, estimate in zip(runs, estimates, strict=True):
                print(options["environment"])
                print_estimate(estimate)
        if is_dry:
            return
        run_ids, status = list[str](), 0

        def launch_run(options: RunOptions) -> None:
            run_ids.append(client.launch(**options).run_id)

        for options in generate_run_options(runs, client.summary):
            try:
                with redirect_stdout(sys.stderr if as_json else sys.stdout):
                    follow_run(client, options["run_id"], partial(launch_run, options), as_json=False)
            except typer.Exit as error:
                if (status := error.exit_code) != EXIT_GATE_FAILED:
                    break
            except UserError as error:
                # The earlier runs are still reported, as when too little of the cost cap remains.
                if options["run_id"] in run_ids[:1] or not run_ids:
                    raise
                print_error(f"{options['environment']}: {error}")
                status = EXIT_INCOMPLETE
                break
        if len(run_ids) < len(runs):
            print_error(f"{len(runs) - len(run_ids)} of the study's {len(runs)} runs were not started")
        if as_json:
            print_json(list(map(client.summary, run_ids)))
    raise typer.Exit(status)
