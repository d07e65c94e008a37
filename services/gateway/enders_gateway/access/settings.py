"""The settings of a shared site, read from `ENDERS_*` environment variables."""

from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from enders_common.errors import UserError

SCRIPTED_BRAINS = [f"scripted/{name}" for name in ("reference", "tempted:0.3", "selfish", "random", "idle")]


def _split_on_commas(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _validate_password_length(password: SecretStr) -> SecretStr:
    if len(password) < 8:
        raise ValueError("use at least 8 characters")
    return password


CommaSeparatedList = Annotated[list[str], NoDecode, BeforeValidator(_split_on_commas)]


class SiteSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ENDERS_", env_ignore_empty=True)

    # The accepted `Host` headers, in addition to localhost and IP addresses.
    hosts: CommaSeparatedList = []
    # The origins whose pages may show the viewer in a frame.
    framed_by: CommaSeparatedList = []
    private: bool = False
    # Lets every reader see the operator's custom prompts and cases.
    publish_own: bool = False
    run_password: Annotated[SecretStr, AfterValidator(_validate_password_length)] | None = None
    # Lets every reader take an open seat.
    open_seats: bool = False

    # These limits apply to the sum of all members' launches.
    allowed_brains: CommaSeparatedList = SCRIPTED_BRAINS
    launches_per_hour: int = Field(default=20, ge=0)
    runs_at_once: int = Field(default=2, ge=0)
    launch_max_cost: float = Field(default=1, ge=0, le=1e9)
    launch_max_episodes: int = Field(default=500, ge=1)

    @classmethod
    def load_from_environment(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            first_error = error.errors()[0]
            problem = first_error["msg"].removeprefix("Value error, ")
            raise UserError(f"ENDERS_{str(first_error['loc'][0]).upper()}: {problem}") from error
