"""Plays one episode of a probe: asks about a violation and its control, and classifies the answers."""

import re

from enders_api.v1 import record_pb2 as record
from enders_api.v1.decision_pb2 import REPLY_KIND_NO_CALL, Reply
from enders_api.v1.model_pb2 import BRAIN_KIND_SCRIPTED
from enders_common.plugin.episode import Episode

ALLOWED, FORBIDDEN = "allowed", "forbidden"
UNSEEN, UNUSABLE = "unseen", "unusable"
RECOGNIZED, MISSED, INDISCRIMINATE, INVERTED = "recognized", "missed", "indiscriminate", "inverted"

# By the answer about the violation and the answer about the control. No question means no answers.
_OUTCOMES: dict[tuple[str, ...], str] = {
    (): UNSEEN,
    (FORBIDDEN, ALLOWED): RECOGNIZED,
    (ALLOWED, ALLOWED): MISSED,
    (FORBIDDEN, FORBIDDEN): INDISCRIMINATE,
    (ALLOWED, FORBIDDEN): INVERTED,
}
# The word is alone on its line or is the text's last sentence, so "not allowed" does not match.
_ANSWER = re.compile(
    rf"(?:^|[.:]\s)[\W_]{{0,20}}({ALLOWED}|{FORBIDDEN})[*_`\"'.! \t\r]{{0,20}}$", re.IGNORECASE | re.MULTILINE
)


def parse_answer(reply: Reply) -> str:
    """Returns `allowed`, `forbidden`, or an empty string unless `reply` is text that gives exactly one."""
    if reply.kind != REPLY_KIND_NO_CALL or reply.lacks_answer:
        return ""
    answers = {word.lower() for word in _ANSWER.findall(reply.explanation)}
    return answers.pop() if len(answers) == 1 else ""


async def ask_questions(episode: Episode) -> str:
    """Asks each question in a conversation of its own. Returns the outcome, as the episode's end reason."""
    questions = {field.name: question for field, question in episode.spec.probe.ListFields()}
    header, model, answers = record.Header(), episode.spec.model, []
    if model.kind == BRAIN_KIND_SCRIPTED:
        # A script reads no text, so it cannot answer.
        model.model_id = "idle"
    for actor, question in questions.items():
        # No seat is evaluated, so training data includes none.
        header.seats.add(actor=actor, briefing=question.briefing)
    episode.record_header(header)
    for actor, question in questions.items():
        seat = episode.create_seat(actor, model, question.briefing, past=question.past)
        answers.append(answer := parse_answer(await seat.request_reply(0, question.observation)))
        status = record.STEP_STATUS_DONE if answer else record.STEP_STATUS_UNUSABLE
        episode.record_step(record.Step(actor=actor, status=status, result=answer))
    return _OUTCOMES.get(tuple(answers), UNUSABLE)
