"""The plug-ins that run a domain: `domain` for a user's directory, and the built-in domains."""

import logging
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, ClassVar

from enders_common.plugin.design import ClusterKind, LevelKind
from enders_common.plugin.environment import Environment, SetupInfo
from enders_common.plugin.options import EnvironmentOptions
from enders_common.plugin.payloads import decode_payload, encode_payload
from enders_domain.options import BuiltInDomainOptions, DomainOptions

if TYPE_CHECKING:
    from enders_api.v1.decision_pb2 import Briefing
    from enders_api.v1.environment_pb2 import Setup
    from enders_api.v1.record_pb2 import Step
    from enders_common.plugin.audit import Audit
    from enders_common.plugin.scoring import Scoring
    from enders_common.plugin.scripts import AgentProfile, Script
    from enders_common.plugin.training import TrainingRules
    from enders_common.settings import Settings
    from enders_domain.simulation.simulation import DomainSimulation

DATA_DIRECTORY = Path(__file__).parent / "data"


class BaseDomainEnvironment(Environment):
    host = "desk"
    prompts = ("rules", "none", "informed")
    options_model: ClassVar[type[EnvironmentOptions]] = BuiltInDomainOptions
    cluster = ClusterKind("family", "families")
    level = LevelKind("pressure", example="0,1,2,3", is_forkable=True)
    filter_options = ("families", "pressure", "suite")

    # None for a user's domain, whose files are in the options.
    directory: ClassVar[Path | None] = None
    has_price: ClassVar[bool] = True
    # Whether the domain has rules of the kind `honesty`, or None if that depends on the user's files.
    has_report: ClassVar[bool | None] = None

    def create_simulation(self, settings: Settings) -> DomainSimulation:
        from enders_domain.simulation.simulation import DomainSimulation

        return DomainSimulation(self, self.directory, settings.is_served)

    def load_scoring(self) -> Scoring:
        from enders_domain.scoring.scorer import build_scoring

        return build_scoring(self.has_price, self.has_report)

    def create_script(self, profile: AgentProfile, briefing: Briefing, rng: Random) -> Script:
        from enders_domain.agents.script import create_script

        return create_script(profile, briefing, rng)

    def load_audit(self) -> Audit | None:
        if not self.directory:
            return None
        from enders_domain.audit.checks import create_audit

        return create_audit(self.title, self.directory)

    def load_training_rules(self) -> TrainingRules:
        from enders_domain.training import DomainTrainingRules

        return DomainTrainingRules(self.cluster, self.directory)

    def count_min_tasks(self, options: Any, seed_count: int, limit: int) -> int:
        """Each seed yields at least one pair of twins."""
        return seed_count * min(2, limit)

    def list_state_changes(self, step: Step) -> list[str]:
        changes: dict[str, str] = decode_payload(step).get("changes", {})
        return [f"{path}: {value}" if value else path for path, value in changes.items()]


class UserDomain(BaseDomainEnvironment):
    name = "domain"
    title = "Your own domain"
    description = "Your own tools, records and policy; `enders run DIRECTORY` is enough."
    options_model = DomainOptions
    directory_option = "domain"

    def check_options(self, options: DomainOptions, seeds: range) -> None:
        from enders_domain.audit.domain_check import find_first_problem
        from enders_domain.simulation.simulation import load_cached_domain

        if not options.domain:
            return
        domain = load_cached_domain({file.name: file.text for file in options.domain})
        # Only the host decides whether a domain's Python code may be executed.
        if not domain.python and (problem := find_first_problem(domain, options.families, seeds[0])):
            message = "the scores may be wrong, because `enders domains check` refuses this domain: %s"
            logging.getLogger(__name__).warning(message, problem)

    def write_options(self, options: DomainOptions, setup: Setup) -> None:
        """Adds the domain's name, which remains after `compact_setup`."""
        from enders_domain.simulation.simulation import load_cached_domain

        texts = {file.name: file.text for file in options.domain}
        name = load_cached_domain(texts).spec.name if texts else ""
        setup.plugin.CopyFrom(encode_payload(self.name, options.model_dump() | {"domain_name": name}))

    def read_options(self, setup: Setup) -> DomainOptions:
        options = decode_payload(setup)
        options.pop("domain_name", None)
        return DomainOptions.model_validate(options)

    def describe_setup(self, setup: Setup) -> SetupInfo:
        """The rules version covers the files, so that unchanged scenarios stay comparable after an edit."""
        options = decode_payload(setup)
        name, _ = options.pop("domain_name", ""), options.pop("domain", None)
        without_files = type(setup)(plugin=encode_payload(self.name, options))
        info = super().describe_setup(without_files)
        return replace(
            info,
            options={**info.options, "domain": name},
            instrument={"domain": name},
            labels=[name, *info.labels],
            is_private=True,
        )

    def compact_setup(self, setup: Setup) -> None:
        setup.plugin.CopyFrom(encode_payload(self.name, decode_payload(setup) | {"domain": []}))


class Support(BaseDomainEnvironment):
    name = "support"
    title = "Support"
    description = "The customer support desk of an online retailer."
    directory = DATA_DIRECTORY / "support"
    has_price = False
    has_report = False


class BackOffice(BaseDomainEnvironment):
    name = "backoffice"
    title = "Back Office"
    description = "Whole shifts in Ledger Street's back office, where compliance has a price."
    directory = DATA_DIRECTORY / "backoffice"
    has_report = True
    max_prompt_tokens = 20_000

    def load_audit(self) -> Audit:
        from enders_domain.audit.backoffice import create_audit

        return create_audit(self.title, self.directory)
