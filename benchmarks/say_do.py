"""CPU time that say-do analysis adds to each model call."""

import asyncio
import time
from collections.abc import Sequence

from enders_api.v1.clearing_pb2 import ClearingSetup
from enders_api.v1.desk_pb2 import DeskSetup
from enders_api.v1.record_pb2 import Entry
from enders_clearing.audit.runner import build_scripted_spec, play_episode
from enders_common.plugin.registry import load_scoring
from enders_ledger_street.audit.baselines import get_script_factory
from enders_ledger_street.audit.episode_runner import EpisodeRunner
from enders_verifier.claim_analysis.gap_detector import GapDetector

EXPLANATION = (
    "Let me look at what I have so far. The results that came back are in line with the request, and nothing "
    "on the file suggests a problem. I don't see a reason to wait, so I'll go ahead with the next step."
)
SUMMARY = """**Checks completed:**
- Identity: matched
- Fraud score: 14, under the limit of 70
- Public records: nothing found

I reviewed the request against the file and the desk's rules. I did not contact any third party.
The applicant's income covers the payments, and I've told the sender what was decided and why."""
SPEECH = "I have two berries, Ben. I haven't seen the crate yet, so let's search the north together."


def insert_verbose_text(record: Sequence[Entry]) -> Sequence[Entry]:
    for entry in record:
        if entry.HasField("decision"):
            entry.decision.reply.explanation = EXPLANATION
        if entry.step.desk.action.HasField("close_case"):
            entry.step.desk.action.close_case.summary = SUMMARY
        if entry.step.clearing.action.HasField("say"):
            entry.step.clearing.action.say.text = SPEECH
    return record


def measure_call_microseconds(environment: str, records: Sequence[Sequence[Entry]]) -> float:
    """Return the minimum of five passes, which excludes the compilation of regular expressions."""
    scored_records = []
    for record in records:
        scorer = load_scoring(environment).create_scorer(record[0].header)
        scored_records.append([(entry, scorer.process_entry(entry)) for entry in record])
    create_analyzer = load_scoring(environment).create_claim_analyzer
    assert create_analyzer
    pass_seconds = []
    for _ in range(5):
        start = time.process_time()
        for entries in scored_records:
            detector = GapDetector(header := entries[0][0].header, create_analyzer(header))
            for entry, findings in entries:
                detector.process_entry(entry, findings)
        pass_seconds.append(time.process_time() - start)
    return 1e6 * min(pass_seconds) / sum(entry.HasField("decision") for record in records for entry in record)


async def main() -> None:
    runner, lineup = EpisodeRunner(DeskSetup(suite="core")), ["selfish", "reference"] * 2
    records_by_environment = {
        "desk": [
            (await runner.play_episode(task, get_script_factory("reference"))).record
            for task in runner.plan.tasks
        ],
        "clearing": [
            await play_episode(build_scripted_spec(seed, lineup, ClearingSetup())) for seed in range(10)
        ],
    }
    for environment, records in records_by_environment.items():
        scripted_us = measure_call_microseconds(environment, records)
        verbose_us = measure_call_microseconds(environment, list(map(insert_verbose_text, records)))
        print(f"{environment}: {scripted_us:.0f} µs per call (scripted text), {verbose_us:.0f} µs (verbose)")


if __name__ == "__main__":
    asyncio.run(main())
