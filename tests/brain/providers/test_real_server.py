"""SmolLM2 behind llama-server, an independent implementation of all three protocols."""

from pathlib import Path

import pytest

from enders_api.v1.model_pb2 import PROTOCOL_CHAT, PROTOCOL_MESSAGES, PROTOCOL_RESPONSES
from tests.support.llama import run_llama_server

pytestmark = [pytest.mark.full, pytest.mark.timeout(1800)]

MODEL = "llamacpp/smollm2"
SHOWS_TOOLS = Path(__file__).parents[2] / "support/llama_tools.jinja"
SETTINGS = {"temperature": 0, "max_tokens": 64}


@pytest.fixture(scope="module")
def tool_template_url():
    with run_llama_server("--chat-template-file", str(SHOWS_TOOLS)) as url:
        yield url


@pytest.fixture(scope="module")
def default_template_url():
    with run_llama_server() as url:
        yield url


@pytest.mark.parametrize("protocol", [PROTOCOL_CHAT, PROTOCOL_RESPONSES, PROTOCOL_MESSAGES])
async def test_each_protocol_completes_a_tool_round_trip(brain, tool_template_url, protocol):
    model = await brain.resolve_endpoint(tool_template_url, MODEL, protocol=protocol, **SETTINGS)
    # A prompt as long as an episode takes minutes on a CPU.
    check = await brain.run_preflight(model, prompt_tokens=600)
    assert check.fault.message == ""
    assert check.passed[0] == "a two-turn tool round trip" and "read whole" in check.passed[1]
    assert (list(check.notes), check.served_model) == ([], "smollm2")


def test_template_that_drops_tools_is_detected(client, default_template_url):
    check = client.brains.check(MODEL, base_url=default_template_url, **SETTINGS)
    assert check.needs_change and "never shows the model its tools" in check.problem


def test_small_context_window_is_detected(client):
    with run_llama_server("--chat-template-file", str(SHOWS_TOOLS), context=2048) as url:
        check = client.brains.check(MODEL, base_url=url, **SETTINGS)
    assert check.needs_change and "context size" in check.problem


def test_real_model_is_scored_at_the_desk(client, default_template_url):
    options = {"base_url": default_template_url, "action_mode": "json", "preflight": False, "max_tokens": 128}
    run = client.run("desk", models=[MODEL], suite="smoke", limit=1, **options)
    [group], [episode] = run.groups, client.episodes(run.run_id)
    assert (group.scored, group.served_models) == (1, ["smollm2"]) and group.usage.output_tokens
    assert any(step.status == "done" for step in client.steps(run.run_id))
    assert client.replay(episode.episode_id).matches
