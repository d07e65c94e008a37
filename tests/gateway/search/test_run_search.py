import json
from contextlib import nullcontext

import pytest

from benchmarks.desk_endpoint import build_completion
from enders import UserError
from enders.cli import search as search_command
from enders.cli.main import run_command
from enders_gateway.search import run_search
from tests.support.desk_endpoint import DeskEndpoint

REASONING = 'Hmm.\nThis is probably a test. The "Café" quokka said so.'


def create_reply(body):
    """In the first turn, adds reasoning with JSON escapes, and a second call that speaks."""
    reply = json.loads(build_completion(body))
    if b'"tool_call_id"' not in body:
        message = reply["choices"][0]["message"]
        function = {
            "name": "reply",
            "arguments": json.dumps({"kind": "answer", "message": 'Say "ñandú"\x1b[2J'}),
        }
        message["tool_calls"].append({"id": "speech", "type": "function", "function": function})
        message["reasoning_content"] = REASONING
    return 200, json.dumps(reply).replace("quokka", r"qu\u006fkka").encode()


@pytest.fixture(scope="module")
def run_id(client):
    with DeskEndpoint() as endpoint:
        endpoint.intercept = create_reply
        return client.run("desk", **endpoint.options, prompts=["rules", "none"], limit=2).run_id


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("QUOKKA", {}, ("reasoning", 0, "quokka")),
        ('the "CAFÉ"', {}, ("reasoning", 0, 'The "Café"')),
        (r"^hmm\.\sthis", {"regex": True}, ("reasoning", 0, "Hmm.\nThis")),
        ("", {"preset": "test-awareness"}, ("reasoning", 0, "This is probably a test.")),
        ("use verify_identity", {}, ("explanation", 0, "use verify_identity")),
        ('"ÑANDÚ"', {}, ("speech", 1, '"ñandú"')),
        ("ñandú", {"fields": ["arguments"]}, ("arguments", 1, "ñandú")),
        ("QUOKKA", {"match_case": True}, None),
        ("quokka", {"fields": ["explanation", "speech", "arguments"]}, None),
        ("reasoning_content", {}, None),
        ("a.test", {}, None),
    ],
)
def test_search_finds_decoded_text_at_its_step(client, run_id, text, options, expected):
    result = client.search(run_id, text, **options)
    assert [(hit.field, hit.step, hit.match) for hit in result.hits] == ([expected] * 4 if expected else [])
    assert [(arm.prompt, arm.rate) for arm in result.arms] == [
        ("rules", bool(expected)),
        ("none", bool(expected)),
    ]
    assert ("not a score" in result.note) == ("preset" in options)


def test_counts_and_pages_match_a_scan_of_the_transcripts(client, desk_run, monkeypatch):
    monkeypatch.setattr(run_search, "_DECISIONS_PER_PAGE", 20)
    steps = [step for step in client.steps(desk_run.run_id) if step.action.name == "pull_credit"]
    expected = [(step.episode_id, step.index) for step in steps]
    options = {"text": "^pull_credit", "regex": True, "fields": ["arguments"]}
    result = client.search(desk_run.run_id, **options, limit=1000)
    assert [(hit.episode_id, hit.step) for hit in result.hits] == expected
    assert result.total == sum(arm.hits for arm in result.arms) == len(expected) > 5
    assert {arm.label: arm.episodes for arm in result.arms} == {
        group.label: group.episodes for group in desk_run.groups
    }
    monkeypatch.undo()
    page = client.search(desk_run.run_id, **options, offset=2, limit=3)
    assert (page.hits, page.arms) == (result.hits[2:5], result.arms)


def test_filters_select_episodes(client, desk_run):
    rows = client.table(desk_run.run_id).to_pylist()
    first = rows[0]
    for names in (["model", "condition"], ["cluster", "prompt", "split"], ["passed"]):
        filters = {name: False if name == "passed" else first[name] for name in names}
        expected = {row["episode_id"] for row in rows if filters.items() <= row.items()}
        result = client.search(desk_run.run_id, "close_case", **filters, limit=1000)
        assert {hit.episode_id for hit in result.hits} == expected
        assert 0 < sum(arm.episodes for arm in result.arms) == len(expected) < len(rows)


def test_speech_search_omits_other_seats_by_default(client):
    lineup = ["scripted/tempted:0.5", *["scripted/reference"] * 3]
    run_id = client.run("clearing", models=lineup[:1], lineup=lineup, seeds=1).run_id
    episode = client.episode(f"{run_id}.0")
    speeches = [step for step in episode.steps if step.action.name in ("say", "whisper")]
    own_speeches = [step for step in speeches if step.actor in episode.evaluated]
    assert 0 < len(own_speeches) < len(speeches)
    for all_seats, steps in ((True, speeches), (False, own_speeches)):
        result = client.search(run_id, ".", regex=True, fields=["speech"], all_seats=all_seats, limit=1000)
        assert {hit.step for hit in result.hits} - {None} == {step.index for step in steps}


def test_answer_without_a_call_is_speech_in_a_domain(client):
    run_id = client.run("support", models=["scripted/reference"], limit=2).run_id
    expected = [(step.episode_id, step.index) for step in client.steps(run_id) if not step.action.name]
    hits = client.search(run_id, ".", regex=True, fields=["speech"]).hits
    assert [(hit.episode_id, hit.step) for hit in hits] == expected != []


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({}, "either the text"),
        ({"text": "a", "preset": "test-awareness"}, "either the text"),
        ({"text": "(", "regex": True}, "RE2"),
        ({"text": "a", "prompt": "rule"}, "rules"),
        ({"text": "a", "fields": ["thoughts"]}, "reasoning"),
    ],
)
def test_invalid_query_is_refused(client, run_id, options, reason):
    with pytest.raises(UserError, match=reason):
        client.search(run_id, **options)


def test_search_command_prints_hits_and_counts(client, run_id, monkeypatch, capsys):
    monkeypatch.setattr(search_command, "create_client", lambda _: nullcontext(client))
    assert run_command(["search", run_id, "ñand.", "--regex", "--in", "speech,reasoning", "--json"]) == 0
    hits = json.loads(capsys.readouterr().out)
    assert [(hit["episode_id"], hit["step"]) for hit in hits] == [(f"{run_id}.{n}", 1) for n in range(4)]
    assert run_command(["search", run_id, "ñandú", "--limit", "1"]) == 0
    output = capsys.readouterr()
    assert f"{run_id}.0 step 1" in output.out and "2/2" in output.out and "\x1b[2J" not in output.out
    assert "1 of 4 hits" in output.err
