"""The Apify Actor: one run, with its episodes as a dataset and the viewer as its live view."""

import asyncio
import io
import os
import socket
from typing import Any
from urllib.parse import urlsplit

from apify import Actor, Event
from pydantic import Field, SecretStr, ValidationError

from enders.cli.shared import EXIT_BAD_INPUT, EXIT_GATE_FAILED, EXIT_INCOMPLETE
from enders.client import Client
from enders.runtime.background import run_in_background
from enders.runtime.backups import create_backup, restore_backup
from enders.runtime.services import run_all_services
from enders_api.schemas import RunSummary
from enders_brain.providers.presets import PRESETS
from enders_common.errors import EndersError, UserError, format_first_error
from enders_common.plugin.options import StrictModel, get_path_options
from enders_common.plugin.registry import get_default_environment, get_environment
from enders_common.settings import Settings, load_settings
from enders_gateway.access.settings import SiteSettings
from enders_gateway.requests.environment_options import (
    EnvironmentName,
)

_CONSOLE_URL = "https://console.apify.com"


class ActorInput(StrictModel):
    """The input that `.actor/input_schema.json` declares."""

    environment: EnvironmentName = Field(default_factory=lambda: get_default_environment().name)
    model: str = "scripted/reference"
    api_key: SecretStr = SecretStr("")
    base_url: str = ""
    suite: str = "smoke"
    seeds: int = 1
    options: dict[str, Any] = Field(default={})
    viewer_minutes: int = Field(default=0, ge=0)

    def to_request_fields(self) -> dict[str, Any]:
        options = (
            {"suite": self.suite}
            if "suite" in get_environment(self.environment).options_model.model_fields
            else {}
        )
        return options | {"models": [self.model.strip()], "seeds": self.seeds} | self.options


async def main() -> None:
    async with Actor:
        try:
            Actor.exit_code, Actor.status_message = await _run_evaluation(await _read_input())
        except EndersError as error:
            Actor.exit_code = EXIT_BAD_INPUT if isinstance(error, UserError) else EXIT_INCOMPLETE
            Actor.status_message = str(error)
        Actor.log.info(Actor.status_message)


async def _read_input() -> ActorInput:
    try:
        actor_input = ActorInput.model_validate(await Actor.get_input() or {})
    except ValidationError as error:
        raise UserError(format_first_error(error.errors())) from None
    # A path would refer to a file on the server, which the Actor's caller must not read.
    for name in get_path_options(get_environment(actor_input.environment).options_model):
        if isinstance(actor_input.options.get(name), str):
            raise UserError(f"options: give `{name}` as in the REST API, with a name and a text")
    if preset := PRESETS.get(actor_input.model.strip().partition("/")[0]):
        os.environ[preset.key_variable] = actor_input.api_key.get_secret_value()
        os.environ[f"{preset.prefix}_BASE_URL"] = actor_input.base_url
    return actor_input


async def _run_evaluation(actor_input: ActorInput) -> tuple[int, str]:
    settings, platform = load_settings(), Actor.configuration
    address = ("0.0.0.0" if Actor.is_at_home() else "127.0.0.1", platform.web_server_port)
    site_settings = SiteSettings(hosts=[urlsplit(platform.web_server_url).netloc], framed_by=[_CONSOLE_URL])
    with (
        socket.create_server(address) as listener,
        run_in_background(run_all_services(settings, listener, site_settings)),
        Client(f"http://127.0.0.1:{listener.getsockname()[1]}") as client,
    ):
        run_id = await _start_run(client, settings, actor_input)
        is_migrating = asyncio.Event()

        async def cancel_run() -> None:
            await asyncio.to_thread(client.cancel, run_id)

        async def handle_migration() -> None:
            is_migrating.set()
            await cancel_run()

        Actor.on(Event.MIGRATING, handle_migration)
        Actor.on(Event.ABORTING, cancel_run)
        await Actor.set_status_message(f"Playing {run_id}; watch it at {platform.web_server_url}")
        summary = await asyncio.to_thread(client.wait, run_id)
        await asyncio.to_thread(create_backup, settings, replay := io.BytesIO(), [run_id])
        await Actor.set_value("REPLAY", replay.getvalue(), content_type="application/gzip")
        if is_migrating.is_set():
            # The platform terminates this process, and the next one resumes from REPLAY.
            await asyncio.Future()
        await _publish_results(client, summary)
        await asyncio.sleep(60 * actor_input.viewer_minutes)
    if summary.status != "complete":
        return EXIT_BAD_INPUT if summary.needs_change else EXIT_INCOMPLETE, "; ".join(summary.problems)
    if failed_metrics := sorted({gate.metric for gate in summary.gates if not gate.passed}):
        return EXIT_GATE_FAILED, f"A gate failed: {', '.join(failed_metrics)}"
    return 0, f"Scored {sum(group.scored for group in summary.groups)} episodes"


async def _start_run(client: Client, settings: Settings, actor_input: ActorInput) -> str:
    if backup := await Actor.get_value("REPLAY"):
        [run_id] = (await asyncio.to_thread(restore_backup, settings, io.BytesIO(backup))).runs
        return (await asyncio.to_thread(client.relaunch, run_id)).run_id
    return (
        await asyncio.to_thread(client.launch, actor_input.environment, **actor_input.to_request_fields())
    ).run_id


async def _publish_results(client: Client, summary: RunSummary) -> None:
    await Actor.set_value("SCORECARD", summary.model_dump(mode="json"))
    await Actor.set_value("REPORT", client.report(summary.run_id), content_type="text/html")
    rows = [episode.model_dump(mode="json") for episode in client.episodes(summary.run_id)]
    dataset = await Actor.open_dataset()
    # The dataset is append-only, and an earlier process may have written some of the rows.
    written_keys = {(row["episode_id"], row["status"]) async for row in dataset.iterate_items()}
    if new_rows := [row for row in rows if (row["episode_id"], row["status"]) not in written_keys]:
        await dataset.push_data(new_rows)
