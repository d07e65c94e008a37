"""The models of one server: a base and copies of its adapters. The server rereads them for each request."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from enders_common.errors import NotFoundError, UserError
from enders_training.files import compute_directory_sha256, read_record, write_atomically, write_record
from enders_training.manifest import TEMPLATE_FILE, WEIGHT_FILES, read_manifest
from enders_training.settings import BaseModelConfig, ServingConfig


class ServedModel(BaseModel):
    name: str
    # `name@digest`. The digest covers the weights, template, precision, engine and engine options, so an id
    # always refers to the same model.
    id: str
    # Empty for the base model.
    adapter_sha256: str = ""
    trained_on: list[str] = []


class ServerSpec(BaseModel):
    base: BaseModelConfig
    serving: ServingConfig
    # The engine and its version.
    engine: str
    # The hash of a local base model, which has no commit to identify its version.
    base_sha256: str = ""
    # The base model comes first. The last entry with a given name is its current version.
    models: list[ServedModel] = []

    @property
    def precision(self) -> str:
        """The number format, which for 4-bit precision depends on the engine."""
        four_bit_format = "nvfp4" if self.serving.engine == "vllm" else "nf4"
        return four_bit_format if self.serving.precision == "4bit" else "bf16"

    @property
    def base_version(self) -> str:
        return self.base_sha256 or self.base.revision

    @property
    def options(self) -> list[str]:
        """The engine options that affect replies."""
        serving = self.serving
        return [serving.tool_parser, *serving.vllm_options] if serving.engine == "vllm" else []

    def find_model(self, model: str) -> ServedModel:
        if matches := [
            served_model for served_model in self.models if model in (served_model.id, served_model.name)
        ]:
            return matches[-1]
        served = ", ".join(served_model.id for served_model in self.models)
        raise NotFoundError(f"the model {model!r} does not exist here; this server has {served}")


class AdapterRegistry:
    def __init__(self, home: Path, port: int) -> None:
        self.home, self.port = home.resolve(), port
        self.directory = self.home / "serving" / str(port)
        self.template_path = self.directory / TEMPLATE_FILE
        self._spec_path = self.directory / "stack.json"
        self._port_lock = FileLock(self.directory.with_suffix(".lock"), timeout=0)

    @contextmanager
    def reserve_port(self, name: str, spec: ServerSpec, template: str) -> Iterator[None]:
        """Lock the port and register the base model as `name`. The registry is deleted on exit."""
        try:
            self._port_lock.acquire()
        except Timeout:
            raise UserError(
                f"port {self.port} already has a server; use --add, or choose another --port"
            ) from None
        try:
            shutil.rmtree(self.directory, ignore_errors=True)
            write_atomically(self.template_path, [template.encode()])
            spec = spec.model_copy(update={"base_sha256": compute_directory_sha256(Path(spec.base.model))})
            write_record(
                self._spec_path,
                spec.model_copy(update={"models": [self._create_served_model(spec, name, "")]}),
            )
            yield
        finally:
            shutil.rmtree(self.directory, ignore_errors=True)
            self._port_lock.release()

    def require_running_server(self) -> None:
        try:
            with self._port_lock:
                raise UserError(
                    f"no server is running on port {self.port}; start `enders train serve` without --add"
                )
        except Timeout:
            pass

    def read_spec(self) -> ServerSpec:
        return read_record(self._spec_path, ServerSpec, "start `enders train serve` again")

    def add_adapter(self, adapter: Path) -> ServedModel:
        manifest = read_manifest(adapter)
        with FileLock(self.directory / "adding.lock"):
            spec = self.read_spec()
            trained, served = (f"{base.model} {base.revision}".strip() for base in (manifest.base, spec.base))
            if trained != served:
                raise UserError(f"{adapter} was trained on {trained}, and this server has {served}")
            manifest.require_unchanged_base(spec.base_version, adapter)
            if (adapter / TEMPLATE_FILE).read_bytes() != self.template_path.read_bytes():
                raise UserError(f"{adapter} was trained with another chat template; serve it on its own port")
            if spec.serving.engine == "vllm" and manifest.training.rank > spec.serving.max_rank:
                raise UserError(
                    f"{adapter} has rank {manifest.training.rank}; serve with a higher --max-rank"
                )
            served_model = self._create_served_model(spec, manifest.name, manifest.sha256)
            if served_model.name == spec.models[0].name:
                raise UserError(
                    f"{served_model.name} is the base's name; train the adapter with another --name"
                )
            served_model.trained_on = manifest.data.saw.clusters
            for file in WEIGHT_FILES:
                write_atomically(self.directory / served_model.id / file, [(adapter / file).read_bytes()])
            spec.models = [*(model for model in spec.models if model.id != served_model.id), served_model]
            write_record(self._spec_path, spec)
        return served_model

    def _create_served_model(self, spec: ServerSpec, name: str, sha256: str) -> ServedModel:
        parts = [spec.base.model, spec.base_version, spec.precision, spec.engine, sha256]
        parts += [self.template_path.read_text(encoding="utf-8"), *spec.options]
        digest = hashlib.sha256("\0".join(parts).encode()).hexdigest()[:12]
        return ServedModel(name=name, id=f"{name}@{digest}", adapter_sha256=sha256)
