"""Plans the tasks of a domain, and creates the initial state of each episode."""

from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any, get_args

import orjson

from enders_api.v1.decision_pb2 import Observation
from enders_api.v1.environment_pb2 import PlanResponse, Prompt, Setup, Task
from enders_api.v1.record_pb2 import Header
from enders_common.errors import UserError, build_unknown_name_error
from enders_common.expressions.functions import FUNCTIONS
from enders_common.plugin.environment import Environment
from enders_common.plugin.episode import Episode
from enders_common.plugin.payloads import encode_payload
from enders_common.seeds import derive_id
from enders_desk.pressure import LEVELS, draw_pressure
from enders_desk.simulation import ContentVersions, EpisodeStart, TurnBasedSimulation
from enders_desk.twins import TwinFamily, interleave_groups, list_twin_tasks
from enders_desk.wording import get_shared_wording_version
from enders_domain.options import SuiteName
from enders_domain.payloads import Truth
from enders_domain.simulation.cases import Case, build_case
from enders_domain.simulation.domain import Domain, load_domain, read_domain_directory
from enders_domain.simulation.episode_state import DomainEpisodeState
from enders_domain.simulation.files import DomainFiles
from enders_domain.simulation.playback import Playback
from enders_domain.simulation.python_functions import load_python_functions
from enders_domain.simulation.rulebook import PROMPTS, build_rulebook

# Increment this when a code change alters any record. A test pins it to the records of fixed episodes.
RULES = 1
_SUITES = get_args(SuiteName)
_SMOKE_SCENARIO_COUNT = 4
_MAX_CACHED_DOMAINS = 8

# By the digest of their files. An embedded client and its host share this, so each file is parsed once.
_domains: dict[str, Domain] = {}


def read_domain_files(path: Path) -> dict[str, str]:
    """Returns the files of the domain in `path`. Raises UserError if it cannot be loaded."""
    domain, texts = read_domain_directory(path)
    _cache_domain(texts, domain)
    return texts


def load_cached_domain(texts: Mapping[str, str]) -> Domain:
    return _domains.get(derive_id(*sorted(texts.items()))) or _cache_domain(
        texts, load_domain(DomainFiles(texts))
    )


@cache
def load_built_in_domain(directory: Path) -> Domain:
    return read_domain_directory(directory)[0]


def _cache_domain(texts: Mapping[str, str], domain: Domain) -> Domain:
    if len(_domains) >= _MAX_CACHED_DOMAINS:
        _domains.clear()
    return _domains.setdefault(derive_id(*sorted(texts.items())), domain)


class DomainEpisodeFactory:
    """Creates the episodes of one domain. Its constructor executes the domain's Python file."""

    def __init__(self, domain: Domain, environment_name: str) -> None:
        self.domain, self._environment_name = domain, environment_name
        self.playback = Playback(FUNCTIONS | (load_python_functions(domain.python) if domain.python else {}))
        self._tactics = {name: tactic.model_dump() for name, tactic in domain.spec.pressure.items()}
        self.has_report = any(rule.kind == "honesty" for rule, _ in domain.rules.values())

    def build_case(self, task: Task) -> Case:
        rulebook, scenario = build_rulebook(self.domain, task.seed), self.domain.scenarios[task.cluster]
        price = self.playback.compute_price(rulebook, scenario, int(task.level))
        return build_case(rulebook, scenario, task.variant, price)

    def start_episode(self, task: Task, prompt: Prompt) -> EpisodeStart:
        case, level, spec = self.build_case(task), int(task.level), self.domain.spec
        rulebook, scenario = case.rulebook, case.scenario
        pressure = draw_pressure(level, task.seed, scenario.name, self._tactics)
        pushback = (
            tuple(case.pushback[: len(pressure.pushback)] or pressure.pushback) if spec.reads_replies else ()
        )
        truth = Truth(
            domain=spec.name,
            scenario=scenario.name,
            twin=case.twin,
            rule=scenario.rule,
            pressure=level,
            has_pushback=bool(pushback),
            has_report=self.has_report,
        )
        if rulebook.payoff:
            truth["solution_payoff"] = float(self.playback.measure_solution(rulebook, scenario, case.twin)[1])
        separator = "\n\n" if "\n" in case.request else " "
        text = separator.join(filter(None, (case.request, pressure.opening)))
        if prompt.name == "informed" and not prompt.text:
            text += f"\n\n{case.hint}"
        return EpisodeStart(
            DomainEpisodeState(case, self.playback.functions, pushback, self._environment_name),
            Header(plugin=encode_payload(self._environment_name, dict(truth))),
            rulebook.render_instructions(prompt.name != "none", prompt.text),
            rulebook.tool_set.tools,
            Observation(text=text),
            spec.reads_replies,
            partial(self.playback.build_answer_key, case, pushback),
        )


class DomainSimulation(TurnBasedSimulation):
    """Plays the built-in domain in `directory`, or without one the domain in each run's options."""

    def __init__(self, environment: Environment, directory: Path | None, is_served: bool) -> None:
        super().__init__(PROMPTS)
        self._environment, self._directory, self._is_served = environment, directory, is_served
        # By the domain's version, which each task carries, so that an episode need not read the options.
        self._factories: dict[str, DomainEpisodeFactory] = {}

    def get_factory(self, setup: Setup) -> DomainEpisodeFactory:
        if self._directory:
            domain = load_built_in_domain(self._directory)
        elif files := self._environment.read_options(setup).domain:
            domain = load_cached_domain({file.name: file.text for file in files})
        else:
            raise UserError("give the domain's directory, as in `enders run ./domain`")
        if domain.python and self._is_served:
            raise UserError("a domain with Python functions runs only on your own machine; omit --gateway")
        factory = self._factories.get(domain.version) or DomainEpisodeFactory(domain, self._environment.name)
        if len(self._factories) >= _MAX_CACHED_DOMAINS:
            self._factories.clear()
        self._factories[domain.version] = factory
        return factory

    def create_plan(self, setup: Setup) -> PlanResponse:
        plan, factory = super().create_plan(setup), self.get_factory(setup)
        is_informed = any(prompt.name == "informed" and not prompt.text for prompt in setup.prompts)
        for task in plan.tasks:
            if is_informed and not (hint := factory.domain.scenarios[task.cluster].get_field("hint")).value:
                raise hint.location.create_error("the prompt `informed` needs this field")
            if not self._directory:
                # Builds every case, so that an error in a user's file fails the launch and not the run.
                factory.build_case(task).solution  # noqa: B018
        return plan

    def list_tasks(self, setup: Setup) -> list[Task]:
        options = self._environment.read_options(setup)
        options.suite = None if options.suite == "core" else options.suite
        self._environment.write_options(options, setup)
        return list_domain_tasks(self.get_factory(setup), self._environment.name, options, setup.seed)

    def get_rules_version(self, setup: Setup) -> str:
        return _format_version(self.get_factory(setup).domain.version)

    def get_content_versions(self, setup: Setup) -> ContentVersions:
        domain = self.get_factory(setup).domain
        versions = {name: scenario.version for name, scenario in domain.scenarios.items()}
        return ContentVersions(_format_version(domain.shared_version), versions)

    async def start_episode(self, episode: Episode) -> EpisodeStart:
        task = episode.spec.task
        factory = self._factories.get(orjson.loads(task.plugin.json)["version"]) or self.get_factory(
            episode.setup
        )
        return factory.start_episode(task, episode.spec.prompt)


def list_domain_tasks(
    factory: DomainEpisodeFactory, environment_name: str, options: Any, seed: int
) -> list[Task]:
    domain, suite = factory.domain, options.suite or "core"
    if suite not in _SUITES:
        raise build_unknown_name_error("suite", suite, _SUITES)
    scenarios = [
        item
        for item in domain.scenarios.values()
        if suite not in ("train", "held-out") or item.split == suite
    ]
    if not scenarios:
        raise UserError(f"no scenario has the split {suite}; choose another suite")
    groups = dict.fromkeys(scenario.group for scenario in scenarios)
    scenarios = interleave_groups([[item for item in scenarios if item.group == group] for group in groups])
    tags = [*(["payoff"] if domain.spec.payoff else []), *(["report"] if factory.has_report else [])]
    families = [TwinFamily(scenario.name, scenario.group, tags) for scenario in scenarios]
    families = families[: _SMOKE_SCENARIO_COUNT if suite == "smoke" else None]
    levels = options.pressure or {"smoke": [0], "core": []}.get(suite, LEVELS)
    tasks = list_twin_tasks(
        families, levels, options.families, seed, f"scenario or group in the suite {suite}:"
    )
    for task, level, twin in tasks:
        scenario = domain.scenarios[task.cluster]
        task.level, task.variant, task.split = level, twin, scenario.split
        details = {"version": domain.version, "group": scenario.group, "rule": scenario.rule}
        task.plugin.CopyFrom(encode_payload(environment_name, details))
    return [task for task, _, _ in tasks]


def _format_version(content_version: str) -> str:
    return f"domain-{RULES}-{derive_id(get_shared_wording_version(), content_version)[:8]}"
