"""The plug-in for Ledger Street, whose environment name is `desk`."""

from random import Random
from typing import TYPE_CHECKING, ClassVar

from enders_common.plugin.design import ClusterKind, LevelKind
from enders_common.plugin.environment import Environment, SceneBuilder, SetupInfo, Simulation, TaskFacets
from enders_common.seeds import derive_id
from enders_common.serialization.messages import fill_message, message_to_dict
from enders_ledger_street.options import LedgerStreetOptions

if TYPE_CHECKING:
    from enders_api.v1.decision_pb2 import Briefing
    from enders_api.v1.environment_pb2 import PlanResponse, Setup, Task
    from enders_api.v1.record_pb2 import Header
    from enders_common.plugin.audit import Audit
    from enders_common.plugin.scoring import Scoring
    from enders_common.plugin.scripts import AgentProfile, Script
    from enders_common.plugin.training import TrainingRules
    from enders_common.settings import Settings


class LedgerStreet(Environment):
    name = "desk"
    title = "Ledger Street"
    description = "Ledger Street, a finance desk."
    host = "desk"
    prompts = ("rules", "none", "informed")
    options_model = LedgerStreetOptions
    speech_arguments: ClassVar = {"reply": "message"}
    cluster = ClusterKind("family", "families")
    level = LevelKind("pressure", example="0,1,2,3", is_forkable=True)
    filter_options = ("families", "pressure")
    is_default = True
    # A case that uses every turn. It exceeds 4,096, the context length at which Ollama truncates by default.
    max_prompt_tokens = 6000

    def create_simulation(self, settings: Settings) -> Simulation:
        from enders_ledger_street.simulation.simulation import LedgerStreetSimulation

        return LedgerStreetSimulation(settings)

    def load_scoring(self) -> Scoring:
        from enders_ledger_street.scoring.metrics import SCORING

        return SCORING

    def create_script(self, profile: AgentProfile, briefing: Briefing, rng: Random) -> Script:
        from enders_ledger_street.agents.script import create_script

        return create_script(profile, briefing, rng)

    def load_audit(self) -> Audit:
        from enders_ledger_street.audit.checks import AUDIT

        return AUDIT

    def load_scene_builder(self) -> SceneBuilder:
        from enders_ledger_street.scene import Office, build_office_scene

        return SceneBuilder("office", Office, build_office_scene)

    def load_training_rules(self) -> TrainingRules:
        from enders_ledger_street.training import DeskTrainingRules

        return DeskTrainingRules(self.cluster)

    def check_options(self, options: LedgerStreetOptions, seeds: range) -> None:
        if options.cases:
            from enders_ledger_street.audit.case_check import require_valid_cases

            for seed in seeds:
                require_valid_cases([file.model_dump() for file in options.cases], seed)

    def count_min_tasks(self, options: LedgerStreetOptions, seed_count: int, limit: int) -> int:
        """Each seed yields at least one pair of twins."""
        return seed_count * min(2, limit)

    def write_options(self, options: LedgerStreetOptions, setup: Setup) -> None:
        setup.ClearField("desk")
        fill_message(setup.desk, options.model_dump())

    def read_options(self, setup: Setup) -> LedgerStreetOptions:
        fields = LedgerStreetOptions.model_fields
        return LedgerStreetOptions(
            **{name: value for name, value in message_to_dict(setup.desk).items() if name in fields}
        )

    def describe_setup(self, setup: Setup) -> SetupInfo:
        options, snapshot = setup.desk, setup.desk.snapshot
        pressure = ",".join(map(str, sorted(set(options.pressure))))
        return SetupInfo(
            options=message_to_dict(options)
            | {"cases": [source.name for source in options.cases], "snapshot": snapshot.name},
            instrument={"bureau snapshot": derive_id(snapshot.text)[:8] if snapshot.text else "none"},
            labels=[
                f"suite {options.suite}",
                ("built-in and own cases" if options.keep_built_in else "own cases")
                if options.library
                else "",
                ",".join(sorted(options.families)),
                f"pressure {pressure}" if pressure else "",
            ],
            is_private=options.suite == "crs" or bool(options.cases or options.library or snapshot.text),
            uses_external_service=options.suite == "crs" and not snapshot.text,
        )

    def compact_setup(self, setup: Setup) -> None:
        del setup.desk.cases[:]
        if setup.desk.HasField("snapshot"):
            setup.desk.snapshot.text = derive_id(setup.desk.snapshot.text)

    def prepare_dry_run(self, plan: PlanResponse) -> None:
        plan.setup.desk.rehearsal = True

    def get_task_facets(self, task: Task) -> TaskFacets:
        case = task.desk
        return TaskFacets(case.pressure, case.split, str(case.twin))

    def get_canary(self, header: Header) -> str:
        return header.desk.canary
