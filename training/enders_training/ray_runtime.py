"""Starts a private Ray instance on this machine that makes no outbound connections."""

import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache
from pathlib import Path
from typing import Any

from enders_common.errors import ServiceError

# Ray reads these variables at import time, so always import it through `import_ray`.
_RAY_VARIABLES = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


@cache
def _get_ray_home() -> tempfile.TemporaryDirectory[str]:
    """One directory per process: Ray stores a token there and caches it for later starts."""
    home = tempfile.TemporaryDirectory(prefix="enders-ray-")
    Path(home.name, "ray_bootstrap_config.yaml").write_text("{}")
    return home


@contextmanager
def import_ray() -> Iterator[Any]:
    """Import Ray with a temporary HOME, leaving the cache directories unchanged.

    Even with usage statistics disabled, Ray queries cloud metadata addresses unless HOME contains a
    cluster configuration file.
    """
    cache_directory = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    os.environ.setdefault("XDG_CACHE_HOME", str(cache_directory))
    os.environ.setdefault("HF_HOME", str(cache_directory / "huggingface"))
    original_home = str(Path.home())
    os.environ.update(_RAY_VARIABLES, HOME=_get_ray_home().name)
    try:
        import ray

        yield ray
    finally:
        os.environ["HOME"] = original_home


@contextmanager
def start_private_ray() -> Iterator[Any]:
    # Ray prints its workers' output, and stdout is reserved for results.
    with import_ray() as ray, redirect_stdout(sys.stderr):
        sigterm_handler = signal.getsignal(signal.SIGTERM)
        try:
            ray.init(address="local", include_dashboard=False, _node_ip_address="127.0.0.1")
        except Exception as error:
            # Ray raises a bare Exception after a 30-second startup timeout.
            raise ServiceError(f"Ray did not start ({str(error).partition('.')[0]}); try again") from error
        try:
            # Restore the handler, because Ray's prints a crash report.
            signal.signal(signal.SIGTERM, sigterm_handler)
            yield ray
        finally:
            ray.shutdown()
