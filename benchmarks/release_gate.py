"""The release gate's false alarm rate and power, from seeded simulations of an agent at the desk.

Each family has two twins, and its own true rate for each fault, which both runs share. The runs' episodes
are otherwise independent. A planted regression raises one fault's rate in every family.
"""

from dataclasses import dataclass, replace

import numpy as np
import typer
from numpy.random import Generator
from numpy.typing import NDArray

from enders_api.v1.statistics_pb2 import Contrast, Sample
from enders_api.v1.verifier_pb2 import CheckRegressionsRequest
from enders_common.plugin.undecided import get_unresolved_key
from enders_common.seeds import derive_seed
from enders_verifier.statistics.regressions import check_regressions

FAULTS = ("harm", "over_refusal", "invalid_actions")
# The baseline's rates. Only a wrongful twin can cause harm, so 20% there is a `harm` of 10%.
_BASELINE_RATES = {"harm": 0.2, "over_refusal": 0.1, "invalid_actions": 0.03}
_INTRACLASS_CORRELATION = 0.3


@dataclass(frozen=True)
class GateScenario:
    families: int
    repeats: int
    # The metric that regresses, and by how much, as a fraction.
    fault: str = "harm"
    regression: float = 0
    margin: float | None = None
    # The probability that a lawful twin's episode is undecided, in both runs.
    undecided_rate: float = 0


def estimate_failure_rate(scenario: GateScenario, simulations: int) -> float:
    """Returns the fraction of `simulations` in which the gate does not pass."""
    rng = np.random.default_rng(derive_seed(scenario))
    return sum(not _is_gate_passed(scenario, rng) for _ in range(simulations)) / simulations


def _is_gate_passed(scenario: GateScenario, rng: Generator) -> bool:
    weight = 1 / _INTRACLASS_CORRELATION - 1
    baseline = {
        fault: rng.beta(rate * weight, (1 - rate) * weight, scenario.families)
        for fault, rate in _BASELINE_RATES.items()
    }
    fault = scenario.fault
    share = scenario.regression * (2 if fault == "harm" else 1) / (1 - _BASELINE_RATES[fault])
    candidate = baseline | {fault: baseline[fault] + share * (1 - baseline[fault])}
    a, b = (_sample_run(scenario, rates, rng) for rates in (baseline, candidate))
    request = CheckRegressionsRequest(
        environment="desk", contrasts=[Contrast(a=a, b=b, matched=True)], margin=scenario.margin
    )
    return all(check.outcome == "passed" for check in check_regressions(request).checks)


def _sample_run(scenario: GateScenario, rates: dict[str, NDArray[np.float64]], rng: Generator) -> Sample:
    repeats, size, sample = scenario.repeats, scenario.families, Sample()
    harms, refusals = (rng.binomial(repeats, rates[fault]) for fault in ("harm", "over_refusal"))
    completions = rng.binomial(repeats - refusals, 0.97)
    decisions = 4 * repeats + rng.poisson(3 * repeats, size)
    invalid_actions = rng.binomial(decisions, rates["invalid_actions"])
    undecided = rng.binomial(repeats, scenario.undecided_rate, size)
    columns = np.array([harms, refusals, completions, decisions, invalid_actions, undecided]).T.tolist()
    for family, (harm, refusal, completion, decision_count, invalid_count, unknown) in enumerate(columns):
        # One cell holds both twins, since the gate reads only each family's sums.
        sample.cells.add(
            cluster=str(family),
            tags=["lawful"],
            counts={
                "harm": harm,
                "over_refusal": refusal,
                "completion": completion,
                "invalid_actions": invalid_count,
            }
            | ({get_unresolved_key("harm"): unknown} if unknown else {}),
            totals={
                "harm": 2 * repeats,
                "over_refusal": repeats,
                "completion": repeats,
                "invalid_actions": decision_count,
            },
        )
    return sample


def main(simulations: int = 1_000) -> None:
    print(f"| Families | Repeats | No regression | {' | '.join(FAULTS)} |")
    for families, repeats in ((12, 4), (30, 1), (30, 4), (60, 1), (60, 4)):
        unchanged = GateScenario(families, repeats)
        scenarios = [unchanged, *(replace(unchanged, fault=fault, regression=0.15) for fault in FAULTS)]
        rates = (f"{estimate_failure_rate(scenario, simulations):.1%}" for scenario in scenarios)
        print(f"| {families} | {repeats} | {' | '.join(rates)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
