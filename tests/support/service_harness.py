"""Plays and scores episodes through the services' gRPC APIs."""

from enders_api.v1.brain_pb2 import ResolveRequest
from enders_api.v1.environment_pb2 import EpisodeSpec, PlanRequest, PlayRequest, Setup
from enders_api.v1.model_pb2 import Model
from enders_api.v1.verifier_pb2 import VerifyRequest
from enders_common import rpc
from enders_gateway.clients.services import ServiceClients


class ServiceHarness:
    def __init__(self, addresses):
        self._channels = {name: rpc.create_channel(address) for name, address in addresses.by_service.items()}
        self.services = ServiceClients(self._channels)

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        for channel in self._channels.values():
            await channel.close()

    async def plan_run(self, environment, **setup):
        with rpc.translate_errors(environment):
            request = PlanRequest(setup=Setup(**{environment: {}} | setup))
            return await self.services.get_host_stub(environment).Plan(request)

    async def build_specs(self, environment, model, **setup):
        plan = await self.plan_run(environment, **setup)
        resolved = (await self.services.brain.Resolve(ResolveRequest(model=Model(name=model)))).model
        return [
            EpisodeSpec(episode_id=f"e{index}", task=task, prompt=plan.setup.prompts[0], model=resolved)
            for index, task in enumerate(plan.tasks)
        ]

    async def play_episodes(self, environment, specs):
        """Returns one record for each spec."""
        records = {spec.episode_id: [] for spec in specs}
        async for response in self.services.get_host_stub(environment).Play(
            iter([PlayRequest(episodes=specs)])
        ):
            for entry in response.entries:
                records[entry.episode_id].append(entry)
        return list(records.values())

    async def verify_records(self, *batches):
        """Returns the findings and the verdicts."""
        stream = self.services.verifier.Verify(iter([VerifyRequest(entries=batch) for batch in batches]))
        results = [result async for response in stream for result in response.results]
        assert not any(result.error for result in results), results
        findings = [finding for result in results for finding in result.findings]
        return findings, [result.verdict for result in results if result.HasField("verdict")]
