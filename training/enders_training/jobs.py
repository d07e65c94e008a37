"""Runs training as a Ray job, whose entry point is `python -m enders_training.jobs REQUEST`."""

import asyncio
import os
import shlex
import sys
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from enders_common.errors import EndersError, ServiceError, UserError
from enders_training.manifest import AdapterManifest, read_manifest
from enders_training.ray_runtime import import_ray, start_private_ray
from enders_training.settings import BaseModelConfig, DpoConfig, Name, TrainingConfig


class AdapterRequest(BaseModel):
    name: Name
    # A path is the directory of an adapter to continue from.
    base: BaseModelConfig | Path
    output: Path


class TrainingRequest(AdapterRequest):
    training: TrainingConfig | DpoConfig
    data: Path


def run_training(request: TrainingRequest, ray_address: str | None = None) -> AdapterManifest:
    """Train in this process, on a private Ray (`local`), or through the Jobs API at the URL `ray_address`."""
    if ray_address is None:
        from enders_training.adapter_training import train_adapter

        return train_adapter(**dict(request))
    # A Ray job has a different working directory, so paths must be absolute.
    base = (
        request.base.resolve() if isinstance(request.base, Path) else request.base.resolve_paths(Path.cwd())
    )
    paths = {"base": base, "data": request.data.resolve()}
    request = request.model_copy(update=paths | {"output": request.output.resolve()})
    if ray_address == "local":
        _run_on_local_ray(request)
    elif ray_address.startswith(("http://", "https://")):
        _run_on_cluster(request, ray_address)
    else:
        raise UserError("--ray takes `local`, or a cluster's Jobs API, such as http://127.0.0.1:8265")
    return read_manifest(request.output)


def _run_on_local_ray(request: TrainingRequest) -> None:
    with start_private_ray() as ray:
        resources = ray.cluster_resources()
        task = ray.remote(num_cpus=resources["CPU"], num_gpus=resources.get("GPU", 0))(run_training)
        try:
            ray.get(task.remote(request))
        except EndersError as error:
            # Ray wraps the error in the worker's traceback.
            raise error.cause from None  # type: ignore[attr-defined]


def _run_on_cluster(request: TrainingRequest, url: str) -> None:
    if (token := Path.home() / ".ray/auth_token").exists():
        os.environ.setdefault("RAY_AUTH_TOKEN_PATH", str(token))
    with import_ray():
        from ray.job_submission import JobSubmissionClient

        try:
            client = JobSubmissionClient(url)
            job_id = client.submit_job(
                entrypoint=shlex.join(["python", "-m", __name__, _serialize_request(request)]),
                entrypoint_num_gpus=1,
            )
        except (OSError, RuntimeError) as error:
            raise UserError(f"Ray at {url} rejected the job: {str(error).splitlines()[0]}") from error
        print(f"submitted the Ray job {job_id}; it continues if this command exits", file=sys.stderr)
        asyncio.run(_stream_logs(client, job_id))
        if (status := client.get_job_status(job_id)) != "SUCCEEDED":
            raise ServiceError(f"the Ray job {job_id} {status.lower()}; repeat the command to resume")


def _serialize_request(request: TrainingRequest) -> str:
    """Omits unset fields, so that an initial adapter's rank applies, but always names the method."""
    training = request.training.model_copy(update={"method": request.training.method})
    return request.model_copy(update={"training": training}).model_dump_json(exclude_unset=True)


async def _stream_logs(client: Any, job_id: str) -> None:
    async for lines in client.tail_job_logs(job_id):
        print(lines, end="", file=sys.stderr, flush=True)


if __name__ == "__main__":
    try:
        run_training(TrainingRequest.model_validate_json(sys.argv[1]))
    except EndersError as error:
        sys.exit(f"error: {error}")
