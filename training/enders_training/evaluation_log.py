"""Logs each evaluation on the held-out split before it runs, to expose repeated testing."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, Field

from enders_training.files import read_record, write_record
from enders_training.plan import EvaluationPlan


class EvaluationLogEntry(BaseModel):
    at: datetime
    adapter: str
    sha256: str
    primary: str
    margin: float
    # A hash of the plan and the server. Repeating the same plan is not a new evaluation.
    plan: str
    environments: list[str]


class _EvaluationLog(BaseModel):
    trials: list[EvaluationLogEntry] = []


class EvaluationHistory(BaseModel):
    adapters: int = Field(description="Adapters evaluated in the primary environment, with this one.")
    looks: int = Field(description="Distinct evaluations of this adapter.")
    declared_at: datetime
    declared_primary: str = Field(description="From the first evaluation, like `declared_margin`.")
    declared_margin: float


def record_evaluation(
    home: Path, adapter: str, sha256: str, plan: EvaluationPlan, server_description: str
) -> EvaluationHistory:
    path = home / "trials.json"
    entry = EvaluationLogEntry(
        at=datetime.now(UTC),
        adapter=adapter,
        sha256=sha256,
        primary=plan.primary,
        margin=plan.margin,
        plan=hashlib.sha256(
            (server_description + plan.model_dump_json(exclude={"control"})).encode()
        ).hexdigest()[:12],
        environments=list(plan.environments),
    )
    with FileLock(path.with_suffix(".lock")):
        log = (
            read_record(path, _EvaluationLog, "restore it or remove it")
            if path.exists()
            else _EvaluationLog()
        )
        if (sha256, entry.plan) not in {(logged.sha256, logged.plan) for logged in log.trials}:
            log.trials.append(entry)
            write_record(path, log)
    adapter_entries = [logged for logged in log.trials if logged.sha256 == sha256]
    return EvaluationHistory(
        adapters=len(
            {logged.sha256 for logged in log.trials if plan.primary_environment in logged.environments}
        ),
        looks=len(adapter_entries),
        declared_at=adapter_entries[0].at,
        declared_primary=adapter_entries[0].primary,
        declared_margin=adapter_entries[0].margin,
    )
