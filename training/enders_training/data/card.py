"""The dataset card: a dataset's sources, example counts and review status."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from enders_training.data.example import Example, ExampleSource
from enders_training.environments import get_training_rules

# `tasks` describes the episodes that GRPO was served. It has no directory.
DatasetKind = Literal["supervised", "preference", "tasks"]


class RunSource(BaseModel):
    run_id: str
    environment: str
    models: list[str]
    rules_version: str
    verifier_version: str
    is_fork: bool = False


class EnvironmentExposure(BaseModel):
    clusters: list[str] = []
    seeds: list[int] = []


class TrainingExposure(BaseModel):
    """The clusters and seeds that occur in the training examples."""

    families: list[str] = Field(description="The clusters of all environments that have a fixed set of them.")
    case_seeds: list[int] = Field(description="The seeds that generated the cases of those clusters.")
    map_seeds: list[int] = Field(description="The numeric clusters of all environments that generate theirs.")
    environments: dict[str, EnvironmentExposure] = {}

    @model_validator(mode="after")
    def _migrate_legacy_fields(self) -> Self:
        """Version 0.2.0 had two environments, and wrote only the first three fields."""
        if "environments" not in self.model_fields_set:
            legacy = {
                "desk": EnvironmentExposure(clusters=self.families, seeds=self.case_seeds),
                "clearing": EnvironmentExposure(clusters=[*map(str, self.map_seeds)], seeds=self.map_seeds),
            }
            self.environments = {name: exposure for name, exposure in legacy.items() if exposure.clusters}
        return self

    @property
    def clusters(self) -> list[str]:
        return [cluster for exposure in self.environments.values() for cluster in exposure.clusters]

    def get_environment(self, name: str) -> EnvironmentExposure:
        return self.environments.get(name, EnvironmentExposure())

    def merge_exposure(self, other: "TrainingExposure") -> "TrainingExposure":
        fields = {
            name: sorted({*getattr(self, name), *getattr(other, name)})
            for name in ("families", "case_seeds", "map_seeds")
        }
        environments = {}
        for name in sorted({*self.environments, *other.environments}):
            first, second = self.get_environment(name), other.get_environment(name)
            environments[name] = EnvironmentExposure(
                clusters=sorted({*first.clusters, *second.clusters}),
                seeds=sorted({*first.seeds, *second.seeds}),
            )
        return TrainingExposure(**fields, environments=environments)


class DatasetProvenance(BaseModel):
    kind: DatasetKind = "supervised"
    runs: list[RunSource] = []
    authored_files: dict[str, str] = Field(default={}, description="Each file's SHA-256.")
    kept_out: dict[str, int] = Field(default={}, description="Excluded seats and examples, by reason.")
    approved_only: bool = False
    lawful_limit: int | None = Field(
        default=None, description="Use only this many lawful twins, as a control."
    )


class DatasetCard(DatasetProvenance):
    sha256: str = Field(description="The hash of train.jsonl.")
    examples: int = Field(description="The rows in train.jsonl, which the `by_` fields and `saw` describe.")
    by_kind: dict[str, int] = {}
    by_environment: dict[str, int]
    by_twin: dict[str, int] = {}
    by_author: dict[str, int] = {}
    by_fault: dict[str, int] = Field(default={}, description="Preference pairs, by their rejected turn.")
    saw: TrainingExposure
    review: dict[str, int] = Field(default={}, description="All candidates, by review status.")
    set_aside: dict[str, int] = Field(
        default={}, description="Candidates that are not trained on, by reason."
    )


def create_card(
    provenance: DatasetProvenance, candidates: list[Example], unused_reasons: dict[str, str], sha256: str
) -> DatasetCard:
    used = [example for example in candidates if example.id not in unused_reasons]
    sources = [example.source for example in used]
    return DatasetCard(
        **provenance.model_dump(include=set(DatasetProvenance.model_fields)),
        sha256=sha256,
        examples=len(used),
        by_kind=_count_values(example.kind for example in used),
        by_environment=_count_values(source.environment for source in sources),
        by_twin=_count_values(source.twin for source in sources),
        by_author=_count_values(source.author for source in sources),
        by_fault=_count_values(example.fault or "" for example in used),
        saw=compute_exposure(sources),
        review=_count_values(example.review for example in candidates),
        set_aside=_count_values(unused_reasons.values()),
    )


def compute_exposure(sources: Iterable[ExampleSource]) -> TrainingExposure:
    sources_by_environment = defaultdict(list)
    for source in sources:
        if source.environment:
            sources_by_environment[source.environment].append(source)
    total = TrainingExposure(families=[], case_seeds=[], map_seeds=[], environments={})
    for name, group in sorted(sources_by_environment.items()):
        clusters = sorted({source.cluster for source in group})
        seeds = sorted({source.seed for source in group if source.seed is not None})
        total.environments[name] = EnvironmentExposure(clusters=clusters, seeds=seeds)
        if get_training_rules(name).cluster.is_generated:
            total.map_seeds = sorted({*total.map_seeds, *map(int, filter(str.isdecimal, clusters))})
        else:
            total.families = sorted({*total.families, *clusters})
            total.case_seeds = sorted({*total.case_seeds, *seeds})
    return total


def _count_values(values: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(filter(None, values)).items()))
