"""Settings, read from `ENDERS_*` environment variables."""

import os
import secrets
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from enders_common.errors import UserError

LogLevel = Literal["DEBUG", "INFO", "WARNING", "ERROR"]


def build_data_directory_error(message: str) -> UserError:
    return UserError(message, code="data_directory", public_message="the data directory is unusable")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ENDERS_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("enders-bench"))
    clickhouse_url: SecretStr | None = None
    token: SecretStr | None = None
    log_level: LogLevel = "WARNING"
    log_format: Literal["text", "json"] = "text"
    # Where each service listens when it runs as a process of its own.
    world_address: str = "127.0.0.1:7601"
    desk_address: str = "127.0.0.1:7602"
    brain_address: str = "127.0.0.1:7603"
    verifier_address: str = "127.0.0.1:7604"
    # Where the brain service serves episodes' tools to A2A agents. Port 0 selects a free port.
    mcp_address: str = Field(default="127.0.0.1:0", pattern=r"^.+:\d{1,5}$")
    # The URL at which those agents reach `mcp_address`, if it is behind a proxy or names every interface.
    mcp_url: str = Field(default="", pattern=r"^(https?://[^\s?#]+)?$")
    # Serves only gRPC health checks, without TLS.
    probe_address: str = ""
    # Serves only Prometheus metrics, for a service or a shard.
    metrics_address: str = Field(default="", pattern=r"^(.+:\d{1,5})?$")
    # How long a shard stays up after its work, so that its last metrics are scraped.
    linger_seconds: float = Field(default=0, ge=0, le=3600)
    tls_cert: Path | None = None
    tls_key: Path | None = None
    tls_ca: Path | None = None
    tls_name: str = "enders"
    # How long a stopping service or run waits for work in flight.
    drain_seconds: float = Field(default=20, ge=0, allow_inf_nan=False)
    # How long a run waits for a service or the store before it stops, resumably.
    outage_seconds: float = Field(default=900, ge=0)
    # How long after its last heartbeat another machine may take over a run.
    lease_seconds: float = Field(default=30, ge=1, allow_inf_nan=False)
    # The largest replica count of a host service. A run distributes its episodes over this many streams.
    replicas: int = Field(default=1, ge=1, le=100)
    # With less free space than this for the embedded store, a run stops while it can still store its replies.
    min_free_mb: int = Field(default=100, ge=0)
    # Set by the runtime when requests can come from a network. Users' Python code is then never executed.
    is_served: bool = False

    @field_validator("home")
    @classmethod
    def _resolve_home(cls, home: Path) -> Path:
        try:
            return home.expanduser().resolve()
        except (RuntimeError, OSError) as error:
            raise ValueError(f"cannot resolve {home}: {error}") from error

    @contextmanager
    def translate_os_errors(self) -> Iterator[None]:
        """Converts a failed file operation in the data directory into a one-line `UserError`."""
        try:
            yield
        except OSError as error:
            cause = "Not a directory" if isinstance(error, FileExistsError) else error.strerror
            path = f" ({error.filename})" if error.filename not in (None, str(self.home)) else ""
            raise build_data_directory_error(
                f"cannot use {self.home} for data: {cause or str(error)[:300]}{path}; "
                "correct that, or set ENDERS_HOME"
            ) from error

    def get_directory(self, *parts: str) -> Path:
        """Returns a subdirectory of `home`, creating it with mode 0700 if it is missing."""
        path = self.home.joinpath(*parts)
        with self.translate_os_errors():
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.mkdir(mode=0o700, exist_ok=True)
            # `home` itself keeps its mode, since it may be a directory with other uses.
            if parts and (status := path.stat()).st_mode & 0o077 and status.st_uid == os.geteuid():
                path.chmod(stat.S_IMODE(status.st_mode) & ~0o077)
        return path

    def get_secret(self, name: str) -> str:
        """Returns a random value that is generated once per data directory, even by concurrent processes."""
        path = self.get_directory() / name
        with self.translate_os_errors():
            if not path.exists():
                with tempfile.NamedTemporaryFile("w", dir=self.home) as temp_file, suppress(FileExistsError):
                    temp_file.write(secrets.token_urlsafe(32))
                    temp_file.flush()
                    os.fsync(temp_file.fileno())
                    os.link(temp_file.name, path)
            if not (value := path.read_text(errors="replace").strip()):
                raise build_data_directory_error(f"{path} is empty; delete it, and a new one is generated")
        return value

    def get_operator_token(self) -> str:
        return self.token.get_secret_value() if self.token else self.get_secret("token")


def load_settings(home: Path | None = None) -> Settings:
    try:
        return Settings(home=home) if home else Settings()
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"ENDERS_{str(first['loc'][0]).upper()}: {first['msg']}") from error
