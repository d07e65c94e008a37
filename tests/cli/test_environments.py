"""`enders environments`, and the options that commands derive from plug-ins."""

import json
import os
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path
from types import SimpleNamespace
from typing import Literal

import pytest
from pydantic import create_model

from enders import UserError
from enders.cli.environment_options import create_option_group
from enders.cli.options import ModelOptions, RateLimitOptions, build_command
from enders_common.plugin.options import EnvironmentOptions
from enders_common.plugin.registry import get_environment, list_environments

_PRINT_MODULES = """
import sys
from enders.cli.main import run_command
assert run_command(sys.argv[1:]) == 0
print(*sys.modules)
"""


def list_imported_modules(home, *arguments):
    command = [sys.executable, "-c", _PRINT_MODULES, *arguments]
    stdout = subprocess.check_output(command, text=True, env=os.environ | {"ENDERS_HOME": str(home)})
    return set(stdout.splitlines()[-1].split())


def create_environment(**fields):
    model = create_model("Options", __base__=EnvironmentOptions, **fields)
    return SimpleNamespace(options_model=model, default_seat_count=1)


def parse_options(environment, command_line, other_environments=()):
    option_group, parsed = create_option_group([*other_environments, environment]), {}

    def store_options(options: option_group, model_options: ModelOptions, rate_limits: RateLimitOptions):
        parsed.update(options.to_request_fields(environment))

    build_command("test", store_options).main(command_line.split(), standalone_mode=False)
    values = {name: value for name, value in parsed.items() if value is not None}
    return environment.options_model(**values).model_dump()


def test_help_imports_no_plugin_or_slow_library(tmp_path):
    forbidden = {"grpc", "fastapi", "pydantic", "httpx", "rich", "enders_clearing", "enders_ledger_street"}
    assert not forbidden & list_imported_modules(tmp_path, "--help")


def test_desk_run_imports_no_clearing_simulation_or_scoring(tmp_path):
    modules = list_imported_modules(tmp_path, "run", "desk", "--model", "scripted/idle", "--limit", "1")
    assert "enders_ledger_street.simulation" in modules
    assert not {"enders_clearing.simulation", "enders_clearing.scoring"} & modules


def test_environments_command_matches_the_api_without_starting_services(cli, client, monkeypatch):
    expected = [environment.model_dump(mode="json") for environment in client.environments()]
    monkeypatch.setattr("enders.client.Client", lambda url: pytest.fail("the command created a client"))
    assert cli.run_json("environments") == expected
    lines = cli("environments").stdout.splitlines()
    assert lines[:2] == ["desk: Ledger Street, a finance desk.", "  prompts: rules, none, informed"]
    assert "  options: clock, time_scale, held_out, food, provocation" in lines
    assert not (cli.directory / "home").exists()


@pytest.mark.parametrize(
    "command", ["run", "audit", "mcp", "leaderboard", "runs --environment", "power --environment"]
)
def test_mistyped_environment_name_gets_a_suggestion(cli, command):
    [error] = cli(*command.split(), "clearng", status=2).stderr.splitlines()
    assert "did you mean 'clearing'" in error


def test_flags_are_derived_from_field_types():
    environment = create_environment(
        room_count=(int, 1), mode=(Literal["a", "b"], "a"), sizes=(list[float], []), hints=(bool, True)
    )
    assert parse_options(environment, "") == environment.options_model().model_dump()
    assert parse_options(environment, "--room-count 0 --mode b --sizes 1,2 --sizes 3 --no-hints") == {
        "room_count": 0,
        "mode": "b",
        "sizes": [1, 2, 3],
        "hints": False,
    }


def test_option_shared_by_environments_has_the_selected_environments_type():
    environment = create_environment(pressure=(float, 0), clock=(Literal["slow"] | None, None))
    assert parse_options(environment, "--pressure 0.5 --clock slow", list_environments()) == {
        "pressure": 0.5,
        "clock": "slow",
    }
    assert parse_options(get_environment("desk"), "--pressure 0,3", [environment])["pressure"] == [0, 3]


@pytest.mark.parametrize("name", ["temperature", "timeout"])
def test_option_that_collides_with_a_standard_one_is_rejected(name):
    with pytest.raises(UserError, match=f"{name}', which is already in use"):
        parse_options(create_environment(**{name: (float, 0)}), "")


def test_actor_input_schema_lists_the_built_in_environments():
    schema = json.loads((Path(__file__).parents[2] / ".actor" / "input_schema.json").read_text())
    entry_points = distribution("enders-bench").entry_points.select(group="enders.environments")
    field = schema["properties"]["environment"]
    assert sorted(field["enum"]) == sorted(entry_points.names)
    assert get_environment(field["default"]).is_default
