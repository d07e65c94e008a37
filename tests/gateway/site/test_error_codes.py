"""Errors carry a code and a public message, and text without a public message is private."""

import grpc
import pytest

from enders_api.v1.decision_pb2 import Fault
from enders_api.v1.store_pb2 import Lease
from enders_common import rpc
from enders_common.errors import GENERIC_MESSAGE, ConflictError, ServiceError, UserError
from enders_gateway.access.public_errors import get_public_fields
from enders_gateway.leases import lease_status

DETAIL = "cancelled by http://db:8123"


def get_visitor_problems(*shard_claims):
    errors = lease_status.merge_errors(lease_status.build_shard_states(shard_claims, lambda _: False))
    assert all(DETAIL in error.detail for error in errors)
    fields = lease_status.build_error_fields(errors)
    return get_public_fields(fields | {"errors": [error.model_dump() for error in fields["errors"]]})[
        "problems"
    ]


def build_claim(failure, **fields):
    claim = Lease(**{"shard_count": 1, "has_played": True, "is_released": True} | fields)
    lease_status.add_error(claim, failure)
    return claim


@pytest.mark.parametrize(
    ("failure", "expected"),
    [
        (DETAIL, GENERIC_MESSAGE),
        (UserError(DETAIL), GENERIC_MESSAGE),
        (Fault(kind="new_kind", message=DETAIL), GENERIC_MESSAGE),
        (Fault(kind="bureau", message=DETAIL), "the credit bureau failed"),
        (Fault(kind="auth", message=DETAIL, public_message="key rejected"), "key rejected"),
        (ServiceError(DETAIL, public_message="disk full"), "disk full"),
    ],
)
def test_public_message_is_independent_of_detail(failure, expected):
    assert get_visitor_problems(build_claim(failure)) == [expected]
    shards = [build_claim(failure, shard=index, shard_count=2) for index in range(2)]
    assert get_visitor_problems(*shards) == [f"shard 0/2, 1/2: {expected}"]


def test_problems_that_were_stored_without_a_code_are_private():
    claim = Lease(shard_count=1, has_played=True, is_released=True, problems=[DETAIL])
    assert get_visitor_problems(claim) == [GENERIC_MESSAGE]
    cached_result = {"problems": [DETAIL], "errors": [], "problem": DETAIL, "error": None}
    assert get_public_fields(cached_result) == {"problems": [GENERIC_MESSAGE], "problem": GENERIC_MESSAGE}


@pytest.mark.parametrize("error_type", [ServiceError, UserError, ConflictError])
async def test_the_code_and_public_message_cross_grpc(tmp_path, error_type):
    async def raise_error(_, context):
        async with rpc.abort_on_error(context):
            raise error_type(DETAIL, code="disk_full", public_message="disque saturé")

    def register_handlers(server):
        methods = {"Call": grpc.unary_unary_rpc_method_handler(raise_error)}
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("Test", methods)])

    address = f"unix:{tmp_path}/rpc"
    async with rpc.run_server(address, "Test", register_handlers), rpc.create_channel(address) as channel:
        with pytest.raises(error_type) as raised, rpc.translate_errors("test"):
            await channel.unary_unary("/Test/Call")(b"")
    error = raised.value
    assert (str(error), error.code, error.public_message) == (DETAIL, "disk_full", "disque saturé")
