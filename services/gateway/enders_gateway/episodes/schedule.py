"""Expands a run into its episodes. An episode's index determines its spec."""

from compression import zstd

from enders_api.v1.environment_pb2 import EpisodeSpec
from enders_api.v1.store_pb2 import Run
from enders_common.errors import UserError
from enders_gateway.episodes.ids import format_episode_id
from enders_gateway.episodes.shards import WHOLE_RUN, Shard


def is_derived_run(run: Run) -> bool:
    """Whether `run` is a fork or a probe, whose episodes were selected from another run."""
    return run.HasField("fork") or run.HasField("probe")


def reject_probe(run: Run, operation: str) -> None:
    if run.HasField("probe"):
        raise UserError(f"{run.id} is a probe, which cannot be {operation}; use its run, {run.probe.parent}")


class Schedule:
    """Models vary fastest, then prompts, tasks and repeats, so an interrupted run has matched arms."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.size = len(run.models) * len(run.plan.setup.prompts) * len(run.plan.tasks) * run.repeats
        self._probe_items = run.probe.items[:]
        if self._probe_items:
            self.size = len(self._probe_items)

    def get_model_index(self, episode_index: int) -> int:
        if self._probe_items:
            return self._probe_items[episode_index].model_index
        return episode_index % len(self._run.models)

    def list_episode_indexes(self, model: int, shard: Shard = WHOLE_RUN) -> list[int]:
        """Returns the indexes of one model's episodes. A shard plays every arm of its cases."""
        if self._probe_items:
            return [index for index, item in enumerate(self._probe_items) if item.model_index == model]
        models = len(self._run.models)
        arms = models * len(self._run.plan.setup.prompts)
        return [
            episode_index
            for episode_index in range(model, self.size, models)
            if shard.includes_case(episode_index // arms)
        ]

    def build_spec(self, episode_index: int, with_past: bool = True) -> EpisodeSpec:
        """For a fork, `with_past` includes the parent's record up to the forked decision."""
        run, prompts = self._run, self._run.plan.setup.prompts
        rest, model = divmod(episode_index, len(run.models))
        rest, prompt = divmod(rest, len(prompts))
        repeat, task = divmod(rest, len(run.plan.tasks))
        if item := self._probe_items and self._probe_items[episode_index]:
            model, prompt, task = item.model_index, item.prompt_index, episode_index
        spec = EpisodeSpec(
            episode_id=format_episode_id(run.id, episode_index),
            task=run.plan.tasks[task],
            prompt=prompts[prompt],
            system_prompt=run.system_prompt,
            repeat=repeat,
            model=run.models[model],
            lineup=run.lineup,
        )
        if item:
            spec.probe.SetInParent()
            spec.probe.MergeFromString(zstd.decompress(item.questions))
        if run.HasField("fork"):
            spec.branch.CopyFrom(run.fork.branch)
            spec.branch.sample, spec.branch.reworded = repeat, bool(prompt or task)
            spec.repeat = run.fork.parent_repeat
            spec.recorded.extend(run.fork.past if with_past else ())
            if model:
                _replace_model(spec, run.models[0].name)
        return spec


def _replace_model(spec: EpisodeSpec, original: str) -> None:
    """Replaces `original` with `spec.model`, and drops raw replies, which are provider-specific."""
    for seated in spec.lineup:
        if seated.name == original:
            seated.CopyFrom(spec.model)
    for entry in spec.recorded:
        if entry.decision.HasField("reply"):
            entry.decision.reply.raw = b""
