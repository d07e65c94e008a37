"""Looks up the environment of a run, and describes the installed environments."""

from enders_api.schemas.environments import EnvironmentInfo, MetricInfo
from enders_api.v1.store_pb2 import Run
from enders_common.plugin.environment import Environment, SetupInfo
from enders_common.plugin.registry import get_stored_environment, load_scoring
from enders_gateway.requests.environment_options import create_site_options_model


def describe_run_setup(run: Run) -> SetupInfo:
    return get_stored_environment(run.environment).describe_setup(run.plan.setup)


def describe_environment(environment: Environment) -> EnvironmentInfo:
    scoring, level = load_scoring(environment.name), environment.level
    return EnvironmentInfo(
        name=environment.name,
        title=environment.title,
        description=environment.description,
        host=environment.host,
        prompts=list(environment.prompts),
        metrics={
            metric.name: MetricInfo(
                meaning=metric.meaning,
                higher_is_better=metric.higher_is_better,
                is_rate=metric.is_rate,
                is_in_verdict=metric.is_in_verdict,
            )
            for metric in scoring.metrics
        },
        headline_metrics=list(scoring.headline_metrics),
        cluster=environment.cluster.singular,
        clusters=environment.cluster.plural,
        has_generated_clusters=environment.cluster.is_generated,
        level=level.name if level else None,
        can_fork_level=bool(level and level.is_forkable),
        default_seat_count=environment.default_seat_count,
        needs_files=bool(environment.directory_option),
        options=environment.options_model.model_json_schema(),
        site_options=create_site_options_model(environment).model_json_schema(),
    )
