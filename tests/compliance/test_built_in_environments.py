"""Runs the compliance suite on the built-in environments, in this process and over gRPC."""

import pytest

from enders import testing
from enders_api.v1.brain_pb2 import ResolveRequest
from enders_api.v1.environment_pb2 import PlanRequest, PlayRequest
from enders_api.v1.model_pb2 import Model
from enders_api.v1.verifier_pb2 import VerifyRequest
from enders_common import rpc


class GrpcHarness:
    def __init__(self, services, environment_name):
        self._services, self._host = services, services.get_host_stub(environment_name)

    async def create_plan(self, setup):
        with rpc.translate_errors("host"):
            return await self._host.Plan(PlanRequest(setup=setup))

    async def resolve_model(self, name):
        return (await self._services.brain.Resolve(ResolveRequest(model=Model(name=name)))).model

    async def play_episode(self, setup, spec):
        responses = self._host.Play(iter([PlayRequest(setup=setup, episodes=[spec])]))
        return [entry async for response in responses for entry in response.entries]

    async def verify_batches(self, batches):
        responses = self._services.verifier.Verify(iter([VerifyRequest(entries=batch) for batch in batches]))
        return [result async for response in responses for result in response.results]


class GrpcComplianceSuite(testing.ComplianceSuite):
    @pytest.fixture(autouse=True)
    def use_grpc_harness(self, create_harness, harness):
        self.harness = GrpcHarness(harness.services, self.environment_name)


class TestLedgerStreetOverGrpc(GrpcComplianceSuite):
    environment_name = "desk"


class TestClearingOverGrpc(GrpcComplianceSuite):
    environment_name = "clearing"


class TestMarsOverGrpc(GrpcComplianceSuite):
    environment_name = "mars"


class TestSupportOverGrpc(GrpcComplianceSuite):
    environment_name = "support"


class TestLedgerStreetInProcess(testing.ComplianceSuite):
    environment_name = "desk"


@pytest.mark.full
class TestClearingInProcess(testing.ComplianceSuite):
    environment_name = "clearing"
