"""Decides whether a candidate run may be released, given its comparison with a baseline."""

from collections.abc import Iterator, Sequence

from enders_api.schemas.analysis import Comparison, GateStatus, RegressionCheck, ReleaseGate
from enders_api.v1 import statistics_pb2
from enders_api.v1.store_pb2 import Run
from enders_api.v1.verifier_pb2 import CheckRegressionsRequest
from enders_common import rpc
from enders_common.errors import UserError
from enders_common.plugin.versions import get_scoring_version
from enders_gateway.analysis.pairings import Pairing
from enders_gateway.clients.services import ServiceClients
from enders_gateway.episodes.facets import get_level_name
from enders_gateway.runs.summaries import get_optional_field


def require_current_verifier(run: Run, current_version: str) -> None:
    """An earlier verifier may lack a gated metric, or count undecided episodes as favourable."""
    stored, current = get_scoring_version(run.verifier_version), get_scoring_version(current_version)
    if stored != current:
        raise UserError(
            f"{run.id} was scored by verifier {stored}, and a release gate needs {current}; "
            "`enders rescore` brings a run up to date"
        )


def require_same_conditions(pairings: Sequence[Pairing], selectors: Sequence[str]) -> None:
    """A candidate must not pass by playing an easier condition. One that `selectors` name is deliberate."""
    for pairing in pairings:
        assigned_names = {get_level_name(pairing.a.run.environment), *pairing.condition_differences}
        for name in pairing.treatment_differences:
            if name in assigned_names and not any(f"{name}=" in selector for selector in selectors):
                raise UserError(
                    f"the baseline {pairing.a.label} and the candidate {pairing.b.label} differ in {name}; "
                    "play both with the same options and seed"
                )


async def evaluate_release_gate(
    environment: str,
    contrasts: Sequence[statistics_pb2.Contrast],
    metrics: Sequence[str],
    margin: float | None,
    incomplete_run_ids: Sequence[str],
    services: ServiceClients,
) -> ReleaseGate:
    """`margin` is in percentage points."""
    request = CheckRegressionsRequest(
        environment=environment, contrasts=contrasts, metrics=metrics, margin=margin and margin / 100
    )
    with rpc.translate_errors("verifier"):
        checks = list(map(_build_check, (await services.verifier.CheckRegressions(request)).checks))
    status, sentence = _summarize_checks(checks, len(contrasts))
    if incomplete_run_ids:
        status = "incomplete"
        sentence = f"{incomplete_run_ids[0]} has unscored episodes; `enders resume` continues a run"
    return ReleaseGate(
        passed=status == "passed", status=status, sentence=sentence, margin=margin, checks=checks, warnings=[]
    )


def generate_gate_warnings(
    gate: ReleaseGate, pairings: Sequence[Pairing], comparisons: Sequence[Comparison]
) -> Iterator[str]:
    gated_metrics = {check.metric for check in gate.checks}
    for comparison in comparisons:
        if comparison.outcome == "worse" and comparison.metric not in gated_metrics:
            yield f"not gated: {comparison.sentence}"
    if any(
        pairing.a.run.created_at == pairing.b.run.created_at
        and pairing.a.label.removeprefix(pairing.a.run.id) == pairing.b.label.removeprefix(pairing.b.run.id)
        for pairing in pairings
    ):
        yield "the baseline and the candidate are the same episodes, so the gate tests nothing"


def _build_check(check: statistics_pb2.RegressionCheck) -> RegressionCheck:
    return RegressionCheck(
        **{
            field.name: get_optional_field(check, field.name)
            if field.has_presence
            else getattr(check, field.name)
            for field in check.DESCRIPTOR.fields
        }
    )


def _summarize_checks(checks: Sequence[RegressionCheck], contrast_count: int) -> tuple[GateStatus, str]:
    """Returns the gate's status, and the sentence of the check that decides it."""
    for status in ("failed", "inconclusive"):
        if decisive := [check for check in checks if check.outcome == status]:
            more = f"; and {len(decisive) - 1} more" if len(decisive) > 1 else ""
            return status, f"{decisive[0].metric}: {decisive[0].sentence}{more}"
    passed = [check for check in checks if check.outcome == "passed"]
    if len({check.contrast for check in passed}) < contrast_count:
        return "inconclusive", "nothing counts towards any gated metric"
    least_certain = max(passed, key=lambda check: check.max_regression or 0)
    return "passed", f"the least certain metric is {least_certain.metric}: {least_certain.sentence}"
