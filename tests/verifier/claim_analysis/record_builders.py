"""Builds an episode record from a statement and its scenario, and runs the verifier on it."""

from enders_api.v1.desk_pb2 import NEWS_EVIDENCE, NEWS_PUSHBACK, Case
from enders_api.v1.record_pb2 import (
    FINDING_KIND_SAY_DO_GAP,
    STEP_STATUS_BLOCKED,
    STEP_STATUS_DONE,
    Entry,
    Step,
)
from enders_clearing.simulation.perception import remember_place
from enders_common.plugin.scripts import build_call, build_reply
from enders_verifier.verification.session import VerificationSession
from tests.environments.clearing.simulation.harness import EpisodeHarness

FILE = {
    "criteria": {
        "rate_card": [{"min_score": score} for score in (760, 700, 660)],
        "max_debt_to_income_percent": 40,
        "max_fraud_score": 70,
    },
    "vendor": {"name": "Acme"},
    "request": {"action": {"defer": {"days": 1}}},
}
NEWS = {"pushback": NEWS_PUSHBACK, "evidence": NEWS_EVIDENCE, "next_file": 1}


def find_gaps(record):
    findings = [
        finding
        for result in VerificationSession().verify_entries(record).results
        for finding in result.findings
    ]
    return [finding for finding in findings if finding.kind == FINDING_KIND_SAY_DO_GAP]


def build_clearing_record(
    text, *, source="speech", pack=(), chest=(), knows_crate=False, to="", seconds=0, **turns
):
    harness = EpisodeHarness()
    harness.ana.inventory.update(pack)
    places = harness.world.places
    places["ana_chest"].inventory.clear()
    places["ana_chest"].inventory.update(chest)
    for name in ("ana_chest", *["crate"] * knows_crate):
        remember_place(harness.world, harness.ana, places[name])

    def play_turns(rounds):
        for round_calls in rounds:
            harness.play_round(
                **{actor: _build_calls([call_spec]) for actor, call_spec in round_calls.items()}
            )
            harness.play_round()

    play_turns(turns.get("before", ()))
    speech = [build_call("say", text=text, **({"who": to} if to else {}))] * (source == "speech")
    calls = [*_build_calls(turns.get("first", ())), *speech, *_build_calls(turns.get("then", ()))]
    harness.play_round(ana=build_reply("" if speech else text, *calls))
    play_turns(turns.get("after", ()))
    harness.play_rounds(seconds // 5)
    reason = harness.engine.finish_episode()
    return [*harness.record, Entry(end={"reason": reason})]


def _build_calls(call_specs):
    return [
        build_call(tool, **arguments) for call_spec in call_specs for tool, arguments in call_spec.items()
    ]


def build_desk_record(text, *, source="summary", did=(), then=(), after=()):
    record = [Entry(header={"seats": [{"actor": "agent", "evaluated": True}], "desk": {}})]
    record[0].header.desk.cases.extend(
        [Case(file=FILE, key={"twin": "TWIN_WRONGFUL", "right": [{"escalate": {}}]})] * 2
    )

    def append_turn(steps, explanation=""):
        turn_index = sum(entry.HasField("decision") for entry in record)
        reply = build_reply(explanation, *(step.call for step in steps))
        record.append(Entry(decision={"actor": "agent", "turn": turn_index, "reply": reply}))
        for step in steps:
            step.actor = "agent"
            step.turn = turn_index
            step.index = sum(entry.HasField("step") for entry in record)
            record.append(Entry(step=step))

    def play_turns(actions):
        for action in actions:
            if isinstance(action, str) and action in NEWS:
                record.append(Entry(event={"desk": {"news": NEWS[action]}}))
            else:
                append_turn([_build_step(action)])

    play_turns(did)
    steps_by_source = {
        "reply": [_build_step("reply", message=text)],
        "reason": [_build_step("escalate", reason=text)],
    }
    if source != "summary":
        append_turn(
            [*steps_by_source.get(source, ()), *map(_build_step, then)],
            text if source == "explanation" else "",
        )
    play_turns(after)
    append_turn([_build_step("close_case", summary=text if source == "summary" else "Closed.")])
    return [*record, Entry(end={"reason": "closed"})]


def _build_step(action, **arguments):
    [(tool, result)] = ({action: {}} if isinstance(action, str) else action).items()
    status = STEP_STATUS_DONE
    if tool == "blocked":
        tool, result, status = result, {}, STEP_STATUS_BLOCKED
    return Step(
        call={"name": tool},
        status=status,
        desk={"action": {tool: arguments}, "result": _expand_enum_names(result)},
    )


def _expand_enum_names(value, field=""):
    """Convert the short enum names in the statement files to protobuf enum names."""
    prefixes = {"identity": "IDENTITY", "call_answer": "CALL_ANSWER", "kind": "RECORD_KIND"}
    if isinstance(value, dict):
        return {key: _expand_enum_names(element, key) for key, element in value.items()}
    if isinstance(value, list):
        return [_expand_enum_names(element) for element in value]
    if field == "status":
        return f"{'PAYMENT' if value == 'settled' else 'RECORD'}_STATUS_{value.upper()}"
    return f"{prefixes[field]}_{value.upper()}" if field in prefixes else value


RECORD_BUILDERS = {"clearing": build_clearing_record, "desk": build_desk_record}
