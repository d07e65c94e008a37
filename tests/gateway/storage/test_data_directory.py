"""Where the embedded store is kept, and data directories that cannot be used."""

import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from fastapi.testclient import TestClient

from enders_common.errors import UserError
from enders_common.settings import Settings, load_settings
from enders_gateway.access.settings import SiteSettings
from enders_gateway.api.app import create_app
from enders_gateway.storage.location import create_store_lock, prepare_store_directory
from enders_gateway.storage.run_store import RunStore


def write_store(home, label):
    (home / "clickhouse" / "metadata").mkdir(parents=True)
    (home / "clickhouse" / "label").write_text(label)


def write_legacy_home(home):
    """Creates what version 0.2.0 did: an empty directory in `home`, and the store at the encoded path."""
    (home / "clickhouse").mkdir(parents=True, exist_ok=True)
    (home / "store.lock").touch()
    write_store(Path(quote(str(home))), home.name)


def open_store(home):
    """Returns the label of the store that `home` opens, or None for a new store."""
    settings = Settings(home=home)
    with create_store_lock(settings.get_directory()):
        directory = prepare_store_directory(settings)
    assert directory == home / "clickhouse" and directory.stat().st_mode & 0o777 == 0o700
    return (directory / "label").read_text() if (directory / "label").exists() else None


@pytest.mark.parametrize(
    "name", ["my data", "é", "100%", "a%20b", "a#b", "a?b=c", "o'b\"", "a+b@c", "データ"]
)
def test_a_misplaced_store_is_moved_into_its_data_directory(tmp_path, name):
    write_legacy_home(home := tmp_path / name / "enders")
    assert open_store(home) == open_store(home) == "enders"
    assert list(tmp_path.iterdir()) == [home.parent]


@pytest.mark.parametrize("names", [("a b", "a%20b", "a%2520b"), ("a%2520b", "a%20b", "a b")])
def test_data_directories_named_like_each_others_encoding_keep_their_own_stores(tmp_path, names):
    for name in names:
        write_legacy_home(tmp_path / name)
    assert tuple(open_store(tmp_path / name) for name in names) == names


@pytest.mark.parametrize("was_opened", [False, True])
def test_the_store_of_another_data_directory_is_not_taken(tmp_path, was_opened):
    write_store(other := tmp_path / "a%20b", "other")
    (other / "store.lock").touch()
    if was_opened:
        assert open_store(other) == "other"
        (tmp_path / "a b" / "clickhouse").mkdir(parents=True)
    assert (open_store(tmp_path / "a b"), open_store(other)) == (None, "other")


def test_a_store_is_not_moved_while_its_owner_has_it_open(tmp_path):
    write_legacy_home(home := tmp_path / "a b")
    with create_store_lock(home), pytest.raises(UserError, match="another process"):
        open_store(tmp_path / "a%20b")
    assert open_store(home) == "a b"


def test_a_symbolic_link_at_the_encoded_path_is_left_alone(tmp_path):
    write_store(home := tmp_path / "a b", "linked")
    (tmp_path / "a%20b").symlink_to(home)
    assert open_store(home) == "linked"


def test_neither_of_two_stores_is_lost(tmp_path, caplog):
    write_store(home := tmp_path / "a b", "inside")
    write_legacy_home(home)
    assert open_store(home) == "inside" and "a%20b" in caplog.text
    assert open_store(tmp_path / "a%20b") == "a b"


@pytest.mark.parametrize("crash_index", range(9))
def test_a_move_between_file_systems_survives_a_crash(tmp_path, monkeypatch, crash_index):
    write_legacy_home(home := tmp_path / "a b")
    operations = []

    def intercept_operation(operation):
        def call(*arguments, **options):
            operations.append(operation)
            if len(operations) - 1 == crash_index:
                raise KeyboardInterrupt
            if operation is replace and "a%20b" in str(arguments[0]):
                raise OSError(errno.EXDEV, "Invalid cross-device link")
            return operation(*arguments, **options)

        return call

    replace = os.replace
    monkeypatch.setattr(os, "sync", lambda: None)
    for module, name in ((os, "replace"), (os, "rmdir"), (os, "unlink"), (shutil, "copyfile")):
        monkeypatch.setattr(module, name, intercept_operation(getattr(module, name)))
    with pytest.raises(KeyboardInterrupt):
        open_store(home)
    assert open_store(home) == "a b"
    assert [path.parent for path in tmp_path.rglob("label")] == [home / "clickhouse"]


@pytest.mark.parametrize("name", ["", "token", "store.lock", "store.address", "clickhouse"])
async def test_a_file_of_the_wrong_type_in_the_data_directory_is_a_user_error(tmp_path, name):
    path = tmp_path / "home" / name
    path.parent.mkdir(exist_ok=True)
    path.touch() if name in ("", "clickhouse") else path.mkdir()
    settings = Settings(home=tmp_path / "home")
    with pytest.raises(UserError, match=r"^cannot use .*home.*$"):
        settings.get_operator_token()
        await RunStore(settings).read_runs(limit=1)


def test_the_home_of_an_unknown_user_is_a_user_error():
    with pytest.raises(UserError, match="ENDERS_HOME"):
        load_settings(Path("~no-such-user/data"))


# Runs each command in one process, to pay for the imports once.
DRIVER = """
import contextlib, io, json, sys
from enders.cli.main import main
for command in sys.argv[1:]:
    sys.argv[1:] = command.split()
    with contextlib.redirect_stderr(io.StringIO()) as stderr:
        try:
            main()
        except SystemExit as exit:
            print(json.dumps([command, exit.code, stderr.getvalue()]))
"""
COMMANDS = [
    "runs",
    "run desk --model scripted/idle --limit 1",
    "resume a",
    "show a",
    "export a",
    "delete a --yes",
    "leaderboard",
    "brains list",
    "backup copy",
    f"restore {Path(__file__).parents[2] / 'operations' / 'stores' / 'format-1.backup'}",
    "serve --port 0",
]
USED = "mkdir home/clickhouse home/locks; echo x | tee home/token home/folder-id >home/store.lock"
FILL = "cat /dev/zero >home/ballast 2>/dev/null"
MOUNT = "mount -t tmpfs -o size=1m none home"


@pytest.mark.full
@pytest.mark.parametrize(
    ("setup", "cause"),
    [
        (f"{MOUNT}; mount -o remount,ro home; exec", "Read-only"),
        (f"{MOUNT}; {USED}; mount -o remount,ro home; exec", "Read-only"),
        (f"{MOUNT}; {FILL}; exec", "space"),
        (f"{MOUNT}; {USED}; {FILL}; exec", "space"),
        # An unmapped user namespace drops root's right to ignore file modes.
        ("chmod 500 home; exec unshare --user", "Permission denied"),
        (f"{USED}; chmod -R a-w home; exec unshare --user", "Permission denied"),
        (f"{USED}; chmod 500 home/clickhouse; exec unshare --user", "Permission denied"),
    ],
)
def test_every_command_reports_an_unusable_data_directory_in_one_line(tmp_path, setup, cause):
    (tmp_path / "home").mkdir()
    shell = ["unshare", "--map-root-user", "--mount", "sh", "-c", f'{setup} "$@"', "sh"]
    result = subprocess.run(
        [*shell, sys.executable, "-c", DRIVER, *COMMANDS],
        env=os.environ | {"ENDERS_HOME": str(tmp_path / "home")},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert (result.returncode, result.stderr) == (0, "")
    outcomes = [json.loads(line) for line in result.stdout.splitlines()]
    assert len(outcomes) == len(COMMANDS)
    for command, status, stderr in outcomes:
        assert (status, stderr.count("\n")) == (2, 1) and cause in stderr, (command, stderr)


def test_store_open_error_shows_its_path_only_to_the_operator(tmp_path):
    (home := tmp_path / "private-path").touch()
    store = RunStore(Settings(home=home))
    gateway = SimpleNamespace(store=store, list_runs=lambda _: store.read_runs(1))
    client = TestClient(create_app(gateway, "token", SiteSettings()), base_url="http://localhost/v1")
    assert client.get("/runs").json() == {"detail": "the store is unavailable", "code": "data_directory"}
    assert "private-path" in client.get("/runs", headers={"Authorization": "Bearer token"}).text
