"""Turns a study into Kubernetes manifests: its files, and an Indexed Job or a CronJob of shards."""

import json
import re
import secrets
from pathlib import Path
from typing import Any

import yaml
from jinja2 import StrictUndefined, Template

from enders_common import redaction
from enders_common.errors import UserError
from enders_common.plugin.options import get_path_options
from enders_common.plugin.registry import get_environment
from enders_common.seeds import derive_id
from enders_gateway.models.settings import build_model, get_verbatim_fields
from enders_gateway.requests.runs import RunRequest
from enders_gateway.runs.launch import build_setup, require_shardable_setup

_STUDY_FILE_NAME = "study.yaml"
_MAX_CONFIG_MAP_BYTES = 2**20
# With a dash and a Job's UID, this gives the maximum length of a run id.
_MAX_NAME_LENGTH = 26


class _BlockStringDumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def build_manifests(
    study: RunRequest, shards: int, image: str, namespace: str, schedule: str = "", time_zone: str = "Etc/UTC"
) -> str:
    _require_shardable(study, shards, schedule)
    files = serialize_study(_replace_keys(study))
    if (size := sum(len(text.encode()) for text in files.values())) > _MAX_CONFIG_MAP_BYTES:
        raise UserError(
            f"the study and its files are {size:,} bytes, and a ConfigMap holds {_MAX_CONFIG_MAP_BYTES:,}"
        )
    slug = re.sub(r"[^a-z0-9]+", "-", study.name.lower())[:_MAX_NAME_LENGTH].strip("-") or "study"
    name = slug if schedule else f"{slug}-{secrets.token_hex(4)}"
    keys = {path: f"file-{index}" for index, path in enumerate(files)}
    config_map_name = f"{slug}-{derive_id(files)[:10]}"
    template = Template(Path(__file__).with_suffix(".yaml.jinja").read_text(), undefined=StrictUndefined)
    # A Job's name can be used again once it is deleted. Its UID cannot.
    run_id = f"{slug}-$(JOB_UID)" if schedule else study.run_id or name
    job = yaml.safe_load(
        template.render(shards=shards, image=image, run_id=run_id, files=config_map_name, keys=keys)
    )
    # Overlapping Jobs would double the configured rate limits.
    schedule_spec = {"schedule": schedule, "timeZone": time_zone, "concurrencyPolicy": "Forbid"}
    # With the default limit of 1, a failed Job would delete the previous failure's logs.
    history_spec = {"failedJobsHistoryLimit": 3}

    def build_document(version: str, kind: str, name: str, **fields: Any) -> dict[str, Any]:
        metadata = {"name": name, "namespace": namespace, "labels": {"enders-bench/study": slug}}
        return {"apiVersion": version, "kind": kind, "metadata": metadata, **fields}

    documents = [
        build_document(
            "v1",
            "ConfigMap",
            config_map_name,
            immutable=True,
            data={keys[path]: files[path] for path in files},
        ),
        build_document(
            "batch/v1", "CronJob", name, spec=schedule_spec | history_spec | {"jobTemplate": {"spec": job}}
        )
        if schedule
        else build_document("batch/v1", "Job", name, spec=job),
    ]
    return yaml.dump_all(documents, Dumper=_BlockStringDumper, sort_keys=False, width=110)


def serialize_study(study: RunRequest) -> dict[str, str]:
    """Returns the text of each file, by path, from which `load_study` can load `study`."""
    fields, files = study.model_dump(exclude_defaults=True, exclude={"run_id"}), {}
    if study.system_prompt:
        fields["system_prompt"] = path = "system-prompt.txt"
        files[path] = study.system_prompt
    for name in fields.keys() & get_path_options(get_environment(study.environment).options_model):
        value = fields[name]
        fields[name] = name if isinstance(value, list) else f"{name}/{value['name']}"
        files |= {
            f"{name}/{file['name']}": file["text"] for file in (value if isinstance(value, list) else [value])
        }
    if study.extra_body:
        fields["extra_body"] = json.dumps(study.extra_body)
    return {_STUDY_FILE_NAME: yaml.safe_dump(fields, sort_keys=False), **files}


def _replace_keys(study: RunRequest) -> RunRequest:
    """A ConfigMap is not secret, so each key becomes a reference that a pod reads from `enders-keys`."""
    model = build_model("", study)
    keys = redaction.get_configured_keys(redaction.get_key_variables(model))
    redaction.replace_keys_with_references(model, keys)
    redaction.require_no_keys(get_verbatim_fields(study) | {"extra_body": model.extra_body}, keys)
    extra_body = json.loads(model.extra_body or "{}")
    return study.model_copy(
        update={
            "base_url": model.base_url,
            "headers": dict(sorted(model.headers.items())),
            "extra_body": extra_body,
        }
    )


def _require_shardable(study: RunRequest, shards: int, schedule: str) -> None:
    """Raises the validation errors that every pod would raise."""
    if study.shard:
        raise UserError("the Job gives each pod its shard; remove `shard` from the study")
    if schedule and study.run_id:
        raise UserError("each scheduled Job is a new run; remove `run_id` from the study")
    require_shardable_setup(build_setup(study))
    if study.max_in_flight and study.max_in_flight < shards:
        raise UserError(f"max_in_flight is {study.max_in_flight}, too few for {shards} shards; use fewer")
