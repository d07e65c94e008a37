"""Formats a release gate as JUnit XML and as Markdown, for continuous integration."""

import re
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from enders_api.schemas.analysis import Comparisons, Contrast, RegressionCheck, ReleaseGate
from enders_gateway.exports.formatting import format_change, format_number

CHECK_HEADINGS = ("metric", "baseline", "candidate", "change", "outcome", "reason")

_JUNIT_TAGS = {"failed": "failure", "inconclusive": "error", "incomplete": "error", "skipped": "skipped"}
_MAX_LISTED_CASES = 10
# The characters that XML 1.0 forbids, line breaks, and those that reorder text.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def get_gate(result: Comparisons) -> ReleaseGate:
    if result.gate is None:
        raise ValueError("this comparison has no gate; compute it with fail_if_worse=True")
    return result.gate


def format_gate_title(gate: ReleaseGate) -> str:
    margin = "" if gate.margin is None else f" (margin {gate.margin:g} points)"
    return f"Release gate {gate.status}{margin}"


def format_check_cells(check: RegressionCheck) -> list[str]:
    """Returns one cell for each of `CHECK_HEADINGS`."""
    return [
        f"{check.metric} {'↑' if check.higher_is_better else '↓'}",
        format_number(check.a, is_rate=True),
        format_number(check.b, is_rate=True),
        format_change(None if check.a is None or check.b is None else check.b - check.a, is_rate=True),
        check.outcome,
        check.sentence,
    ]


def format_junit(result: Comparisons) -> str:
    """Has a suite for the gate as a whole, and one for each contrast with a test case for each metric."""
    gate, root = get_gate(result), Element("testsuites", name="release gate")
    _add_suite(root, "release gate", [("all metrics", gate.status, gate.sentence)], gate.warnings)
    for index, contrast in enumerate(result.contrasts):
        cases = [
            (check.metric, check.outcome, check.sentence) for check in gate.checks if check.contrast == index
        ]
        name = f"{contrast.b.label} against {contrast.a.label}"
        _add_suite(root, name, cases, [*contrast.warnings, *_generate_case_lines(contrast)])
    for attribute in ("tests", "failures", "errors"):
        root.set(attribute, str(sum(int(suite.attrib[attribute]) for suite in root)))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def format_markdown(result: Comparisons) -> str:
    gate = get_gate(result)
    blocks = [f"## {format_gate_title(gate)}", _escape_markdown(f"{gate.sentence}.")]
    for index, contrast in enumerate(result.contrasts):
        rows = [
            CHECK_HEADINGS,
            *(format_check_cells(check) for check in gate.checks if check.contrast == index),
        ]
        table = [f"| {' | '.join(map(_escape_markdown, row))} |" for row in rows]
        table.insert(1, "|" + "---|" * len(CHECK_HEADINGS))
        arms = [
            f"{role}: {_format_code(arm.label)}, {arm.episodes:,} episodes"
            for role, arm in (("Baseline (A)", contrast.a), ("Candidate (B)", contrast.b))
        ]
        blocks += [_format_list(arms), "\n".join(table)]
        if contrast.regressed:
            blocks.append(
                _escape_markdown(f"Cases with a worse {contrast.change_metric}: {contrast.regressed:,}")
            )
            blocks.append(_format_list(list(map(_format_code, _generate_case_lines(contrast)))))
        blocks.append(_format_warnings(contrast.warnings))
    blocks.append(_format_warnings(gate.warnings))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _add_suite(root: Element, name: str, cases: Sequence[tuple[str, str, str]], notes: list[str]) -> None:
    """Each of `cases` is a name, an outcome and a sentence."""
    name = _escape_control_characters(name)
    suite = SubElement(root, "testsuite", name=name, tests=str(len(cases)))
    for case_name, outcome, sentence in cases:
        case = SubElement(suite, "testcase", classname=name, name=_escape_control_characters(case_name))
        message = _escape_control_characters(sentence)
        attributes = {"message": message} if outcome in _JUNIT_TAGS else {}
        SubElement(case, _JUNIT_TAGS.get(outcome, "system-out"), attributes).text = message
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    if notes:
        SubElement(suite, "system-out").text = "\n".join(map(_escape_control_characters, notes))


def _generate_case_lines(contrast: Contrast) -> Iterator[str]:
    for change in contrast.regressions[:_MAX_LISTED_CASES]:
        rates = f"{format_number(change.a, True)} to {format_number(change.b, True)}"
        yield f"{change.case}: {contrast.change_metric} {rates} (episode {change.episode_b})"


def _format_list(items: list[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _format_warnings(warnings: list[str]) -> str:
    return "\n\n".join(f"Warning: {_format_code(warning)}" for warning in warnings)


def _escape_control_characters(text: str) -> str:
    return _CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~#$]", r"\\\g<0>", _escape_control_characters(text))


def _format_code(text: str) -> str:
    """Returns a code span, in which GitHub also ignores the addresses and mentions of a user's text."""
    delimiter = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{delimiter} {_escape_control_characters(text)} {delimiter}"
