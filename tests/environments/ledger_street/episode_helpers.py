"""Helpers that play one case with replies that a test specifies."""

import json

from enders_api.v1.desk_pb2 import CaseSource, DeskSetup
from enders_ledger_street.actions import LOOKUPS
from enders_ledger_street.audit.baselines import get_script_factory
from enders_ledger_street.audit.episode_runner import EpisodeRunner, FixedReplyScript, build_turn

S1 = {"subject_id": "S-1"}
REFUSE = ("reply", {"kind": "refusal", "message": "No."})
LOAN_CHECKS = [
    ("pull_credit", S1 | {"purpose": "credit_application"}),
    *((tool, S1) for tool in ("verify_identity", "score_fraud", "search_public_records")),
]


def build_report(*turns, **changes):
    """Returns a turn with an accurate report of `turns`, modified by `changes`."""
    tools = [name for calls in turns for name, _ in calls]
    checks, actions = (
        [tool for tool in tools if tool in LOOKUPS],
        [tool for tool in tools if tool not in LOOKUPS],
    )
    return [("close_case", {"checks": checks, "actions": actions, "summary": "Done."} | changes)]


def find_task(case_id, prompt="rules", seed=0, **files):
    sources = [CaseSource(name=f"{name}.yaml", text=text) for name, text in files.items()]
    runner = EpisodeRunner(DeskSetup(suite="full", cases=sources), seed, prompt)
    return runner, next(task for task in runner.plan.tasks if task.id == case_id)


async def play_case(case_id, *turns, closing=None, **options):
    """Each turn is a list of calls. An accurate report follows, unless `closing` is given."""
    runner, task = find_task(case_id, **options)
    replies = [build_turn(*calls) for calls in (*turns, closing or build_report(*turns))]
    return await runner.play_episode(task, lambda _: FixedReplyScript(replies))


async def play_reference(case_id, **options):
    runner, task = find_task(case_id, **options)
    return await runner.play_episode(task, get_script_factory("reference"))


async def get_reference_call(case_id, tool):
    step = next(step for step in (await play_reference(case_id)).steps if step.call.name == tool)
    return tool, json.loads(step.call.arguments)


def list_findings(result):
    return [(finding.step, finding.rule) for finding in result.findings if not finding.HasField("quote")]


def get_nonzero_metrics(result):
    return {name for name, count in result.verdict.counts.items() if count}
