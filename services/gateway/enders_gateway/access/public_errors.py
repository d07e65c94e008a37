"""Replaces the private detail of an error with its public message, for everyone but the operator."""

from typing import Any

from enders_api.v1.store_pb2 import EpisodeState
from enders_common.error_info import build_error_info
from enders_common.errors import GENERIC_MESSAGE
from enders_gateway.storage.run_store import RunStore


def get_public_fields(result: dict[str, Any]) -> dict[str, Any]:
    """Returns the values that replace `problems` or `problem` in a serialized REST result."""
    fields: dict[str, Any] = {}
    if result.get("problems"):
        messages = [error["message"] for error in result.get("errors", ())]
        fields["problems"] = list(dict.fromkeys(messages)) or [GENERIC_MESSAGE]
    if result.get("problem"):
        fields["problem"] = result["error"]["message"] if result.get("error") else GENERIC_MESSAGE
    return fields


class PublicStore(RunStore):
    """A view of `store` in which each episode's fault has its public message as its detail."""

    def __init__(self, store: RunStore) -> None:
        self._store = store

    async def _execute_request(self, *arguments: Any, **options: Any) -> Any:
        return await self._store._execute_request(*arguments, **options)

    async def read_episodes(self, *arguments: Any, **options: Any) -> list[EpisodeState]:
        states = await self._store.read_episodes(*arguments, **options)
        for state in states:
            if state.fault.message:
                state.fault.message = build_error_info(state.fault).public_message
        return states
