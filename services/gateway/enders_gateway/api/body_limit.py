"""Rejects an oversized request body. Unlike Starlette's limit, the error names the maximum size."""

from secrets import compare_digest

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_MAX_MEGABYTES = 5
# The operator's launch can contain data files, which grow when they are encoded as JSON strings.
_MAX_LAUNCH_MEGABYTES = 50
_LAUNCH_PATHS = ("/v1/runs", "/v1/runs/estimate")


def limit_body_size(app: ASGIApp, operator_token: str) -> ASGIApp:
    authorization = f"Bearer {operator_token}".encode()

    async def handle_request(scope: Scope, receive: Receive, send: Send) -> None:
        byte_count, limit = 0, _MAX_MEGABYTES
        if scope.get("path") in _LAUNCH_PATHS and compare_digest(
            dict(scope["headers"]).get(b"authorization", b""), authorization
        ):
            limit = _MAX_LAUNCH_MEGABYTES

        async def receive_and_count() -> Message:
            nonlocal byte_count
            message = await receive()
            byte_count += len(message.get("body", b""))
            if byte_count > limit * 10**6:
                raise HTTPException(413, f"the request is over the limit of {limit} MB")
            return message

        await app(scope, receive_and_count, send)

    return handle_request
