"""Worker processes use the other CPU cores. Each runs a verifier, or a host with its own brain service."""

import asyncio
import os
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

import grpc
import uvloop

from enders.runtime.backends import ServiceAddresses, run_backend
from enders_common import rpc
from enders_common.settings import Settings, load_settings


@asynccontextmanager
async def start_worker_process(settings: Settings, service: str) -> AsyncIterator[grpc.aio.Channel]:
    with tempfile.TemporaryDirectory(prefix="enders-") as directory:
        command = [sys.executable, "-P", "-m", __name__, service, directory, str(settings.home)]
        # A new session ensures that Ctrl-C reaches only the process that stores the run.
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            *command,
            stdin=pipe,
            stdout=pipe,
            env=os.environ | {"ENDERS_IS_SERVED": str(settings.is_served)},
            start_new_session=True,
        )
        try:
            assert process.stdout
            await process.stdout.readline()
            async with rpc.create_channel(f"unix:{directory}/{service}") as channel:
                yield channel
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()


async def _run_services(service: str, directory: str, home: str) -> None:
    settings = load_settings(Path(home))
    names = [service] if service == "verifier" else ["brain", service]
    addresses = ServiceAddresses({name: f"unix:{directory}/{name}" for name in names})
    async with AsyncExitStack() as stack:
        for name in names:
            await stack.enter_async_context(run_backend(name, settings, addresses))
        print("ready", flush=True)
        # This pipe closes when the parent exits, even if it is killed.
        await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    uvloop.run(_run_services(*sys.argv[1:]))
