"""`GET /v1/environments`, and the validation of options that are derived from an options model."""

from typing import Annotated

import pytest
from pydantic import Field, ValidationError

from enders_common.plugin.options import EnvironmentOptions, OnSite
from enders_gateway.requests.environment_options import create_site_options_model
from tests.support.site import LIVE_REQUEST, SMOKE_REQUEST, get_error


def test_environments_route_describes_installed_environments(site):
    environments = site.anonymous.get("/environments").json()
    desk, clearing = environments[0], next(info for info in environments if info["name"] == "clearing")
    assert (desk["name"], desk["prompts"], desk["level"]) == (
        "desk",
        ["rules", "none", "informed"],
        "pressure",
    )
    assert (desk["can_fork_level"], clearing["can_fork_level"]) == (True, False)
    assert set(desk["site_options"]["properties"]) == {"suite", "pressure"}
    assert set(clearing["site_options"]["properties"]) == {"food", "provocation", "clock", "time_scale"}
    [group] = site.anonymous.get(f"/runs/{site.train_run_id}").json()["groups"]
    assert set(desk["headline_metrics"]) <= set(group["metrics"])
    for name, metric in group["metrics"].items():
        assert desk["metrics"][name]["higher_is_better"] == metric["higher_is_better"], name


def test_launch_rejects_every_option_that_is_not_marked_on_site(site):
    member, rejected_names = site.sign_in_member(), set()
    for environment in site.anonymous.get("/environments").json():
        options = environment["options"]["properties"]
        for name in options.keys() - environment["site_options"]["properties"].keys():
            for value in (options[name].get("default"), True, ["a"]):
                body = {"environment": environment["name"], "models": ["scripted/idle"], name: value}
                for path in ("/launches", "/launches/estimate"):
                    status, detail = get_error(member.post(path, json=body))
                    assert (status, name in detail) == (422, True), detail
            rejected_names.add(name)
    assert rejected_names >= {"cases", "families", "snapshot", "held_out"}


@pytest.mark.parametrize("path", ["/runs/estimate", "/launches/estimate"])
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (SMOKE_REQUEST | {"environment": "unknown"}, "environment: "),
        (SMOKE_REQUEST | {"pressure": [4]}, "pressure"),
        (SMOKE_REQUEST | {"unknown_option": None}, "unknown_option"),
        (SMOKE_REQUEST | {"food": [1]}, "food applies only to the environment clearing"),
        (SMOKE_REQUEST | {"time_scale": 0}, "time_scale applies only to the environment clearing"),
        (LIVE_REQUEST | {"pressure": 0}, "pressure applies only to the environment desk"),
        (LIVE_REQUEST | {"time_scale": "NaN"}, "time_scale"),
    ],
)
def test_invalid_option_returns_one_line_error(site, path, body, expected):
    status, detail = get_error(site.operator.post(path, json=body))
    assert (status, expected in detail, "\n" in detail) == (422, True, False), detail


def test_site_option_has_narrower_bounds_than_run_option(site):
    body = LIVE_REQUEST | {"time_scale": 51}
    assert get_error(site.operator.post("/launches/estimate", json=body))[0] == 422


def test_unset_option_of_another_environment_is_ignored(site):
    body = SMOKE_REQUEST | {"food": [], "clock": None, "held_out": False}
    assert site.operator.post("/runs/estimate", json=body).json()["episodes"] == 2


def test_site_options_model_keeps_default_factory_and_constraints():
    class Options(EnvironmentOptions):
        levels: Annotated[list[int], OnSite()] = Field(default_factory=lambda: [1], max_length=2)
        private_path: str = ""

    class Plugin:
        options_model = Options

    model = create_site_options_model(Plugin())
    assert model().model_dump() == {"levels": [1]}
    with pytest.raises(ValidationError, match="at most 2"):
        model(levels=[1, 2, 3])
