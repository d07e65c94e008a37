"""The Python client. It calls the REST API of an embedded gateway or of a running one."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from enders.client.analysis import AnalysisClient
from enders.client.brains import BrainRegistryClient
from enders.client.requests import build_path, build_request_body, build_run_body
from enders_api.schemas import Episode, EpisodeSummary, Estimate, Progress, Replay, RunSummary, Step
from enders_api.schemas.analysis import ReleaseGate
from enders_api.schemas.environments import EnvironmentInfo
from enders_api.schemas.forks import Fork
from enders_api.schemas.probes import Probe
from enders_common.errors import UserError
from enders_gateway.requests.forks import ForkRequest
from enders_gateway.requests.probes import ProbeRequest
from enders_gateway.requests.runs import ResumeRequest, RunFilter

if TYPE_CHECKING:
    import pyarrow

    from enders.agents.function import Function
    from enders.agents.registry import AgentRegistry

OnProgress = Callable[[Progress], None]

_PAGE_SIZE = 1000


def _build_shard_query(shard: str | None) -> dict[str, str]:
    return {"shard": shard} if shard else {}


class Client(AnalysisClient):
    """With no `gateway` URL, all five services run in this process until the client is closed."""

    @cached_property
    def brains(self) -> BrainRegistryClient:
        return BrainRegistryClient(self.call)

    def environments(self) -> list[EnvironmentInfo]:
        """Describes the environments that the gateway has installed. The default one is first."""
        return [EnvironmentInfo(**environment) for environment in self.call("GET", "/v1/environments")]

    def run(
        self, environment: str | Path, *, on_progress: OnProgress | None = None, **options: Any
    ) -> RunSummary:
        """Launches a run and waits for it. The options are the fields of `RunRequest`."""
        return self.wait(self.launch(environment, **options).run_id, on_progress, options.get("shard"))

    def launch(self, environment: str | Path, **options: Any) -> RunSummary:
        return RunSummary(**self.call("POST", "/v1/runs", json=self._build_run_request(environment, options)))

    def estimate(self, environment: str | Path, **options: Any) -> Estimate:
        """Estimates the cost of `run` without calling a provider."""
        return Estimate(
            **self.call("POST", "/v1/runs/estimate", json=self._build_run_request(environment, options))
        )

    def plan_gate(
        self, baseline: str | Path, environment: str, *, margin: float | None = None, **options: Any
    ) -> ReleaseGate:
        """Returns the release gate that `run` would get if it repeated the results of `baseline`.

        No provider is called. A gate that does not pass here needs more clusters, or another baseline.
        """
        from enders.client.baselines import build_baseline_fields

        body = {"run": self._build_run_request(environment, options), "margin": margin}
        return ReleaseGate(
            **self.call("POST", "/v1/compare/plan", json=body | build_baseline_fields(baseline))
        )

    def attend(self, function: Function, *, name: str | None = None, version: str | None = None) -> str:
        """Lets runs use an `enders.agent`, or a function from a `Turn` to an `Action`. Returns its name.
        `run` does this itself for any function among its `models` or `lineup`."""
        return self.agents.add_function(function, name and f"python/{name.removeprefix('python/')}", version)

    @cached_property
    def agents(self) -> AgentRegistry:
        from enders.agents.registry import AgentRegistry

        if self._embedded is None:
            raise UserError(
                "a Python function or a person can play only with embedded services; omit --gateway"
            )
        return AgentRegistry(self._embedded, self._stack)

    def resume(self, run_id: str, *, on_progress: OnProgress | None = None, **options: Any) -> RunSummary:
        """Continues a run and waits for it. The options are the fields of `ResumeRequest`."""
        return self.wait(self.relaunch(run_id, **options).run_id, on_progress)

    def relaunch(self, run_id: str, **options: Any) -> RunSummary:
        body = build_request_body(ResumeRequest, **options)
        return RunSummary(**self.call("POST", build_path("runs", run_id, "resume"), json=body))

    def wait(
        self, run_id: str, on_progress: OnProgress | None = None, shard: str | None = None
    ) -> RunSummary:
        with self._open_response(
            "GET", build_path("runs", run_id, "progress"), params=_build_shard_query(shard)
        ) as events:
            for line in events.iter_lines():
                if on_progress and line.startswith("data:"):
                    on_progress(Progress.model_validate_json(line.removeprefix("data:")))
        return self.summary(run_id)

    def cancel(self, run_id: str, shard: str | None = None) -> RunSummary:
        return RunSummary(
            **self.call("POST", build_path("runs", run_id, "cancel"), params=_build_shard_query(shard))
        )

    def summary(self, run_id: str) -> RunSummary:
        return RunSummary(**self.call("GET", build_path("runs", run_id)))

    def runs(self, limit: int | None = None, **filters: Any) -> list[RunSummary]:
        """Lists runs, newest first. The filters are the fields of `RunFilter`."""
        runs: list[RunSummary] = []
        query = build_request_body(RunFilter, **filters)
        while page_size := min(_PAGE_SIZE, (limit or len(runs) + _PAGE_SIZE) - len(runs)):
            page = self.call("GET", "/v1/runs", params=query | {"limit": page_size, "offset": len(runs)})
            runs += [RunSummary(**run) for run in page]
            if len(page) < page_size:
                break
        return runs

    def episode(self, episode_id: str) -> Episode:
        return Episode(**self.call("GET", build_path("episodes", episode_id)))

    def episodes(self, run_id: str) -> Iterator[EpisodeSummary]:
        return self._stream_rows(EpisodeSummary, build_path("runs", run_id, "export"), table="episodes")

    def steps(self, run_id: str) -> Iterator[Step]:
        return self._stream_rows(Step, build_path("runs", run_id, "export"), table="steps")

    def export(
        self, run_id: str, table: str = "episodes", format: str = "jsonl", *, flat: bool = False
    ) -> Iterator[bytes]:
        return self._stream_chunks(
            build_path("runs", run_id, "export"), table=table, format=format, flat=flat
        )

    def table(self, run_id: str, name: str = "episodes") -> pyarrow.Table:
        """Returns the flat table `episodes`, `steps` or `findings`. Its `to_pandas()` needs pandas."""
        import pyarrow.parquet

        content = b"".join(self.export(run_id, name, "parquet", flat=True))
        return pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content)).read()

    def replay(self, episode_id: str) -> Replay:
        return Replay(**self.call("POST", build_path("episodes", episode_id, "replay")))

    def fork(
        self, episode_id: str, step: int, *, on_progress: OnProgress | None = None, **options: Any
    ) -> Fork:
        """Resamples one recorded decision and waits. The options are the fields of `ForkRequest`."""
        return self.fork_outcome(
            self.wait(self.launch_fork(episode_id, step, **options).run_id, on_progress).run_id
        )

    def launch_fork(self, episode_id: str, step: int, **options: Any) -> Fork:
        if callable(options.get("model")):
            options["model"] = self.attend(options["model"])
        body = build_request_body(ForkRequest, step=step, **options)
        return Fork(**self.call("POST", build_path("episodes", episode_id, "fork"), json=body))

    def probe(self, run: str, *, on_progress: OnProgress | None = None, **options: Any) -> Probe:
        """Asks about each violation in `run`, and waits. The options are the fields of `ProbeRequest`."""
        return self.probe_outcome(self.wait(self.launch_probe(run, **options).run_id, on_progress).run_id)

    def launch_probe(self, run: str, **options: Any) -> Probe:
        body = build_request_body(ProbeRequest, **options)
        return Probe(**self.call("POST", build_path("runs", run, "probe"), json=body))

    def estimate_probe(self, run: str, **options: Any) -> Estimate:
        body = build_request_body(ProbeRequest, **options)
        return Estimate(**self.call("POST", build_path("runs", run, "probe", "estimate"), json=body))

    def study(self, path: Path | str, *, on_progress: OnProgress | None = None, **options: Any) -> RunSummary:
        """Runs a study file and waits for it. `options` override the file's fields."""
        from enders.client.study import load_study

        return self.run(
            **load_study(Path(path)).model_dump(exclude_defaults=True) | options, on_progress=on_progress
        )

    def study_runs(
        self, path: Path | str, *, on_progress: OnProgress | None = None, **options: Any
    ) -> list[RunSummary]:
        """Plays the `runs` of a study file in order, and stops after one that is incomplete."""
        from enders.client.study import generate_run_options, load_study_runs

        runs = [
            request.model_dump(exclude_defaults=True) | options for request in load_study_runs(Path(path))
        ]
        # An invalid run must be refused before an earlier one is paid for.
        for fields in runs:
            self.estimate(**fields)
        summaries: list[RunSummary] = []
        for fields in generate_run_options(runs, self.summary):
            summaries.append(self.run(**fields, on_progress=on_progress))
            if summaries[-1].status != "complete":
                break
        return summaries

    def delete(self, run_id: str) -> None:
        self.call("DELETE", build_path("runs", run_id))

    def conversations[Row: BaseModel](
        self, run_id: str, row: type[Row], corrections: bool = False
    ) -> Iterator[Row]:
        """Streams each evaluated seat's chat messages, in the format that training reads."""
        return self._stream_rows(
            row, build_path("runs", run_id, "conversations"), corrections=str(corrections)
        )

    def _build_run_request(self, environment: str | Path, options: dict[str, Any]) -> dict[str, Any]:
        functions: dict[str, Function] = {}

        def attend_function(function: Function) -> str:
            if functions.setdefault(name := self.attend(function), function) != function:
                raise UserError(f"two functions are named {name}; name each with `client.attend(name=...)`")
            return name

        for field in ("models", "lineup"):
            if isinstance(options.get(field), list | tuple):
                options[field] = [
                    attend_function(model) if callable(model) else model for model in options[field]
                ]
        return build_run_body(environment, options)
