"""Runs the `enders` command in subprocesses."""

import json
import os
import re
import socket
import subprocess
import sys
import time

from tests.support.forked_command import ForkedCommand


def _get_interpreter_variables(env):
    """The variables that only a new interpreter reads, such as `PYTHONPATH`."""
    return {name: value for name, value in env.items() if name.startswith(("PYTHON", "LC_", "LANG"))}


_INTERPRETER_VARIABLES = _get_interpreter_variables(os.environ)


class CommandRunner:
    def __init__(self, directory):
        self.directory = directory
        self.env = {"ENDERS_HOME": str(directory / "home"), "COLUMNS": "200"}
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.kill()
            process.communicate()

    def start(self, *arguments, env=None):
        arguments, env = list(map(str, arguments)), os.environ | self.env | (env or {})
        if _get_interpreter_variables(env) == _INTERPRETER_VARIABLES:
            process = ForkedCommand(arguments, env, self.directory)
        else:
            process = subprocess.Popen(
                [sys.executable, "-m", "enders", *arguments],
                env=env,
                cwd=self.directory,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
        self._started.append(process)
        return process

    def wait_for_exit(self, process, status=0):
        stdout, stderr = process.communicate(timeout=240)
        self._started.remove(process)
        assert process.returncode == status, stderr
        assert "Traceback" not in stderr
        return subprocess.CompletedProcess(process.args, status, stdout, stderr)

    def __call__(self, *arguments, status=0, env=None):
        return self.wait_for_exit(self.start(*arguments, env=env), status)

    def run_json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def export_rows(self, run_id, *arguments):
        return [json.loads(line) for line in self("export", run_id, *arguments).stdout.split("\n") if line]

    def start_gateway(self, *command, env=None, port=0):
        """Starts a gateway, by default on a free port, and returns its process and URL."""
        process = self.start(*(command or ["serve"]), "--port", port, env=env)
        notice = process.stderr.readline()
        url_match = re.search(r"http://\S+", notice)
        assert url_match, notice
        return process, url_match[0]


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"the condition was still false after {seconds} seconds"
        time.sleep(0.05)
    return value
