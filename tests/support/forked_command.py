"""Starts the `enders` command in a process forked from a server that has imported its dependencies.

Those imports take about half of a short command's CPU time. The child imports the product itself.
"""

import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

# None of these starts a thread, which would not survive a fork.
_PRELOADED_MODULES = [
    "__main__",
    __name__,
    "aiohttp",
    "anyio._backends._asyncio",
    "enders_api.schemas",
    "fastapi",
    "filelock",
    "httpcore",
    "httpx",
    "jinja2.sandbox",
    "jwt",
    "prometheus_client",
    "pydantic.v1",
    "pydantic_settings",
    "rich.console",
    "rich.progress",
    "rich.table",
    "typer",
    "urllib3",
    "uvicorn",
    "uvloop",
    "yaml",
]
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(_PRELOADED_MODULES)


class ForkedCommand:
    """The part of `subprocess.Popen` that tests use, with no input and with text pipes for the output."""

    def __init__(self, arguments, env, cwd):
        self.args = ["enders", *arguments]
        readers, writers = zip(*(_CONTEXT.Pipe(duplex=False) for _ in range(2)), strict=True)
        self._process = _CONTEXT.Process(target=_run_command, args=(self.args, env, cwd, writers))
        self._process.start()
        self.pid = self._process.pid
        self.stdout, self.stderr = (os.fdopen(os.dup(reader.fileno())) for reader in readers)
        for connection in (*readers, *writers):
            connection.close()
        self._outputs = []

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def communicate(self, timeout=None):
        if not self._outputs:
            executor = ThreadPoolExecutor(2)
            self._outputs = [executor.submit(_read_and_close, pipe) for pipe in (self.stdout, self.stderr)]
            executor.shutdown(wait=False)
        self.wait(timeout)
        return tuple(output.result(timeout) for output in self._outputs)

    def send_signal(self, signal_number):
        if self.returncode is None:
            os.kill(self.pid, signal_number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self._process.kill()


def _read_and_close(pipe):
    with pipe:
        return pipe.read()


def _run_command(argv, env, cwd, writers):
    for descriptor, writer in enumerate(writers, 1):
        os.dup2(writer.fileno(), descriptor)
        writer.close()
    # The inherited stream objects have cached the properties of the fork server's output.
    sys.stdout = os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = argv
    sys.path.insert(0, str(cwd))
    runpy.run_module("enders", run_name="__main__", alter_sys=True)
