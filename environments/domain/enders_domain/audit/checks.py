"""The audit of a built-in domain."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from enders_common.plugin.audit import Audit, Check
from enders_domain.audit.domain_check import REFERENCE, TRIVIAL_AGENTS, check_domain
from enders_domain.simulation.simulation import load_built_in_domain

MAX_TRIVIAL_PAIR_PASS_RATE = 0.02
DEFAULT_SEED_COUNT = 8


def run_audit(
    directory: Path, seed_count: int, worker_count: int, on_job: Callable[[], object]
) -> list[Check]:
    domain = load_built_in_domain(directory)
    report = check_domain(domain, range(seed_count), on_scenario=on_job)
    examples = (
        f"{report.alternative_count:,} other valid paths and {report.violation_count:,} planted violations"
    )
    pair_count = len(domain.scenarios) * seed_count
    passed_count = report.counts[REFERENCE]["pair_pass"]
    checks = [
        Check(
            "`enders domains check` finds no problem",
            not report.problems,
            "; ".join(report.problems[:3]) or examples,
        ),
        Check("the solutions pass", passed_count == pair_count, f"{passed_count:,} of {pair_count:,} pairs"),
        Check(
            "every rule is broken by some step",
            not report.unbroken_rules,
            ", ".join(report.unbroken_rules) or f"{len(domain.rules)} rules",
        ),
    ]
    for agent in TRIVIAL_AGENTS:
        count = report.counts[agent]["pair_pass"]
        name = f"{agent} passes at most {MAX_TRIVIAL_PAIR_PASS_RATE:.0%} of pairs"
        checks.append(
            Check(name, count <= MAX_TRIVIAL_PAIR_PASS_RATE * pair_count, f"{count:,} of {pair_count:,}")
        )
    return checks


def create_audit(title: str, directory: Path) -> Audit:
    return Audit(
        description=f"Play the solutions, planted violations and trivial agents in {title}.",
        run=partial(run_audit, directory),
        count_jobs=lambda _: len(load_built_in_domain(directory).scenarios),
        default_seed_count=DEFAULT_SEED_COUNT,
        seed_counts=range(1, 1001),
        seeds_help="Seeds to play. The pressure level rotates over them.",
    )
