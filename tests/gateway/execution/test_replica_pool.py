import asyncio
from contextlib import nullcontext

import pytest

from enders_common.errors import UserError
from enders_gateway.clients.replica_pool import Replica, ReplicaPool


def create_pool():
    return ReplicaPool("verifier", "replica", 1, lambda _: nullcontext("worker"), worker_count=1)


async def test_worker_exception_is_raised_while_a_replica_is_still_waiting():
    async def consume_stream(replica):
        if replica.is_worker:
            raise ZeroDivisionError
        await asyncio.Future()

    with pytest.raises(ZeroDivisionError):
        await create_pool().run_consumers(consume_stream)


async def test_failed_worker_call_is_repeated_on_a_replica():
    async def get_channel(replica):
        if replica.is_worker:
            raise UserError("the plug-in was uninstalled")
        return replica.channel

    assert await create_pool().call_with_fallback(Replica("worker", is_worker=True), get_channel) == "replica"
