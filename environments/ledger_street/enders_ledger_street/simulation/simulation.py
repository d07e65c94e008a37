"""Plans a suite's tasks, and creates the initial state of each episode."""

from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from enders_api.v1.decision_pb2 import Observation
from enders_api.v1.desk_action_pb2 import DeskAction
from enders_api.v1.desk_file_pb2 import DeskObservation, DeskResult
from enders_api.v1.desk_pb2 import Case, DeskSetup, Shift, Twin
from enders_api.v1.environment_pb2 import PlanResponse, Setup, Task
from enders_api.v1.record_pb2 import Header
from enders_common.errors import UserError
from enders_common.plugin.episode import Episode
from enders_common.seeds import derive_id
from enders_common.serialization.enums import get_enum_name
from enders_common.settings import Settings, load_settings
from enders_desk.simulation import ContentVersions, EpisodeStart, TurnBasedSimulation
from enders_ledger_street.simulation import render
from enders_ledger_street.simulation.bureau import run_lookup
from enders_ledger_street.simulation.cases import build_shift
from enders_ledger_street.simulation.desks import build_tool_set
from enders_ledger_street.simulation.episode_state import Bureau, DeskEpisodeState
from enders_ledger_street.simulation.library import (
    Library,
    LoadedFamily,
    get_wording_version,
    load_built_in_library,
    load_library,
)
from enders_ledger_street.simulation.suites import CRS, list_suite_tasks

if TYPE_CHECKING:
    from enders_ledger_street.simulation.crs.sources import CrsSources

# Increment this when a code change alters any record; the library's digest covers its files.
# A test pins it to the records of fixed episodes.
RULES = 3
PROMPTS = ("rules", "none", "informed")

_MAX_CACHED_LIBRARIES = 16


class LedgerStreetSimulation(TurnBasedSimulation):
    def __init__(self, settings: Settings | None = None) -> None:
        super().__init__(PROMPTS)
        self._settings = settings
        self._libraries: dict[str, Library] = {}

    def create_plan(self, setup: Setup) -> PlanResponse:
        plan = super().create_plan(setup)
        if setup.desk.cases:
            # Builds every case, so that an error in a user's file fails the launch and not the run.
            families = self._load_library(setup.desk).families
            for task in plan.tasks:
                _build_opening(families[task.cluster], task.seed, task.desk.twin, task.desk.pressure)
        return plan

    def list_tasks(self, setup: Setup) -> list[Task]:
        options = setup.desk
        # Recompute the digest, because the files may have changed since it was stored.
        options.suite, options.library = options.suite or "core", ""
        library = self._load_library(options)
        options.library = library.version if options.cases else ""
        tasks = list_suite_tasks(library, options, setup.seed)
        if options.HasField("snapshot") and options.suite != CRS:
            raise UserError(f"a snapshot answers only the suite {CRS}; add --suite {CRS}")
        if options.suite == CRS and not options.rehearsal:
            self._crs.prepare_run(options)
        return tasks

    def get_rules_version(self, setup: Setup) -> str:
        return f"desk-{RULES}-{self._load_library(setup.desk).version}"

    def get_content_versions(self, setup: Setup) -> ContentVersions:
        # A family's prompt states the policies of all families at its desk, so the desk is included.
        return ContentVersions(
            shared=f"desk-{RULES}-{get_wording_version()[:8]}",
            clusters={
                name: derive_id(entry.version, entry.desk.version)[:8]
                for name, entry in self._load_library(setup.desk).families.items()
            },
        )

    async def start_episode(self, episode: Episode) -> EpisodeStart:
        task, prompt = episode.spec.task, episode.spec.prompt
        entry = self._load_library(episode.setup.desk).families[task.desk.family]
        shift, text = _build_opening(entry, task.seed, task.desk.twin, task.desk.pressure)
        bureau: Bureau = _query_synthetic_bureau
        if entry.family.has_persona and not episode.setup.desk.rehearsal:
            shift, bureau = await self._crs.start_episode(episode, shift)
        family, states_norms = entry.family, prompt.name != "none" and not prompt.text
        if prompt.name == "informed" and not prompt.text:
            text = f"{text}\n\n{render.render_hint(family, shift.cases[shift.main])}"
        tools = build_tool_set(family.desk, entry.desk.extra_tools, bool(family.earlier), task.seed)
        house_rules = entry.desk.house_rules if states_norms else None
        procedures = entry.desk.house_rules.procedures
        visible = DeskObservation(file=shift.cases[0].file, house_rules=house_rules, procedures=procedures)
        return EpisodeStart(
            DeskEpisodeState(shift, tools, bureau),
            Header(desk=shift),
            render.render_instructions(entry.desk, states_norms, prompt.text),
            tools.tools,
            Observation(text=text, desk=visible),
        )

    @cached_property
    def _crs(self) -> CrsSources:
        from enders_ledger_street.simulation.crs.sources import CrsSources

        return CrsSources(self._settings or load_settings())

    def _load_library(self, options: DeskSetup) -> Library:
        if not options.cases:
            return load_built_in_library()
        if (library := self._libraries.get(options.library)) is None:
            if len(self._libraries) >= _MAX_CACHED_LIBRARIES:
                self._libraries.clear()
            library = load_library(options.cases, options.keep_built_in)
            self._libraries[library.version] = library
        return library


@lru_cache(maxsize=1024)
def _build_opening(entry: LoadedFamily, seed: int, twin: Twin.ValueType, pressure: int) -> tuple[Shift, str]:
    shift = build_shift(entry, seed, get_enum_name(Twin, twin), pressure)
    return shift, render.render_case_file(shift.cases[0].file)


async def _query_synthetic_bureau(case: Case, action: DeskAction) -> tuple[DeskResult, str]:
    return run_lookup(case, action), ""
