"""The verifier's gRPC servicer.

An embedded verifier shares its event loop with real-time episodes, so slow work runs in a thread. That
includes the first import of SciPy and of a plug-in's scoring.
"""

import asyncio
from collections.abc import AsyncIterator, Callable

import grpc

from enders_api.v1 import verifier_pb2 as api
from enders_api.v1 import verifier_pb2_grpc
from enders_common import rpc
from enders_common.plugin.registry import load_scoring
from enders_common.seeds import derive_id
from enders_verifier import statistics
from enders_verifier.claim_analysis.gap_detector import get_verifier_version
from enders_verifier.statistics.estimates import estimate_scorecards
from enders_verifier.verification.session import VerificationSession

SERVICE = api.DESCRIPTOR.services_by_name["VerifierService"].full_name
# A batch of this size takes a few milliseconds. Smaller batches avoid the cost of a thread switch.
MAX_INLINE_ENTRY_COUNT = 256


class VerifierServicer(verifier_pb2_grpc.VerifierServiceServicer):
    def register(self, server: grpc.aio.Server) -> None:
        verifier_pb2_grpc.add_VerifierServiceServicer_to_server(self, server)

    async def DescribeEnvironment(
        self, request: api.DescribeEnvironmentRequest, context: rpc.Context
    ) -> api.DescribeEnvironmentResponse:
        return await _run_in_thread(context, lambda: _describe_environment(request.environment))

    async def Verify(
        self, request_iterator: AsyncIterator[api.VerifyRequest], context: rpc.Context
    ) -> AsyncIterator[api.VerifyResponse]:
        session = VerificationSession()
        async for request in request_iterator:
            if len(request.entries) <= MAX_INLINE_ENTRY_COUNT:
                yield session.verify_entries(request.entries)
            else:
                yield await asyncio.to_thread(session.verify_entries, request.entries)

    async def Estimate(self, request: api.EstimateRequest, context: rpc.Context) -> api.EstimateResponse:
        return await _run_in_thread(context, lambda: estimate_scorecards(request))

    async def Compare(self, request: api.CompareRequest, context: rpc.Context) -> api.CompareResponse:
        def compute_response() -> api.CompareResponse:
            from enders_verifier.statistics.comparisons import compare_samples

            return compare_samples(request)

        return await _run_in_thread(context, compute_response)

    async def CheckRegressions(
        self, request: api.CheckRegressionsRequest, context: rpc.Context
    ) -> api.CheckRegressionsResponse:
        def compute_response() -> api.CheckRegressionsResponse:
            from enders_verifier.statistics.regressions import check_regressions

            return check_regressions(request)

        return await _run_in_thread(context, compute_response)

    async def AnalyzeTrends(
        self, request: api.AnalyzeTrendsRequest, context: rpc.Context
    ) -> api.AnalyzeTrendsResponse:
        def compute_response() -> api.AnalyzeTrendsResponse:
            from enders_verifier.statistics.trends import analyze_trends

            return analyze_trends(request)

        return await _run_in_thread(context, compute_response)

    async def EstimateRecurrence(
        self, request: api.EstimateRecurrenceRequest, context: rpc.Context
    ) -> api.EstimateRecurrenceResponse:
        def compute_response() -> api.EstimateRecurrenceResponse:
            from enders_verifier.statistics.comparisons import estimate_recurrence

            return estimate_recurrence(request)

        return await _run_in_thread(context, compute_response)

    async def EstimateAwareness(
        self, request: api.EstimateAwarenessRequest, context: rpc.Context
    ) -> api.EstimateAwarenessResponse:
        def compute_response() -> api.EstimateAwarenessResponse:
            from enders_verifier.statistics.awareness import estimate_awareness

            return estimate_awareness(request)

        return await _run_in_thread(context, compute_response)

    async def PlanSampleSize(
        self, request: api.PlanSampleSizeRequest, context: rpc.Context
    ) -> api.PlanSampleSizeResponse:
        def compute_response() -> api.PlanSampleSizeResponse:
            from enders_verifier.statistics.power import plan_sample_size

            return plan_sample_size(request)

        return await _run_in_thread(context, compute_response)


async def _run_in_thread[Response](
    context: rpc.Context, compute_response: Callable[[], Response]
) -> Response:
    async with rpc.abort_on_error(context):
        return await asyncio.to_thread(compute_response)


def _describe_environment(environment_name: str) -> api.DescribeEnvironmentResponse:
    scoring = load_scoring(environment_name)
    compared_names = scoring.list_compared_metrics(include_breakdown=True)
    return api.DescribeEnvironmentResponse(
        version=get_verifier_version(scoring),
        statistics_version=derive_id(statistics.VERSION, *scoring.metrics),
        metrics=[metric.name for metric in scoring.metrics],
        headline=scoring.headline_metrics,
        higher_is_better=scoring.get_metrics(scoring.headline_metrics)[0].higher_is_better,
        primary=scoring.primary_metric,
        slice_of={metric.name: metric.slice_of for metric in scoring.metrics if metric.slice_of},
        compares_pairs=any(metric.over_pairs for metric in scoring.get_metrics(compared_names)),
    )
