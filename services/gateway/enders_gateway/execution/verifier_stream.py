"""A run's stream to the verifier. A replacement stream is first sent the entries of every open episode."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import Any

from enders_api.v1.record_pb2 import Entry
from enders_api.v1.store_pb2 import Run
from enders_api.v1.verifier_pb2 import DescribeEnvironmentRequest, VerifyRequest, VerifyResponse
from enders_api.v1.verifier_pb2_grpc import VerifierServiceStub
from enders_common import rpc
from enders_common.errors import EndersError, OutageError
from enders_common.plugin.versions import get_scoring_version, remove_gap_count
from enders_common.rpc.batching import MessageBatcher
from enders_gateway.clients.replica_pool import Replica, ReplicaPool
from enders_gateway.execution.episode_states import withhold_verdicts


def get_response_version(response: VerifyResponse) -> str | None:
    """During an upgrade, a stream may reach a replica with a different version."""
    for result in response.results:
        if result.findings or result.HasField("verdict"):
            return result.verdict.verifier_version or result.findings[0].verifier_version
    return None


class VerifierStream:
    def __init__(
        self, run: Run, pool: ReplicaPool, read_open_entries: Callable[[], Awaitable[list[Entry]]]
    ) -> None:
        self._run, self._pool, self._read_open_entries = run, pool, read_open_entries
        self._requests = MessageBatcher(VerifyRequest)
        self._stream: Any = None
        self._replica: Replica | None = None
        self._exit_stack = AsyncExitStack()

    async def verify_batch(self, batch: VerifyRequest) -> VerifyResponse:
        async def send_batch(replica: Replica) -> VerifyResponse:
            try:
                if self._stream is None:
                    await self._open_stream(replica)
                return await self._send_request(batch)
            except EndersError:
                await self.aclose()
                raise

        if self._run.HasField("probe"):
            # An answer is no action, so it has no findings and no verdict.
            return VerifyResponse()
        self._replica = self._replica or await self._exit_stack.enter_async_context(
            self._pool.acquire_replica()
        )
        return await self._pool.call_with_fallback(self._replica, send_batch)

    async def aclose(self) -> None:
        if self._stream is not None:
            self._stream.cancel()
        self._stream = self._replica = None
        await self._exit_stack.aclose()

    async def _open_stream(self, replica: Replica) -> None:
        verifier, request = VerifierServiceStub(replica.channel), DescribeEnvironmentRequest()
        request.environment = self._run.environment
        with rpc.translate_errors("verifier"):
            self._require_version((await verifier.DescribeEnvironment(request)).version)
        open_entries = await self._read_open_entries()
        self._requests = MessageBatcher(VerifyRequest)
        self._stream = verifier.Verify(aiter(self._requests))
        if open_entries:
            await self._send_request(VerifyRequest(entries=open_entries))

    async def _send_request(self, request: VerifyRequest) -> VerifyResponse:
        (batch := self._requests.reserve_batch()).CopyFrom(request)
        if self._run.HasField("fork"):
            withhold_verdicts(batch)
        with rpc.translate_errors("verifier"):
            response = await self._stream.read()
        if not isinstance(response, VerifyResponse):
            raise OutageError("the verifier service ended its stream", "verifier")
        if version := get_response_version(response):
            self._require_version(version)
            if version != self._run.verifier_version:
                for result in response.results:
                    if result.HasField("verdict"):
                        remove_gap_count(result.verdict)
        return response

    def _require_version(self, version: str) -> None:
        if get_scoring_version(version) != get_scoring_version(self._run.verifier_version):
            raise OutageError(
                f"the run uses verifier {self._run.verifier_version}, and the service has {version}; "
                f"`enders rescore {self._run.id}` first",
                "verifier",
            )
