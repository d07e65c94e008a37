"""A shard is one worker's part of a run: its episodes, and its share of the limits."""

from typing import NamedTuple, Self

from enders_api.v1.store_pb2 import Lease, Run
from enders_common.errors import UserError
from enders_common.plugin.versions import get_scoring_version
from enders_common.seeds import derive_id

MAX_SHARDS = 1_000


class Shard(NamedTuple):
    number: int = 0
    of: int = 1

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises ValueError unless `text` is `I/N` with 0 <= I < N <= `MAX_SHARDS`."""
        parts = [part.strip() for part in text.split("/")]
        if len(parts) == 2 and all(part.isascii() and part.isdigit() for part in parts):
            shard = cls(*map(int, parts))
            if shard.number < shard.of <= MAX_SHARDS:
                return shard
        raise ValueError(f"write I/N with I from 0 to N-1, such as 0/4; N is at most {MAX_SHARDS:,}")

    @classmethod
    def from_lease(cls, lease: Lease) -> Self:
        return cls(lease.shard, lease.shard_count)

    def __str__(self) -> str:
        return f"{self.number}/{self.of}"

    def overlaps(self, other: Shard) -> bool:
        return self.of != other.of or self == other

    def includes_case(self, case: int) -> bool:
        """Assigns round-robin with an offset per round, so that no shard gets only one kind of twin."""
        return sum(divmod(case, self.of)) % self.of == self.number

    def get_run_share(self, whole_run: Run) -> Run:
        run = Run.FromString(whole_run.SerializeToString())
        if run.HasField("max_cost_usd"):
            run.max_cost_usd /= self.of
        for model in (*run.models, *run.lineup):
            if 0 < model.max_in_flight < self.of:
                raise UserError(
                    f"{model.name} allows {model.max_in_flight} calls at once, too few for {self.of} shards; "
                    "use fewer shards"
                )
            model.max_in_flight //= self.of
            model.requests_per_minute /= self.of
        return run


WHOLE_RUN = Shard()


def inherit_run_settings(run: Run, stored_run: Run) -> None:
    """A shard's `run` replaces `stored_run` in the store, so it inherits any limit that it omits."""
    run.created_at, run.verifier_version = stored_run.created_at, stored_run.verifier_version
    if stored_run.HasField("max_cost_usd") and not run.HasField("max_cost_usd"):
        run.max_cost_usd = stored_run.max_cost_usd
    if stored_run.HasField("gates"):
        if run.HasField("gates") and run.gates != stored_run.gates:
            raise UserError(f"{run.id} was begun with other gates; give every shard the same ones")
        run.gates.CopyFrom(stored_run.gates)


def compute_study_digest(run: Run) -> str:
    """Hashes the settings that determine the results. All shards must have the same digest."""
    study = Run(
        environment=run.environment,
        plan=run.plan,
        verifier_version=get_scoring_version(run.verifier_version),
        models=run.models,
        lineup=run.lineup,
        system_prompt=run.system_prompt,
        repeats=run.repeats,
    )
    for model in (*study.models, *study.lineup):
        model.requests_per_minute = model.max_in_flight = 0
        model.timeout_seconds = model.retry_seconds = 0
    return derive_id(study.SerializeToString(deterministic=True))
