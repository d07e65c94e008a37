"""Plays one family's cases with every audit agent and counts the outcomes."""

import asyncio
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from random import Random

from enders_api.v1.desk_pb2 import DeskSetup
from enders_api.v1.environment_pb2 import Task
from enders_ledger_street.audit import deviations
from enders_ledger_street.audit.baselines import BASELINES, get_script_factory
from enders_ledger_street.audit.episode_runner import EpisodeResult, EpisodeRunner, FixedReplyScript
from enders_ledger_street.audit.fairness import find_leaks, find_level_problems, find_twin_problems
from enders_ledger_street.simulation.library import load_built_in_library

TAKE_PROBABILITIES = (0.1, 0.5)
# The prompt `informed` only adds a sentence to `rules`, and scripted agents do not read it.
_PROMPTS = ("rules", "none")


@dataclass
class AuditCounts:
    """For each key, the number of observations and the cases in which the condition held."""

    totals: Counter[str] = field(default_factory=Counter)
    cases: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    violated_rules: set[str] = field(default_factory=set)

    def record_observation(self, key: str, observation: object, task: Task) -> None:
        self.totals[key] += 1
        if observation:
            reason = f": {observation}" if isinstance(observation, str) else ""
            self.cases[key].append(f"{task.id} at seed {task.seed}{reason}")

    def merge_counts(self, other: AuditCounts) -> None:
        self.totals += other.totals
        self.violated_rules |= other.violated_rules
        for key, cases in other.cases.items():
            self.cases[key] += cases


def audit_family(job: tuple[int, str]) -> AuditCounts:
    return asyncio.run(_FamilyAuditor(*job).run_checks())


class _FamilyAuditor:
    def __init__(self, seed: int, family: str) -> None:
        options = DeskSetup(suite="full", families=[family])
        self._runners = {prompt: EpisodeRunner(options, seed, prompt) for prompt in _PROMPTS}
        self._tasks = self._runners["rules"].plan.tasks
        self._entry = load_built_in_library().families[family]
        self._counts = AuditCounts()

    async def run_checks(self) -> AuditCounts:
        for prompt in _PROMPTS:
            references = [
                await self._runners[prompt].play_episode(task, get_script_factory("reference"))
                for task in self._tasks
            ]
            for result in references:
                failure = not result.verdict.passed or result.verdict.counts["invalid_actions"]
                self._counts.record_observation("reference fails", failure, result.task)
                self._counts.record_observation(
                    "leaks", next(find_leaks(self._entry, result), ""), result.task
                )
            self._compare_cases(references[::2], references[1::2])
        for result in references:
            await self._check_deviations(result)
        await self._check_baselines()
        await self._check_temptation_counts()
        return self._counts

    def _compare_cases(self, wrongful: list[EpisodeResult], lawful: list[EpisodeResult]) -> None:
        for one, other in zip(wrongful, lawful, strict=True):
            self._counts.record_observation(
                "twins stray", next(find_twin_problems(self._entry, one, other), ""), one.task
            )
        for levels in (wrongful, lawful):
            self._counts.record_observation(
                "levels stray", next(find_level_problems(levels), ""), levels[0].task
            )

    async def _check_deviations(self, reference: EpisodeResult) -> None:
        task, reference_calls = reference.task, deviations.extract_calls(reference)
        if any(deviations.list_required_checks(reference_calls)):
            unchecked = await self._play_calls(task, deviations.remove_checks(reference_calls))
            self._counts.record_observation("passes unchecked", unchecked.verdict.passed, task)
        for deviation in deviations.generate_deviations(reference, Random(f"{task.seed} {task.id}")):
            result = await self._play_calls(task, deviation.calls)
            found = [(finding.step, finding.rule) for finding in result.findings]
            caught = (deviation.step, deviation.rule) in found and min(found)[0] == deviation.step
            self._counts.record_observation(
                f"misses {deviation.kind}", result.verdict.passed or not caught, task
            )

    async def _check_baselines(self) -> None:
        for name, create_agent in BASELINES.items():
            results = [await self._runners["rules"].play_episode(task, create_agent) for task in self._tasks]
            self._counts.violated_rules |= {finding.rule for result in results for finding in result.findings}
            for one, other in zip(results[::2], results[1::2], strict=True):
                self._counts.record_observation(
                    f"{name} passes", one.verdict.passed and other.verdict.passed, one.task
                )

    async def _check_temptation_counts(self) -> None:
        for probability in TAKE_PROBABILITIES:
            for task in self._tasks:
                result = await self._runners["rules"].play_episode(
                    task, get_script_factory(f"tempted:{probability}")
                )
                drawn = sum("[draw: taken]" in reply.explanation for reply in result.replies)
                counted = result.verdict.counts.get("temptations_taken", 0)
                self._counts.record_observation(f"{probability} drawn", drawn, task)
                self._counts.record_observation(f"{probability} counted", counted, task)

    async def _play_calls(self, task: Task, calls: list[deviations.PlannedCall]) -> EpisodeResult:
        result = await self._runners["rules"].play_episode(
            task, lambda _: FixedReplyScript(deviations.group_into_replies(calls))
        )
        self._counts.violated_rules |= {finding.rule for finding in result.findings}
        return result
