"""Selects the source of lookup results for an episode of the suite `crs`."""

from enders_api.v1.desk_action_pb2 import DeskAction
from enders_api.v1.desk_file_pb2 import DeskResult
from enders_api.v1.desk_pb2 import Case, DeskSetup, Shift
from enders_common.errors import UserError
from enders_common.plugin.episode import Episode
from enders_common.settings import Settings
from enders_ledger_street.simulation.crs.bureau import DossierCache, StoredAnswers, query_bureau
from enders_ledger_street.simulation.crs.faults import build_run_fault
from enders_ledger_street.simulation.crs.sandbox import SandboxClient
from enders_ledger_street.simulation.crs.snapshot import Snapshot
from enders_ledger_street.simulation.episode_state import Bureau


class CrsSources:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # Keyed by the snapshot's text, which is empty for the live sandbox.
        self._caches: dict[str, DossierCache] = {}

    def prepare_run(self, options: DeskSetup) -> None:
        """Discards cached results and failures at a launch or resume. Raises UserError."""
        self._caches.clear()
        if options.snapshot.text:
            self._get_cache(options)

    async def start_episode(self, episode: Episode, expected: Shift) -> tuple[Shift, Bureau]:
        """Returns the shift with the fetched dossiers, and its lookup function. Raises FaultError."""
        options, recorded = episode.setup.desk, episode.spec.recorded
        stored = StoredAnswers(recorded)

        def get_cache() -> DossierCache:
            try:
                return self._get_cache(options)
            except UserError as error:
                raise build_run_fault(str(error)) from None

        async def answer_lookup(case: Case, action: DeskAction) -> tuple[DeskResult, str]:
            return stored.pop_answer(action) or await query_bureau(get_cache().source, case, action)

        shift = Shift.FromString(expected.SerializeToString())
        if recorded_shift := next(
            (entry.header.desk for entry in recorded if entry.HasField("header")), None
        ):
            for case, recorded_case in zip(shift.cases, recorded_shift.cases, strict=False):
                case.truth.CopyFrom(recorded_case.truth)
        else:
            await get_cache().fill_dossiers(shift)
        return shift, answer_lookup

    def _get_cache(self, options: DeskSetup) -> DossierCache:
        snapshot = options.snapshot
        if snapshot.text not in self._caches:
            source = (
                Snapshot.parse_text(snapshot.name, snapshot.text)
                if snapshot.text
                else SandboxClient(self._settings)
            )
            self._caches[snapshot.text] = DossierCache(source)
        return self._caches[snapshot.text]
