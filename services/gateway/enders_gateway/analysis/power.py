"""Plans a study's size and cost, from a pilot run or from stated rates."""

from enders_api.schemas.analysis import PowerPlan, StudyDesign
from enders_api.v1 import statistics_pb2
from enders_api.v1.environment_pb2 import PlanResponse, Setup
from enders_api.v1.model_pb2 import Model
from enders_api.v1.store_pb2 import ReadArmsRequest, Run
from enders_api.v1.verifier_pb2 import PlanSampleSizeRequest
from enders_common import rpc
from enders_common.errors import UserError
from enders_common.plugin.environment import Environment
from enders_common.plugin.registry import get_default_environment, get_environment
from enders_common.serialization.messages import message_to_dict
from enders_gateway.analysis.arms import Arm, select_arms
from enders_gateway.clients.services import ServiceClients
from enders_gateway.requests.analysis import PowerQuery
from enders_gateway.runs.summaries import build_planned_groups
from enders_gateway.storage.run_store import RunStore

_ALPHA = 0.05
_MIN_DIFFERENCE = 1e-4


async def plan_study(query: PowerQuery, store: RunStore, services: ServiceClients) -> PowerPlan:
    if abs(query.difference) < _MIN_DIFFERENCE:
        raise UserError("--difference is too close to 0; give one such as 0.05, for 5 points")
    arms = (await select_arms(store, query.pilot))[:2] if query.pilot else []
    name = arms[0].run.environment if arms else query.environment or get_default_environment().name
    environment = get_environment(name)
    if query.environment not in (None, name):
        raise UserError(f"the pilot run is in environment {name!r}; leave out --environment")
    if query.suite and "suite" not in environment.options_model.model_fields:
        raise UserError(f"environment {name!r} has no suites; leave out --suite")
    plan = await _create_study_plan(environment, query.suite, arms, services)
    sample = build_planned_groups(Run(plan=plan, repeats=1, models=[Model()]), [])[0].sample
    cluster_count = len({cell.cluster for cell in sample.cells})
    stated = query.model_dump(include=set(statistics_pb2.Assumptions.DESCRIPTOR.fields_by_name))
    request = PlanSampleSizeRequest(
        environment=name,
        assumptions=statistics_pb2.Assumptions(**stated, alpha=_ALPHA / query.tests),
        plan=sample,
        available_clusters=0 if environment.cluster.is_generated else cluster_count,
    )
    episode_cost = query.cost_per_episode
    if arms:
        description = await services.describe_environment(name)
        metric = query.metric or description.primary
        read_request = ReadArmsRequest(
            a=arms[0].build_selection(),
            b=arms[-1].build_selection(),
            with_pairs=True,
            records_of=description.slice_of.get(metric, metric) if arms[0].run.repeats > 1 else "",
        )
        counts = await store.read_arms(read_request)
        groups = [counts.a, counts.b][: len(arms)]
        request.pilot.extend(group.sample for group in groups)
        scored_count = sum(cell.scored for group in groups for cell in group.sample.cells)
        if (
            episode_cost is None
            and scored_count
            and all(group.usage.HasField("cost_usd") for group in groups)
        ):
            episode_cost = sum(group.usage.cost_usd for group in groups) / scored_count
    with rpc.translate_errors("verifier"):
        response = await services.verifier.PlanSampleSize(request)
    task_count = sum(cell.planned for cell in sample.cells)

    def build_design(design: statistics_pb2.Design) -> StudyDesign:
        episode_count = round(2 * design.clusters * design.repeats * task_count / cluster_count)
        return StudyDesign(
            clusters=design.clusters,
            repeats=design.repeats,
            episodes=episode_count,
            cost_usd=None if episode_cost is None else episode_cost * episode_count,
            feasible=design.clusters <= (request.available_clusters or design.clusters),
        )

    return PowerPlan(
        **message_to_dict(response.assumptions, defaults=True),
        environment=name,
        target=response.target,
        available_clusters=request.available_clusters or None,
        recommended=build_design(response.recommended) if response.HasField("recommended") else None,
        designs=list(map(build_design, response.designs)),
        fewest_clusters=response.fewest_clusters,
        sentence=response.sentence,
        warnings=list(response.warnings),
    )


async def _create_study_plan(
    environment: Environment, suite: str | None, arms: list[Arm], services: ServiceClients
) -> PlanResponse:
    """With fixed clusters, reuses the pilot's options and the levels of `arms[0]`, with `limit` unset."""
    setup, options = Setup(), {}
    if arms and not environment.cluster.is_generated:
        options = environment.read_options(arms[0].run.plan.setup).model_dump()
        if environment.level and arms[0].tasks.condition:
            options[environment.level.name] = arms[0].tasks.levels
    if suite:
        options["suite"] = suite
    environment.write_options(environment.options_model.model_validate(options), setup)
    return await services.create_plan(environment.name, setup)
