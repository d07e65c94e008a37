"""The table definitions, as a list of migrations.

Each row holds one whole proto message in `payload`; the other columns exist to find and sum rows.
Every table replaces rows with the same key, so that a batch can be sent twice. Read with FINAL.

Three stored names differ from the code's: `claims` holds leases, `ordinal` is an episode index, and `take`
is an attempt id.
"""

from collections.abc import Callable

from clickhouse_connect.driver.client import Client

from enders_common.errors import UserError
from enders_gateway.storage.deletion import purge_masked_rows
from enders_gateway.storage.inserts import backfill_failures

# JSON cannot carry bytes, so a payload arrives in base64 and is stored decoded.
_PAYLOAD = "encoded String EPHEMERAL, payload String DEFAULT base64Decode(encoded) CODEC(ZSTD(1))"
_DURABLE = "fsync_after_insert = 1, fsync_part_directory = 1"
# Replaced parts are not retained, since they hold deleted rows. So a merge must sync its output first.
_DURABLE_MERGES = "old_parts_lifetime = 0, min_rows_to_fsync_after_merge = 1"
_FORMAT_1_TABLES = ("runs", "claims", "entries", "episodes", "summaries", "brains", "brain_health")

# Version N is reached by the Nth list. A released list is never edited, and each statement
# must be idempotent, since a process can be killed during a migration.
MIGRATIONS: list[list[str | Callable[[Client], None]]] = [
    [
        f"""CREATE TABLE IF NOT EXISTS runs (
                id String, created_at Float64, name String, environment LowCardinality(String),
                models Array(String), parent String, planned UInt32, instrument String,
                encoded_listing String EPHEMERAL, listing String DEFAULT base64Decode(encoded_listing),
                {_PAYLOAD})
            ENGINE = ReplacingMergeTree ORDER BY id SETTINGS {_DURABLE}""",
        f"""CREATE TABLE IF NOT EXISTS claims (
                run_id String, id String, generation UInt32, revision UInt32, has_played Bool,
                awaits_adoption Bool, {_PAYLOAD})
            ENGINE = ReplacingMergeTree(revision) ORDER BY (run_id, id) SETTINGS {_DURABLE}""",
        f"""CREATE TABLE IF NOT EXISTS entries (
                run_id LowCardinality(String), ordinal UInt32, take UInt64, section UInt8,
                actor LowCardinality(String), position UInt32, {_PAYLOAD})
            ENGINE = ReplacingMergeTree ORDER BY (run_id, ordinal, take, section, actor, position)
            SETTINGS {_DURABLE}""",
        f"""CREATE TABLE IF NOT EXISTS episodes (
                run_id LowCardinality(String), ordinal UInt32, model LowCardinality(String),
                prompt LowCardinality(String), condition LowCardinality(String), repeat UInt32,
                task String, cluster String, pair String, tags Array(LowCardinality(String)),
                level Float64, split LowCardinality(String), variant LowCardinality(String),
                severity UInt8, rule LowCardinality(String), own_decisions UInt32, own_latency Float64,
                scored Bool, passed Bool, counts Map(LowCardinality(String), Float64),
                totals Map(LowCardinality(String), Float64), lost Array(LowCardinality(String)),
                failure LowCardinality(String), decisions UInt32, cut_off UInt32,
                input_tokens UInt64, cached_tokens UInt64, output_tokens UInt64, reasoning_tokens UInt64,
                cost_usd Nullable(Float64), served_models Array(LowCardinality(String)),
                take UInt64, version UInt64, {_PAYLOAD})
            ENGINE = ReplacingMergeTree(version) ORDER BY (run_id, ordinal) SETTINGS {_DURABLE}""",
        f"""CREATE TABLE IF NOT EXISTS summaries (run_id String, {_PAYLOAD})
            ENGINE = ReplacingMergeTree ORDER BY run_id""",
        f"""CREATE TABLE IF NOT EXISTS brains (name String, version UInt64, {_PAYLOAD})
            ENGINE = ReplacingMergeTree(version) ORDER BY name SETTINGS {_DURABLE}""",
        f"""CREATE TABLE IF NOT EXISTS brain_health (name String, version UInt64, {_PAYLOAD})
            ENGINE = ReplacingMergeTree(version) ORDER BY name""",
    ],
    [
        f"""CREATE TABLE IF NOT EXISTS revocations (token_id String, expires_at UInt32)
            ENGINE = ReplacingMergeTree ORDER BY token_id
            TTL toDateTime(expires_at) + INTERVAL 1 DAY SETTINGS {_DURABLE}, {_DURABLE_MERGES}""",
        f"""CREATE TABLE IF NOT EXISTS deletions (run_hash String, count UInt32, is_finished Bool)
            ENGINE = ReplacingMergeTree ORDER BY (run_hash, count, is_finished)
            SETTINGS {_DURABLE}, {_DURABLE_MERGES}""",
        f"""CREATE TABLE IF NOT EXISTS failures (
                run_id LowCardinality(String), ordinal UInt32, position UInt32, kind LowCardinality(String))
            ENGINE = ReplacingMergeTree ORDER BY (run_id, ordinal, position)
            SETTINGS {_DURABLE}, {_DURABLE_MERGES}""",
        f"""CREATE TABLE IF NOT EXISTS health_reports (
                name String, instance_id String, version UInt64, {_PAYLOAD})
            ENGINE = ReplacingMergeTree(version) ORDER BY (name, instance_id)
            SETTINGS {_DURABLE}, {_DURABLE_MERGES}""",
        *(
            f"ALTER TABLE {table} MODIFY SETTING {_DURABLE}, {_DURABLE_MERGES}"
            for table in (*_FORMAT_1_TABLES, "schema_version")
        ),
        # `brain_health` is read only here.
        """INSERT INTO health_reports (name, instance_id, version, payload)
            SELECT name, toString(version), 0, payload FROM brain_health FINAL""",
        backfill_failures,
        "TRUNCATE TABLE summaries",
        purge_masked_rows,
    ],
]


def apply_migrations(client: Client) -> None:
    client.command(
        "CREATE TABLE IF NOT EXISTS schema_version (version UInt32) ENGINE = MergeTree ORDER BY ()"
    )
    [[stored_version]] = client.query("SELECT max(version) FROM schema_version").result_rows
    if stored_version > len(MIGRATIONS):
        raise UserError(
            f"the store has format {stored_version}, and this version reads up to {len(MIGRATIONS)}; "
            "upgrade enders-bench"
        )
    for version, statements in enumerate(MIGRATIONS[stored_version:], stored_version + 1):
        for statement in statements:
            if callable(statement):
                statement(client)
            else:
                client.command(statement)
        client.command(f"INSERT INTO schema_version SELECT {version}")
