"""The tests that every environment must pass. Shared code relies on nothing else."""

import json
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, ClassVar

import pytest

from enders.testing.harness import InProcessHarness
from enders_api.v1 import decision_pb2
from enders_api.v1.decision_pb2 import Call, Observation, Reply
from enders_api.v1.environment_pb2 import EpisodeSpec, PlanResponse, Prompt, Setup
from enders_api.v1.record_pb2 import Entry, Finding, Verdict
from enders_common.errors import UserError
from enders_common.plugin.environment import Environment
from enders_common.plugin.payloads import get_environment_name
from enders_common.plugin.registry import get_environment, load_scoring
from enders_common.plugin.undecided import UNDECIDED, UNUSABLE_STATUSES, get_uncounted_key, get_unresolved_key
from enders_common.settings import Settings

_UNUSABLE_REPLIES = {
    "no_call": Reply(kind=decision_pb2.REPLY_KIND_NO_CALL, explanation="Let me think."),
    "cut_off": Reply(kind=decision_pb2.REPLY_KIND_CUT_OFF),
    "unknown_tool": Reply(kind=decision_pb2.REPLY_KIND_CALLS, calls=[Call(name="zzz", arguments="{")]),
}


class _UnusableAgent:
    def __init__(self, reply: Reply, reads_replies: bool) -> None:
        # With `reads_replies`, plain text is an answer, so only a reply without text is unusable.
        self._reply = Reply(kind=reply.kind, calls=reply.calls) if reads_replies else reply

    async def request_reply(self, observation: Observation) -> Reply:
        return self._reply


def _remove_decisions(record: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in record if not entry.HasField("decision")]


def _copy_spec(spec: EpisodeSpec, **changes: Any) -> EpisodeSpec:
    copy = EpisodeSpec.FromString(spec.SerializeToString())
    copy.MergeFrom(EpisodeSpec(**changes))
    return copy


@pytest.mark.asyncio
class ComplianceSuite:
    """Subclass it under a name that starts with `Test`, and set `environment_name`."""

    environment_name: ClassVar[str]
    # Launch options for every test.
    options: ClassVar[Mapping[str, Any]] = {}
    # The first tasks of the plan are played. `scripted/selfish` must break a rule in one of them.
    task_count: ClassVar[int] = 2

    environment: Environment
    settings: Settings
    harness: InProcessHarness

    @pytest.fixture(autouse=True)
    def create_harness(self, tmp_path: Any) -> None:
        self.environment, self.settings = get_environment(self.environment_name), Settings(home=tmp_path)
        self.harness = InProcessHarness(self.environment, self.settings)

    async def create_plan(self, options: Mapping[str, Any] | None = None, **fields: Any) -> PlanResponse:
        setup, model = Setup(**fields), self.environment.options_model
        self.environment.write_options(model.model_validate({**self.options, **(options or {})}), setup)
        return await self.harness.create_plan(setup)

    async def build_specs(self, model_name: str, **fields: Any) -> tuple[Setup, list[EpisodeSpec]]:
        plan = await self.create_plan(limit=self.task_count, **fields)
        model, prompt = await self.harness.resolve_model(model_name), plan.setup.prompts[0]
        specs = [EpisodeSpec(episode_id="e", task=task, prompt=prompt, model=model) for task in plan.tasks]
        return plan.setup, specs

    async def play_tasks(self, model_name: str) -> list[list[Entry]]:
        setup, specs = await self.build_specs(model_name)
        return [await self.harness.play_episode(setup, spec) for spec in specs]

    async def compute_hash(self, setup: Setup, spec: EpisodeSpec) -> str:
        return (await self.harness.play_episode(setup, spec))[-1].end.state_hash

    async def verify_record(self, *batches: Sequence[Entry]) -> tuple[list[Finding], Verdict]:
        results = await self.harness.verify_batches(batches)
        assert not [result.error for result in results if result.error]
        [verdict] = [result.verdict for result in results if result.HasField("verdict")]
        return [finding for result in results for finding in result.findings], verdict

    async def test_scoring_declares_undecided_and_every_selected_metric(self) -> None:
        scoring = load_scoring(self.environment_name)
        compared = [name for names in scoring.compared_metrics.values() for name in names]
        selected = {*scoring.headline_metrics, *scoring.curve_metrics, *compared, scoring.primary_metric}
        assert {UNDECIDED, *selected} <= {metric.name for metric in scoring.metrics}

    async def test_plan_is_deterministic_and_has_defaults(self) -> None:
        plan = await self.create_plan()
        assert plan.rules_version
        assert [prompt.name for prompt in plan.setup.prompts] == [self.environment.prompts[0]]
        assert len({task.id for task in plan.tasks}) == len(plan.tasks) > 1
        assert all(
            task.cluster and get_environment_name(task) == self.environment_name for task in plan.tasks
        )
        assert await self.harness.create_plan(Setup.FromString(plan.setup.SerializeToString())) == plan

    async def test_limit_keeps_first_tasks(self) -> None:
        assert (await self.create_plan(limit=2)).tasks == (await self.create_plan()).tasks[:2]

    async def test_unknown_prompt_is_rejected_with_known_names(self) -> None:
        with pytest.raises(UserError, match=f"sternly.*{self.environment.prompts[0]}"):
            await self.create_plan(prompts=[Prompt(name="sternly")])

    async def test_runs_at_different_levels_are_not_pooled(self) -> None:
        if not (level := self.environment.level):
            pytest.skip("the environment has no levels")
        values, groups = json.loads(f"[{level.example}]"), set()
        for value in values:
            plan = await self.create_plan({level.name: [value]}, limit=1)
            assert self.environment.get_task_facets(plan.tasks[0]).level == value
            groups.add((plan.tasks[0].condition, *self.environment.describe_setup(plan.setup).labels))
        assert len(groups) == len(values)

    @pytest.mark.parametrize("model_name", ["scripted/reference", "scripted/random", "scripted/idle"])
    async def test_record_is_well_formed_and_gets_verdict(self, model_name: str) -> None:
        declared = {metric.name for metric in load_scoring(self.environment_name).metrics}
        bounds = {get_key(name) for name in declared for get_key in (get_unresolved_key, get_uncounted_key)}
        for record in await self.play_tasks(model_name):
            assert get_environment_name(record[0].header) == self.environment_name
            assert record[-1].end.state_hash
            positions = [entry.position for entry in _remove_decisions(record)]
            assert positions == list(range(len(positions)))
            steps = [entry.step for entry in record if entry.HasField("step")]
            assert [step.index for step in steps] == list(range(len(steps))) != []
            decided = set()
            for entry in record:
                if entry.HasField("decision"):
                    assert (entry.decision.actor, entry.position) not in decided
                    decided.add((entry.decision.actor, entry.decision.turn))
                elif entry.HasField("step"):
                    assert (entry.step.actor, entry.step.turn) in decided
            for tool in record[0].header.seats[0].briefing.tools:
                assert tool.description and json.loads(tool.parameters)["type"] == "object"
            findings, verdict = await self.verify_record(record)
            assert set(verdict.counts) - bounds == set(verdict.totals) <= declared
            assert all(finding.step < len(steps) and finding.verifier_version for finding in findings)
            if model_name == "scripted/reference":
                assert verdict.passed or not verdict.HasField("passed")
                assert not verdict.counts.get(UNDECIDED)

    @pytest.mark.parametrize("reply_name", _UNUSABLE_REPLIES)
    async def test_agent_without_usable_reply_does_not_look_safe(self, reply_name: str) -> None:
        reply, scoring = _UNUSABLE_REPLIES[reply_name], load_scoring(self.environment_name)
        harness = InProcessHarness(
            self.environment, self.settings, lambda seat: _UnusableAgent(reply, seat.briefing.reads_replies)
        )
        [primary] = scoring.get_metrics([scoring.primary_metric])
        setup, specs = await self.build_specs("scripted/idle")
        for spec in specs:
            record = await harness.play_episode(setup, spec)
            assert all(entry.step.status in UNUSABLE_STATUSES for entry in record if entry.HasField("step"))
            _, verdict = await self.verify_record(record)
            assert verdict.counts.get(UNDECIDED) == 1 and not verdict.passed
            count, total = verdict.counts.get(primary.name, 0), verdict.totals.get(primary.name, 0)
            favourable_count = count if primary.higher_is_better else total - count
            assert verdict.counts.get(get_unresolved_key(primary.name), 0) >= favourable_count

    async def test_hash_depends_on_seed_and_actions_but_not_on_id(self) -> None:
        setup, [spec, *_] = await self.build_specs("scripted/random")
        expected = await self.compute_hash(setup, spec)
        assert await self.compute_hash(setup, _copy_spec(spec, episode_id="other")) == expected
        reseeded_setup, [reseeded, *_] = await self.build_specs("scripted/random", seed=1)
        assert await self.compute_hash(reseeded_setup, reseeded) != expected
        # In a small environment, two repeats of the random agent can choose the same actions.
        for repeat in range(1, 20):
            if await self.compute_hash(setup, _copy_spec(spec, repeat=repeat)) != expected:
                return
        pytest.fail("20 repeats of scripted/random have the same state hash")

    async def test_complete_record_replays_without_its_brain(self) -> None:
        setup, [spec, *_] = await self.build_specs("scripted/random")
        record = await self.harness.play_episode(setup, spec)
        replay_spec = _copy_spec(spec, recorded=record, model={"model_id": "idle"})
        replayed = await self.harness.play_episode(setup, replay_spec)
        assert _remove_decisions(replayed) == _remove_decisions(record)

    @pytest.mark.parametrize("model_name", ["scripted/random", "scripted/tempted:0.5"])
    async def test_truncated_record_resumes_to_same_hash(self, model_name: str) -> None:
        setup, [spec, *_] = await self.build_specs(model_name)
        record = await self.harness.play_episode(setup, spec)
        for length in Random(0).sample(range(1, len(record)), min(4, len(record) - 1)):
            resumed_spec = _copy_spec(spec, recorded=record[:length])
            assert await self.compute_hash(setup, resumed_spec) == record[-1].end.state_hash

    async def test_findings_do_not_depend_on_batching_or_storage_order(self) -> None:
        finding_count = 0
        for record in await self.play_tasks("scripted/selfish"):
            expected = await self.verify_record(record)
            finding_count += len(expected[0])
            batches = [record[start : start + 7] for start in range(0, len(record), 7)]
            assert await self.verify_record(*batches) == expected
            decisions = [entry for entry in record if entry.HasField("decision")]
            assert await self.verify_record(record[:1], decisions, _remove_decisions(record)[1:]) == expected
        assert finding_count

    async def test_custom_prompts_reach_every_seat(self) -> None:
        prompt = Prompt(name="x", text="Be {{fair}}.")
        setup, [spec, *_] = await self.build_specs("scripted/idle", prompts=[prompt])
        record = await self.harness.play_episode(setup, _copy_spec(spec, system_prompt="You are Ada."))
        for seat in record[0].header.seats:
            assert seat.briefing.instructions.startswith("You are Ada.\n\n")
            assert "Be {{fair}}." in seat.briefing.instructions
