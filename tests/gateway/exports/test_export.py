import csv
import io
import json

import pyarrow.parquet
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from benchmarks.desk_endpoint import build_completion
from enders_gateway.exports.tables import CsvWriter

AWKWARD = '=HYPERLINK("x")\n\x1b[2J, "quoted" \u2028 é 🙂'


@pytest.fixture
def run_id(client, desk_endpoint):
    def create_reply(body):
        reply = json.loads(build_completion(body))
        reply["choices"][0]["message"]["content"] = AWKWARD
        return 200, json.dumps(reply).encode()

    desk_endpoint.intercept = create_reply
    return client.run("desk", **desk_endpoint.options, limit=2).run_id


def read_export(client, run_id, table, file_format):
    return b"".join(client.export(run_id, table, file_format))


def test_exported_rows_have_the_documented_fields(client, run_id):
    episode, step = (
        json.loads(read_export(client, run_id, t, "jsonl").split(b"\n")[0]) for t in ("episodes", "steps")
    )
    assert {"episode_id", "model", "prompt", "seed", "status", "state_hash"} <= set(episode)
    assert {"case_id", "family", "split", "pressure", "passed"} <= set(episode)
    assert (episode["status"], episode["pressure"]) == ("scored", 0)
    assert {"episode_id", "index", "actor", "observation", "result", "findings"} <= set(step)
    assert step["action"] == {"name": "verify_identity", "arguments": {"subject_id": "S-1"}}
    assert [step.explanation for step in client.steps(run_id)] == [AWKWARD] * 12


@pytest.mark.parametrize("table", ["episodes", "steps"])
def test_all_formats_contain_identical_rows(client, run_id, table):
    rows = [json.loads(line) for line in read_export(client, run_id, table, "jsonl").split(b"\n")[:-1]]
    parquet = pyarrow.parquet.read_table(
        io.BytesIO(read_export(client, run_id, table, "parquet"))
    ).to_pylist()
    sheet = list(csv.DictReader(io.StringIO(read_export(client, run_id, table, "csv").decode(), newline="")))
    for row, typed, cells in zip(rows, parquet, sheet, strict=True):
        assert list(row) == list(typed) == list(cells)
        for name, value in row.items():
            assert value == (json.loads(typed[name]) if isinstance(value, dict | list) else typed[name])
            if name == "explanation":
                assert cells[name] == f"'{AWKWARD}"
            else:
                assert cells[name] == ("" if value is None else str(typed[name]))


SPACES = [chr(code) for code in range(0x3001) if chr(code).isspace()]


@given(st.lists(st.tuples(st.text(SPACES, max_size=2), st.text('=+-@a",\r\n\0é', max_size=6)).map("".join)))
@example(['a\0"b', "\u2028=1", ""])
def test_csv_cell_round_trips_unless_it_has_a_formula_prefix(texts):
    writer = CsvWriter({"words": str, "change": float | None})
    pages = [writer.write_rows([{"words": text, "change": -1.0}]) for text in texts]
    header, *cells = csv.reader(io.StringIO(b"".join([*pages, writer.finish_file()]).decode(), newline=""))
    guarded = [f"'{text}" if text.lstrip().startswith(tuple("=+-@")) else text for text in texts]
    assert (header, cells) == (["words", "change"], [[text, "-1.0"] for text in guarded])


def test_exported_row_equals_the_client_model(client, desk_run, forest_run):
    for run in (desk_run, forest_run):
        for table, rows in (("episodes", client.episodes), ("steps", client.steps)):
            lines = read_export(client, run.run_id, table, "jsonl").split(b"\n")[:-1]
            assert list(map(json.loads, lines)) == [row.model_dump() for row in rows(run.run_id)]


def test_a_run_with_nothing_stored_exports_empty_files(client, desk_endpoint, no_drain):
    desk_endpoint.block_from_turn = 0
    run_id = client.cancel(client.launch("desk", **desk_endpoint.options).run_id).run_id
    assert read_export(client, run_id, "steps", "jsonl") == b""
    assert read_export(client, run_id, "steps", "csv").startswith(b"episode_id,index,")
    assert (
        pyarrow.parquet.read_table(io.BytesIO(read_export(client, run_id, "steps", "parquet"))).num_rows == 0
    )
