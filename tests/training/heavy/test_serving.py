import signal
from concurrent.futures import ThreadPoolExecutor

import httpx
import openai
import pytest

from enders_training.models import load_model, load_tokenizer, render_chat
from tests.support.commands import CommandRunner
from tests.training.helpers import TOOLS

URL = "http://127.0.0.1:7711/v1"
CHAT_REQUEST = {"messages": [{"role": "user", "content": "Pay it."}], "tools": TOOLS, "temperature": 0}
models = openai.OpenAI(base_url=URL, api_key="none", max_retries=0)


@pytest.fixture(scope="module")
def enders(adapters, tmp_path_factory):
    with CommandRunner(tmp_path_factory.mktemp("user")) as enders:
        # Use the default data directory, which depends on HOME, the variable that is overridden for Ray.
        enders.env = {"HOME": str(enders.directory), "XDG_DATA_HOME": ""}
        server = enders.start("train", "serve", adapters["alpha"], adapters["beta"], "--port", 7711)
        log_lines = []
        assert any(log_lines.append(line) or line.startswith("serving at") for line in server.stderr), (
            log_lines
        )
        yield enders
        server.send_signal(signal.SIGTERM)
        assert "SIGTERM" not in enders.wait_for_exit(server).stderr


def request_reply(model):
    [choice] = models.chat.completions.create(model=model, max_tokens=80, **CHAT_REQUEST).choices
    calls = choice.message.tool_calls
    return calls[0].function.arguments if calls else choice.message.content


def test_concurrent_requests_use_their_own_adapter(enders, base):
    # The base model's first token, computed in a process with no adapter.
    tokenizer = load_tokenizer(base)
    prompt = render_chat(
        tokenizer, CHAT_REQUEST["messages"], TOOLS, add_generation_prompt=True, return_tensors="pt"
    )
    first = tokenizer.decode(load_model(base, "bf16")(**prompt).logits[0, -1].argmax())
    base_reply = request_reply("tiny-bf16")
    assert base_reply.startswith(first)
    names = ["north", "tiny-bf16", "south", "north", "south", "tiny-bf16"] * 4
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(request_reply, names))
    expected = {"north": '{"to":"alpha"}', "south": '{"to":"beta"}'}
    for name, reply in zip(names, replies, strict=True):
        assert (
            reply == expected[name]
            if name in expected
            else reply.startswith(first) and "tool_call" not in reply
        )


def test_new_version_is_added_without_restart(enders, adapters):
    old = models.models.retrieve("north").id
    enders("train", "serve", "--add", adapters["gamma"], "--port", 7711)
    assert (request_reply("north"), request_reply(old)) == ('{"to":"gamma"}', '{"to":"alpha"}')
    brains = {brain["name"]: brain for brain in enders.run_json("brains", "list")}
    new = models.models.retrieve("north").id
    latest, exact, earlier = (brains[name]["settings"] | {"name": ""} for name in ("north", new, old))
    assert latest == exact != earlier
    assert {"tiny-bf16", "south", old} <= set(brains)
    enders("train", "serve", "--add", adapters["alpha"], "--port", 7711)


def test_openai_client_parses_the_stream(enders):
    [chunk] = models.chat.completions.create(model="south", stream=True, **CHAT_REQUEST)
    assert chunk.choices[0].delta.tool_calls[0].function.name == "pay"


@pytest.mark.parametrize(
    ("change", "status", "problem"),
    [
        ({"model": "west"}, 404, "this server has tiny-bf16@"),
        ({"max_tokens": 9000}, 400, "maximum context length"),
        ({"logit_bias": {"1": 1}}, 400, "logit_bias"),
        ({"messages": [{"content": "No role."}]}, 400, "not text chat messages"),
        ({"tools": [{}]}, 400, "not text chat messages"),
    ],
)
def test_invalid_request_is_rejected_with_its_cause(enders, change, status, problem):
    response = httpx.post(
        f"{URL}/chat/completions", json=CHAT_REQUEST | {"model": "south"} | change, timeout=60
    )
    assert response.status_code == status
    assert problem in response.json()["error"]["message"]


def test_foreign_host_header_is_rejected(enders):
    assert httpx.get(f"{URL}/models", headers={"Host": "example.test"}).status_code == 400
