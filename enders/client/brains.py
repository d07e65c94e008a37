"""`client.brains`: named models with their settings."""

from collections.abc import Callable
from typing import Any

from enders.client.requests import build_path, build_request_body
from enders_api.schemas import Brain, Check
from enders_gateway.requests.models import BrainRequest, CheckRequest


class BrainRegistryClient:
    """The settings are the fields of `ModelSettings`."""

    def __init__(self, call: Callable[..., Any]) -> None:
        self._call = call

    def add(self, name: str, model: str, *, api_key: str | None = None, **settings: Any) -> Brain:
        body = build_request_body(BrainRequest, name=name, model=model, api_key=api_key, **settings)
        return Brain(**self._call("POST", "/v1/brains", json=body))

    def list(self) -> list[Brain]:
        return [Brain(**brain) for brain in self._call("GET", "/v1/brains")]

    def check(self, model: str, **settings: Any) -> Check:
        body = build_request_body(CheckRequest, model=model, **settings)
        return Check(**self._call("POST", "/v1/brains/check", json=body))

    def remove(self, name: str) -> None:
        self._call("DELETE", build_path("brains", name))
