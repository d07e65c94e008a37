"""Evaluates an adapter against its base model on one server."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pydantic import BaseModel, Field

from enders.client import Client
from enders.training.evaluation_runner import EvaluationRunner
from enders.training.runs import WaitFunction
from enders.training.serving import get_concurrency, register_brain, resolve_base_and_template
from enders_common.errors import UserError
from enders_training.evaluation_log import EvaluationHistory, record_evaluation
from enders_training.files import compute_directory_sha256, write_record
from enders_training.manifest import read_manifest
from enders_training.plan import ControlArm, EvaluationPlan
from enders_training.serving.registry import AdapterRegistry, ServerSpec
from enders_training.serving.server import create_server_spec, start_server
from enders_training.settings import BaseModelConfig, ServingConfig
from enders_training.verdict import SplitComparison, Verdict, decide_verdict


class Evaluation(BaseModel):
    verdict: Verdict
    # The brain name of each arm.
    arms: dict[str, str]
    base: BaseModelConfig
    adapter_sha256: str
    engine: str
    precision: str
    plan: EvaluationPlan
    tries: EvaluationHistory
    sections: list[SplitComparison]
    against_control: list[SplitComparison] = Field(
        default=[], description="The adapter (b) against the control (a)."
    )


def evaluate_adapter(
    client: Client,
    registry: AdapterRegistry,
    adapter: Path,
    plan: EvaluationPlan,
    settings: ServingConfig,
    wait: WaitFunction = Client.wait,
) -> Evaluation:
    """The result is also written to evaluation.json in the adapter directory."""
    manifest = read_manifest(adapter)
    base, template = resolve_base_and_template([adapter], None)
    spec = create_server_spec(base, settings)
    runner = EvaluationRunner(client, plan, manifest.data.saw, wait)
    runner.validate_plan()
    control = plan.control and _resolve_control(plan.control, spec, template, adapter)
    server_description = " ".join([spec.engine, spec.precision, *spec.options])
    log_evaluation = partial(
        record_evaluation, registry.home, manifest.name, manifest.sha256, plan, server_description
    )

    def play_arms(spec: ServerSpec, template: str, adapters: Sequence[Path], first_index: int) -> list[str]:
        with start_server(registry, spec, template, adapters) as served_models:
            # Log after startup, because a server that fails to start has evaluated nothing.
            log_evaluation()
            for served_model in served_models[first_index:]:
                register_brain(client, registry, served_model)
                runner.play_arm(served_model.id, concurrency=get_concurrency(spec))
        return [served_model.id for served_model in served_models[first_index:]]

    arms = dict(zip(("base", "adapter"), play_arms(spec, template, [adapter], first_index=0), strict=True))
    sections = list(runner.compare_arms(arms["base"], arms["adapter"], "adapter"))
    against_control: list[SplitComparison] = []
    if control:
        # Use a second server after the first has stopped, because two large models may not fit in memory.
        [arms["control"]] = play_arms(*control, first_index=len(control[2]))
        sections += runner.compare_arms(arms["base"], arms["control"], "control")
        against_control += runner.compare_arms(arms["control"], arms["adapter"], "adapter")
    history = log_evaluation()
    evaluation = Evaluation(
        verdict=decide_verdict(sections, plan, history),
        arms=arms,
        base=base,
        adapter_sha256=manifest.sha256,
        engine=spec.engine,
        precision=spec.precision,
        plan=plan,
        tries=history,
        sections=sections,
        against_control=against_control,
    )
    write_record(adapter / "evaluation.json", evaluation)
    return evaluation


def _resolve_control(
    control: ControlArm, spec: ServerSpec, template: str, adapter: Path
) -> tuple[ServerSpec, str, list[Path]]:
    base, adapters = spec.base, [control.adapter] if control.adapter else []
    if adapters:
        base, template = resolve_base_and_template(adapters, None)
        # Check now: its server would reject it only after the other arms had been played.
        read_manifest(adapters[0]).require_unchanged_base(
            compute_directory_sha256(Path(base.model)) or base.revision, adapters[0]
        )
    elif control.model:
        from enders_training.models import pin_revision

        base = pin_revision(BaseModelConfig(model=control.model))
    settings = spec.serving.model_copy(update={"precision": control.precision or spec.serving.precision})
    is_duplicate_arm = (
        read_manifest(adapters[0]).sha256 == read_manifest(adapter).sha256
        if adapters
        else (base.model, base.revision) == (spec.base.model, spec.base.revision)
    )
    if is_duplicate_arm and settings == spec.serving:
        raise UserError("the control is the same as another arm; change its model, precision or adapter")
    return spec.model_copy(update={"base": base, "serving": settings}), template, adapters
