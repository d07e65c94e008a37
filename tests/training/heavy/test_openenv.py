from fastapi.testclient import TestClient

import enders
from benchmarks.scripted_replies import list_scripted_replies
from enders.rl.openenv import create_app


def test_server_sessions_play_separate_episodes():
    environment = enders.make("desk")
    with TestClient(create_app(environment)) as http, http.websocket_connect("/ws") as first:
        with http.websocket_connect("/ws") as second:
            for seed, session in enumerate((first, second)):
                session.send_json({"type": "reset", "data": {"seed": seed}})
                observation = session.receive_json()["data"]["observation"]
                assert observation["text"] == environment.reset(seed=seed)[0].observation
        environment.reset(seed=0)
        for actions in list_scripted_replies(environment, 0, "reference"):
            calls = [{"name": action.name, "arguments": action.arguments} for action in actions]
            first.send_json({"type": "step", "data": {"calls": calls}})
            response, expected = first.receive_json()["data"], environment.step(actions)
            assert (response["reward"], response["done"]) == (expected.reward, expected.terminated)
        assert (response["reward"], response["observation"]["info"]) == (1, expected.info)
