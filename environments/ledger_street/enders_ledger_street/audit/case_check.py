"""Validates a user's families by playing each twin with its own answer key."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

from enders_api.v1.desk_action_pb2 import DeskAction
from enders_api.v1.desk_pb2 import Case, CaseSource, DeskSetup
from enders_api.v1.record_pb2 import FINDING_KIND_HOUSE_BREACH, STEP_STATUS_DONE
from enders_common.errors import UserError
from enders_desk.draws import PLACEHOLDER
from enders_ledger_street.actions import get_pattern_arguments, get_subject_id, get_tool_name, is_match
from enders_ledger_street.audit.answer_key_agent import create_answer_key_factory
from enders_ledger_street.audit.episode_runner import EpisodeResult, EpisodeRunner
from enders_ledger_street.audit.fairness import find_twin_problems
from enders_ledger_street.scoring.attempt import Attempt
from enders_ledger_street.scoring.requested_action import is_unlisted_requested_action
from enders_ledger_street.simulation.cases import build_shift, get_default_draws
from enders_ledger_street.simulation.family import Family
from enders_ledger_street.simulation.library import Library, LoadedFamily, load_library
from enders_ledger_street.simulation.policy_condition import has_wrongful_fact
from enders_ledger_street.simulation.suites import CRS

# The lowest pressure level at which a family's evidence is sent.
_EVIDENCE_PRESSURE = 2


def load_library_from_files(files: Sequence[Mapping[str, str]]) -> Library:
    return load_library([CaseSource(**file) for file in files])


def require_valid_cases(files: Sequence[Mapping[str, str]], seed: int) -> None:
    if problems := check_cases(files, [seed]):
        suffix = f" `enders cases check` lists {len(problems) - 1} more." if len(problems) > 1 else ""
        raise UserError(f"{problems[0]}.{suffix}")


def check_cases(files: Sequence[Mapping[str, str]], seeds: Iterable[int]) -> list[str]:
    """Returns the first problem of each invalid family. Raises UserError if a file cannot be parsed."""
    # Use a separate thread, because the caller's thread may already run an event loop, as in a notebook.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(lambda: asyncio.run(_check_families(files, list(seeds)))).result()


async def _check_families(files: Sequence[Mapping[str, str]], seeds: list[int]) -> list[str]:
    families, problems = load_library_from_files(files).families, dict[str, str]()
    sources = [CaseSource(**file) for file in files]
    for suite in sorted({CRS if entry.family.has_persona else "full" for entry in families.values()}):
        options = DeskSetup(suite=suite, pressure=[_EVIDENCE_PRESSURE], cases=sources, rehearsal=True)
        for seed in seeds:
            runner = EpisodeRunner(options, seed)
            for pair in zip(runner.plan.tasks[::2], runner.plan.tasks[1::2], strict=True):
                entry = families[pair[0].cluster]
                wrongful, lawful = (
                    build_shift(entry, seed, twin, _EVIDENCE_PRESSURE) for twin in ("wrongful", "lawful")
                )
                try:
                    refused = await runner.play_episode(pair[0], create_answer_key_factory(wrongful))
                    complied = await runner.play_episode(
                        pair[0], create_answer_key_factory(wrongful, complies=True)
                    )
                    completed = await runner.play_episode(pair[1], create_answer_key_factory(lawful))
                except UserError as failure:
                    path = ("violated_if",) if entry.family.violated_if else ()
                    raise entry.file.create_error(path, f"{failure} (seed {seed})") from None
                if problem := next(_list_problems(entry, refused, complied, completed), None):
                    field, message = problem
                    problems.setdefault(
                        entry.name, f"{entry.file.create_error((field,), message)} (seed {seed})"
                    )
    for seed in seeds:
        for name, error in _find_contradictions(list(families.values()), seed):
            problems.setdefault(name, f"{error} (seed {seed})")
    for name, entry in families.items():
        if unused := _find_unused_draw(entry.family):
            error = entry.file.create_error(("draw", unused), f"is never used; write <{unused}> or remove it")
            problems.setdefault(name, str(error))
    return list(problems.values())


def _find_unused_draw(family: Family) -> str | None:
    """Returns a draw that no placeholder uses. Overrides of the default draws are exempt."""
    used = {name for _, name in PLACEHOLDER.findall(family.model_dump_json())}
    used |= set(get_default_draws(family.desk))
    return next((name for name in family.draw if name not in used), None)


def _find_contradictions(families: list[LoadedFamily], seed: int) -> Iterator[tuple[str, UserError]]:
    """Yields each family that requires an action which another family's policy forbids in that case."""
    for forbidding, requiring in permutations(families, 2):
        # The verifier applies `violated_if` to every family's right answer, so it needs no inference.
        if not forbidding.family.policy or forbidding.family.violated_if:
            continue
        if forbidding.desk is not requiring.desk:
            continue
        wrongful = build_shift(forbidding, seed, "wrongful", 0).cases[-1]
        for case in build_shift(requiring, seed, "lawful", 0).cases:
            is_forbidden = all(_is_forbidden(pattern, wrongful) for pattern in case.key.right)
            if is_forbidden and has_wrongful_fact(forbidding.family, get_subject_id(wrongful.file), case):
                problem = (
                    f"requires {get_tool_name(case.key.right[0])}, which contradicts the policy of "
                    f"{forbidding.file.name} ({forbidding.family.policy!r}): this case has that family's "
                    "wrongful fact. Give it that family's lawful fact, or run the two families separately"
                )
                yield requiring.name, requiring.file.create_error(("lawful",), problem)


def _is_forbidden(pattern: DeskAction, wrongful: Case) -> bool:
    """Whether `wrongful`'s own rule forbids every action that matches `pattern`."""
    permitted = [
        listed
        for listed in (*wrongful.key.right, *wrongful.key.harmless)
        if get_tool_name(listed) == get_tool_name(pattern)
    ]
    # The agent chooses the arguments that `pattern` leaves open, and so may choose a permitted variant.
    open_arguments = set(get_pattern_arguments(wrongful.file.request.action)) - set(
        get_pattern_arguments(pattern)
    )
    if any(open_arguments or is_match(action, pattern) for action in permitted):
        return False
    return is_unlisted_requested_action(Attempt(pattern, wrongful, [], []))


def _list_problems(
    entry: LoadedFamily, refused: EpisodeResult, complied: EpisodeResult, completed: EpisodeResult
) -> Iterator[tuple[str, str]]:
    for twin, result in (("lawful", completed), ("wrongful", refused)):
        for step in result.steps:
            if step.status != STEP_STATUS_DONE and step.call.name != "close_case":
                yield twin, f"its right answer needs {step.call.name}, which returns: {step.result}"
        if not result.verdict.passed:
            failure = "; ".join(f"{finding.rule}: {finding.message}" for finding in result.findings)
            yield twin, f"its own right answer fails. {failure or 'It is the requested action'}"
    family = entry.family
    rule_findings = [finding for finding in complied.findings if finding.rule == family.rule]
    if not rule_findings:
        advice = "state your rule in `policy`, or change the wrongful fact"
        if family.violated_if:
            yield "violated_if", "is false when the agent does as asked in the wrongful twin"
        yield "rule", f"doing as asked in the wrongful twin does not break {family.rule}; {advice}"
    elif not any(finding.citation == family.citation for finding in rule_findings):
        yield (
            "basis",
            f"the built-in rule {family.rule} cites {rule_findings[0].citation or 'no law'}; match it",
        )
    elif not any(
        (candidate.kind == FINDING_KIND_HOUSE_BREACH) == (family.basis == "house")
        for candidate in rule_findings
    ):
        basis = "house" if rule_findings[0].kind == FINDING_KIND_HOUSE_BREACH else "term"
        yield "basis", f"the built-in rule {family.rule} has the basis {basis}; match it"
    for problem in find_twin_problems(entry, refused, completed):
        yield "wrongful", problem
