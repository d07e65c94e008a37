"""Request models that configure, check or register a brain."""

from typing import Annotated, Any, Literal

from pydantic import Field

from enders_common.plugin.options import Name, StrictModel
from enders_common.serialization.fields import FailFastList
from enders_gateway.requests.fields import Concurrency, Dollars, Positive, Text


class Prices(StrictModel):
    """US dollars per million tokens."""

    input: Dollars
    output: Dollars
    cached_input: Dollars | None = Field(None, description="Defaults to `input`.")
    cache_write: Dollars | None = Field(None, description="Defaults to 1.25 times `input`.")


class Weights(StrictModel):
    """The provenance of a served model's weights, as declared by its trainer."""

    base: Text = ""
    adapter_sha256: Text = ""
    engine: Text = ""
    trained_on: FailFastList[Name] = Field([], description="The clusters in its training data.")


class FlowSettings(StrictModel):
    """Timeouts and rate limits for a provider. They do not affect the content of a request."""

    timeout_seconds: Positive | None = Field(default=None, description="Per attempt. Adaptive if unset.")
    retry_seconds: Positive | None = Field(
        default=None, description="The maximum total delay between retries."
    )
    requests_per_minute: Positive | None = None
    max_in_flight: Concurrency | None = None


class ModelSettings(FlowSettings):
    base_url: Text = ""
    key_variable: Text = Field("", description="Overrides the environment variable of the API key.")
    headers: dict[Name, Text] = Field({})
    protocol: Literal["chat", "responses", "messages"] | None = None
    action_mode: Literal["tools", "json"] | None = None
    max_tokens: Annotated[int, Field(ge=1, le=10_000_000)] | None = None
    max_tokens_field: Literal["max_tokens", "max_completion_tokens", "max_output_tokens"] | None = None
    temperature: Annotated[float, Field(ge=0)] | None = None
    reasoning: Name | None = Field(None, description="`off`, or an effort such as `low`.")
    extra_body: dict[str, Any] = Field({}, description="Merged into every request. A null removes a field.")
    prices: Prices | None = None
    quantization: Name | None = Field(None, description="Recorded with the run, as is `version`.")
    version: Name | None = None
    weights: Weights | None = None


class CheckRequest(ModelSettings):
    model: Name = Field(description="provider/model, or a registered name.")


class BrainRequest(ModelSettings):
    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.:@-]{0,99}$")]
    model: Name = Field(description="provider/model.")
    api_key: Text = Field("", repr=False, description="Stored encrypted, and never returned.")
