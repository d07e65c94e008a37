"""A real model behind a real server: SmolLM2-135M-Instruct in llama-server, on loopback.

`python -m tests.support.llama` serves it until interrupted.
"""

import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from filelock import FileLock

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
CACHE = Path(__file__).parents[2] / ".cache"


def install_server() -> str:
    if found := os.environ.get("LLAMA_SERVER") or shutil.which("llama-server"):
        return found
    program = CACHE / "llama/bin/llama-server"
    if not program.exists():
        if not shutil.which("micromamba"):
            raise RuntimeError("put llama-server or micromamba on PATH, or set LLAMA_SERVER")
        install = ["micromamba", "create", "-qy", "-p", CACHE / "llama", "-c", "conda-forge"]
        subprocess.run([*install, "llama.cpp=9222=cpu*"], check=True)
    return str(program)


def download_model() -> Path:
    target = CACHE / "smollm2-135m-instruct-f32.gguf"
    if not target.exists():
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        # This variable overrides the `etag_timeout` argument, and a very large value overflows the socket's.
        os.environ["HF_HUB_ETAG_TIMEOUT"] = "60"
        from huggingface_hub import snapshot_download

        from tests.support.llama_gguf import convert_to_gguf

        file_names = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
        convert_to_gguf(
            Path(snapshot_download(REPOSITORY, allow_patterns=file_names)), target.with_suffix(".part")
        )
        target.with_suffix(".part").rename(target)
    return target


@contextmanager
def run_llama_server(*options: str, context: int = 8192) -> Iterator[str]:
    """Yields the base URL."""
    CACHE.mkdir(exist_ok=True)
    with FileLock(CACHE / "llama.lock"):
        command = [install_server(), "--model", str(download_model()), "--alias", "smollm2"]
    with socket.create_server(("127.0.0.1", 0)) as probe_socket:
        port = probe_socket.getsockname()[1]
    command += ["--host", "127.0.0.1", "--port", str(port), "--ctx-size", str(context), "--parallel", "1"]
    command += ["--jinja", "--offline", "--seed", "1", "--cache-ram", "1024"]
    # A portable build is several times faster without flash attention, and with nothing to convert.
    command += ["--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32"]
    # Threads that spin while they wait for each other are several times slower on a busy machine.
    command += ["--threads", str(max((os.cpu_count() or 1) // 2, 1)), *options]
    log_path = CACHE / "llama-server.log"
    with log_path.open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            while not _is_ready(port):
                if server.poll() is not None:
                    raise RuntimeError(f"llama-server stopped; see {log_path}")
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def _is_ready(port: int) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    return False


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with run_llama_server() as url, suppress(KeyboardInterrupt):
        print(url, flush=True)
        signal.pause()
