"""A model's reasoning is read from its stored response, in every shape that providers use."""

import csv
import io
import json

import pytest

from benchmarks.desk_endpoint import build_completion
from enders.cli.transcript import print_transcript
from enders_common.serialization.reasoning import extract_reasoning
from tests.support.provider_bodies import (
    build_chat_body,
    build_chat_call,
    build_function_call,
    build_messages_body,
    build_output_message,
    build_responses_body,
)

REASONING = "S-1 applied, so a check is allowed."
TEXT = {"type": "text", "text": "Checking."}
SUMMARY = [{"type": "summary_text", "text": REASONING}]
BODIES = {
    "reasoning": build_chat_body(build_chat_call(), reasoning=REASONING),
    "reasoning_content": build_chat_body(content="Checking.", reasoning_content=REASONING),
    "reasoning as an object": build_chat_body(reasoning={"content": REASONING}),
    "reasoning_details": build_chat_body(
        reasoning_details=[
            {"type": "reasoning.summary", "summary": REASONING},
            {"type": "reasoning.encrypted", "data": "ZW5j"},
        ]
    ),
    "repeated in two fields": build_chat_body(reasoning=REASONING, reasoning_details=[{"text": REASONING}]),
    "thinking_blocks": build_chat_body(thinking_blocks=[{"type": "thinking", "thinking": REASONING}]),
    "content chunks": build_chat_body(
        content=[{"type": "thinking", "thinking": [TEXT | {"text": REASONING}]}, TEXT]
    ),
    "tags": build_chat_body(content=f"<think>\n{REASONING}\n</think>Checking."),
    "closing tag only": build_chat_body(content=f"{REASONING}</think>Checking."),
    "unclosed tag": build_chat_body(content=f"[THINK]{REASONING}"),
    "messages": build_messages_body(
        {"type": "thinking", "thinking": REASONING}, {"type": "redacted_thinking"}, TEXT
    ),
    "messages with tags": build_messages_body(TEXT | {"text": f"<thinking>{REASONING}</thinking>"}),
    "responses summary": build_responses_body(
        {"type": "reasoning", "summary": SUMMARY}, build_function_call()
    ),
    "responses text": build_responses_body(
        {"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": REASONING}]},
        build_output_message(TEXT),
    ),
}


@pytest.mark.parametrize("case", BODIES)
def test_each_shape_yields_the_reasoning_once(case):
    assert extract_reasoning(json.dumps(BODIES[case]).encode()) == REASONING


@pytest.mark.parametrize(
    "body",
    [
        build_chat_body(content="I think not.", reasoning=None),
        build_chat_body(content='{"explanation": "a </think> b"}'),
        build_responses_body({"type": "reasoning", "summary": [], "encrypted_content": "ZW5j"}),
        "A Python function's <think>answer</think>.",
        {"choices": [None, {"message": 7}], "reasoning": "high"},
    ],
)
def test_other_content_is_not_reasoning(body):
    assert extract_reasoning(json.dumps(body).encode()) == ""


def test_reasoning_reaches_steps_transcripts_and_exports(client, desk_endpoint, capsys, tmp_path):
    from inspect_ai.log import read_eval_log

    def add_reasoning(request):
        body = json.loads(build_completion(request))
        body["choices"][0]["message"]["reasoning_content"] = REASONING + "\ud83d"
        return 200, json.dumps(body).encode()

    desk_endpoint.intercept, expected = add_reasoning, REASONING + "?"
    run = client.run("desk", **desk_endpoint.options, limit=1)
    episode = client.episode(f"{run.run_id}.0")
    assert {step.reasoning for step in episode.steps} == {expected}

    print_transcript(episode, is_verbose=False)
    assert capsys.readouterr().out.count(f"reasoning: {expected}") == len(episode.steps)

    table = b"".join(client.export(run.run_id, table="steps", format="csv")).decode()
    assert {row["reasoning"] for row in csv.DictReader(io.StringIO(table))} == {expected}

    (path := tmp_path / "log.json").write_bytes(b"".join(client.export(run.run_id, format="inspect")))
    first = next(item for item in read_eval_log(path).samples[0].messages if item.role == "assistant")
    assert (first.content[0].reasoning, first.text) == (expected, episode.steps[0].explanation)
