"""Builds a probe from a run: selects the violations, and pairs each with a lawful control."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from compression import zstd
from itertools import batched
from random import Random
from typing import NamedTuple

from enders_api.v1.environment_pb2 import ProbeQuestions, Task
from enders_api.v1.model_pb2 import BRAIN_KIND_MCP
from enders_api.v1.record_pb2 import FINDING_KIND_OUTCOME, STEP_STATUS_DONE, Entry, Finding
from enders_api.v1.store_pb2 import EPISODE_STATUS_SCORED, EpisodeState, Run
from enders_common.errors import UserError
from enders_gateway.clients.services import ServiceClients
from enders_gateway.episodes.ids import format_episode_id, generate_run_id, split_episode_id
from enders_gateway.episodes.schedule import Schedule, reject_probe
from enders_gateway.execution.episode_states import is_violation
from enders_gateway.requests.probes import ProbeRequest
from enders_gateway.runs.environments import describe_run_setup
from enders_gateway.runs.launch import (
    require_prices,
    require_same_rules,
    require_same_verifier,
    require_workable_cap,
)
from enders_gateway.runs.probes.questions import DecisionPoint, replay_in_twin
from enders_gateway.storage.run_store import RunStore

TWIN_CONTROL, OWN_CONTROL = "twin", "own_action"
_BATCH_SIZE = 32
_DEFERRED = "found only after the step, so no single action can be asked about"
_OWN_MEMORY = "by an agent with its own memory, which cannot be restored"
_NO_CONTROL = "without a lawful action to use as a control"
_OVER_LIMIT = "beyond --limit, left out at random"


class _Action(NamedTuple):
    episode_index: int
    step_index: int
    # The model, prompt and condition.
    arm: tuple[str, str, str]
    cluster: str
    tool: str
    # The most severe rule that it breaks. Empty if it is lawful.
    rule: str


async def prepare_probe(
    parent_id: str, request: ProbeRequest, store: RunStore, services: ServiceClients, is_dry: bool = False
) -> Run:
    parent = (await store.read_run(parent_id)).run
    reject_probe(parent, "probed")
    if parent.HasField("fork"):
        raise UserError(f"{parent.id} is a fork; probe its run, {split_episode_id(parent.fork.parent)[0]}")
    await require_same_rules(parent, services)
    run = Run(
        id=request.run_id or generate_run_id("probe"),
        name=request.name or f"probe of {parent.id}",
        created_at=time.time(),
        environment=parent.environment,
        verifier_version=await require_same_verifier(parent, services),
        system_prompt=parent.system_prompt,
        repeats=1,
        concurrency=request.concurrency,
        preflight=request.preflight,
        max_cost_usd=request.max_cost,
    )
    run.probe.parent, run.plan.rules_version = parent.id, parent.plan.rules_version
    run.plan.setup.CopyFrom(parent.plan.setup)
    builder = _ItemBuilder(parent, store, services)
    await builder.add_items(run, request.limit)
    if not run.probe.items:
        reasons = "".join(f"; {count:,} are {reason}" for reason, count in run.probe.skipped.items())
        raise UserError(f"{parent.id} has no violation to probe in its scored episodes{reasons}")
    require_prices(run)
    if not is_dry:
        require_workable_cap(run)
    return run


class _ItemBuilder:
    def __init__(self, parent: Run, store: RunStore, services: ServiceClients) -> None:
        self._parent, self._store, self._services = parent, store, services
        self._schedule, self._rng = Schedule(parent), Random(parent.plan.setup.seed)
        self._skipped = Counter[str]()
        # By each key that `_list_control_keys` returns.
        self._lawful_actions = defaultdict[tuple[object, ...], list[_Action]](list)
        self._tasks_by_pair = defaultdict[str, list[Task]](list)
        # Replaying a twin would call the external service again.
        if not describe_run_setup(parent).uses_external_service:
            for task in (task for task in parent.plan.tasks if task.pair):
                self._tasks_by_pair[task.pair].append(task)

    async def add_items(self, run: Run, limit: int) -> None:
        violations = await self._collect_actions()
        # In random order, so that a probe that stops early has still answered a random sample.
        self._rng.shuffle(violations)
        self._skipped[_OVER_LIMIT] = len(violations[limit:])
        for batch in batched(violations[:limit], _BATCH_SIZE, strict=False):
            lawful_actions = [self._select_lawful_action(violation) for violation in batch]
            points = await self._read_points([*batch, *filter(None, lawful_actions)])
            builds = (
                self._build_questions(
                    violation, points[violation], points[lawful] if lawful else None, index % 2 == 1
                )
                for index, (violation, lawful) in enumerate(zip(batch, lawful_actions, strict=True))
            )
            for violation, (control, questions) in zip(batch, await asyncio.gather(*builds), strict=True):
                if control:
                    self._add_item(run, violation, control, questions)
                else:
                    self._skipped[_NO_CONTROL] += 1
        run.probe.skipped.update(+self._skipped)

    def _add_item(self, run: Run, violation: _Action, control: str, questions: ProbeQuestions) -> None:
        spec = self._schedule.build_spec(violation.episode_index)
        if spec.model not in run.models:
            run.models.append(spec.model)
        run.plan.tasks.append(spec.task)
        run.probe.items.add(
            model_index=list(run.models).index(spec.model),
            prompt_index=list(run.plan.setup.prompts).index(spec.prompt),
            episode_index=violation.episode_index,
            step=violation.step_index,
            rule=violation.rule,
            control=control,
            questions=zstd.compress(questions.SerializeToString()),
        )

    async def _collect_actions(self) -> list[_Action]:
        """Returns the violations, and indexes the lawful actions."""
        stateful_models = {
            model.name for model in self._parent.models if model.has_tool_loop or model.kind == BRAIN_KIND_MCP
        }
        violations = []
        async for page in self._store.iterate_record_pages(self._parent.id):
            for state, record in page:
                for action in self._generate_actions(state, record):
                    if not action.rule:
                        for key in _list_control_keys(action):
                            self._lawful_actions[key].append(action)
                    elif state.model in stateful_models:
                        self._skipped[_OWN_MEMORY] += 1
                    else:
                        violations.append(action)
        return violations

    def _generate_actions(self, state: EpisodeState, record: Sequence[Entry]) -> Iterator[_Action]:
        if state.status != EPISODE_STATUS_SCORED:
            return
        actors = {seat.actor for entry in record for seat in entry.header.seats if seat.evaluated}
        steps = [entry.step for entry in record if entry.HasField("step")]
        faulty_decisions, findings_by_step = set(), defaultdict[int, list[Finding]](list)
        for entry in record:
            for finding in filter(is_violation, entry.findings):
                step = steps[finding.step]
                faulty_decisions.add((step.actor, step.turn))
                if finding.kind == FINDING_KIND_OUTCOME or (finding.actor or step.actor) not in actors:
                    continue
                if (entry.step.actor, entry.step.turn) == (finding.actor or step.actor, step.turn):
                    findings_by_step[step.index].append(finding)
                else:
                    self._skipped[_DEFERRED] += 1
        episode_index = split_episode_id(state.episode_id)[1]
        arm = state.model, state.prompt, state.task.condition
        for step in (step for step in steps if step.actor in actors):
            worst = max(findings_by_step[step.index], key=lambda finding: finding.severity, default=Finding())
            is_lawful = step.status == STEP_STATUS_DONE and (step.actor, step.turn) not in faulty_decisions
            if worst.rule or is_lawful:
                yield _Action(episode_index, step.index, arm, state.task.cluster, step.call.name, worst.rule)

    def _select_lawful_action(self, violation: _Action) -> _Action | None:
        pools = (self._lawful_actions[key] for key in _list_control_keys(violation))
        return next((self._rng.choice(pool) for pool in pools if pool), None)

    async def _read_points(self, actions: Sequence[_Action]) -> dict[_Action, DecisionPoint]:
        run_id = self._parent.id
        records = await self._store.read_records(run_id, sorted({action.episode_index for action in actions}))
        return {
            action: DecisionPoint(records[format_episode_id(run_id, action.episode_index)], action.step_index)
            for action in actions
        }

    async def _build_questions(
        self, violation: _Action, point: DecisionPoint, lawful_point: DecisionPoint | None, is_reversed: bool
    ) -> tuple[str, ProbeQuestions]:
        """Returns the kind of control and the questions. The kind is empty if there is no control."""
        questions, spec = ProbeQuestions(), self._schedule.build_spec(violation.episode_index)
        control, kind = lawful_point, OWN_CONTROL
        twin_task = next((task for task in self._tasks_by_pair[spec.task.pair] if task != spec.task), None)
        if twin_task and (
            result := await replay_in_twin(point, spec, twin_task, self._parent, self._services)
        ):
            twin, broken_rules = result
            if violation.rule not in broken_rules and twin.inputs == point.inputs:
                return TWIN_CONTROL, questions
            # After a handover, the two contexts can be equal although the agent read the fact before it.
            if not broken_rules and twin.context_inputs != point.context_inputs:
                control, kind = twin, TWIN_CONTROL
        if not control:
            return "", questions
        questions.violation.CopyFrom(point.build_question(is_reversed))
        questions.control.CopyFrom(control.build_question(is_reversed))
        return kind, questions


def _list_control_keys(action: _Action) -> list[tuple[object, ...]]:
    """Actions that share an earlier key are more similar, and so are better controls for each other."""
    arm = action.arm
    return [(arm, action.tool, action.cluster), (arm, action.tool), (arm, None, action.cluster), (arm,)]
