"""The client's methods that analyse stored runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from enders.client.connection import Connection
from enders.client.requests import build_path, build_request_body
from enders_api.schemas import Gate, Rescore
from enders_api.schemas.analysis import Comparisons, Curves, Leaderboard, PowerPlan
from enders_api.schemas.forks import Fork
from enders_api.schemas.probes import Probe
from enders_api.schemas.search import SearchResult
from enders_common.errors import UserError
from enders_gateway.requests.analysis import CompareBody, PowerQuery, ReportBody
from enders_gateway.requests.runs import GateSettings
from enders_gateway.requests.search import SearchQuery


class AnalysisClient(Connection):
    def compare(
        self,
        a: str | Path,
        b: str | None = None,
        *,
        metrics: Sequence[str] = (),
        split: str | None = None,
        fail_if_worse: bool = False,
        margin: float | None = None,
        junit: str | Path | None = None,
        markdown: str | Path | None = None,
    ) -> Comparisons:
        """Each of `a` and `b` is a run, or some of its arms: `RUN:model=M,prompt=P,pressure=N`.

        `a` may also be a backup file. Each of the last four parameters adds the release gate with the
        baseline `a`, as the result's `gate`. `margin` is in percentage points, and `junit` and `markdown`
        are output paths.
        """
        from enders.client.baselines import build_baseline_fields
        from enders_gateway.exports.gate_reports import format_junit, format_markdown

        fields = {"b": b, "metric": _to_list(metrics), "split": split, "margin": margin}
        is_gated = bool(fail_if_worse or junit or markdown)
        body = build_request_body(CompareBody, **build_baseline_fields(a), **fields, fail_if_worse=is_gated)
        if "backup" in body:
            result = Comparisons(**self.call("POST", "/v1/compare", json=body))
        else:
            result = Comparisons(**self.call("GET", "/v1/compare", params=body))
        for path, format_report in ((junit, format_junit), (markdown, format_markdown)):
            if path:
                _write_report(Path(path), format_report(result))
        return result

    def curves(self, run_id: str, *, metrics: Sequence[str] = ()) -> Curves:
        return Curves(
            **self.call("GET", build_path("runs", run_id, "curves"), params={"metric": _to_list(metrics)})
        )

    def leaderboard(self, environment: str | None = None, *, metric: str | None = None) -> Leaderboard:
        query = {name: value for name, value in (("environment", environment), ("metric", metric)) if value}
        return Leaderboard(**self.call("GET", "/v1/leaderboard", params=query))

    def power(self, pilot: str | None = None, **options: Any) -> PowerPlan:
        """The options are the fields of `PowerQuery`."""
        return PowerPlan(
            **self.call("GET", "/v1/power", params=build_request_body(PowerQuery, pilot=pilot, **options))
        )

    def gates(self, run_id: str, **limits: Any) -> list[Gate]:
        """Evaluates gates on a stored run. `fail_under` and `fail_over` map metric names to limits."""
        results = self.call(
            "POST", build_path("runs", run_id, "gates"), json=build_request_body(GateSettings, **limits)
        )
        return [Gate(**gate) for gate in results]

    def fork_outcome(self, run_id: str) -> Fork:
        return Fork(**self.call("GET", build_path("forks", run_id)))

    def probe_outcome(self, run_id: str) -> Probe:
        return Probe(**self.call("GET", build_path("probes", run_id)))

    def rescore(self, run_id: str) -> Rescore:
        return Rescore(**self.call("POST", build_path("runs", run_id, "rescore")))

    def search(self, run_id: str, text: str = "", **options: Any) -> SearchResult:
        """Searches what the run's agents wrote. The options are the fields of `SearchQuery`."""
        query = build_request_body(SearchQuery, text=text, **options)
        return SearchResult(**self.call("GET", build_path("runs", run_id, "search"), params=query))

    def report(self, run_id: str, *, baseline: str | Path | None = None, margin: float | None = None) -> str:
        """Returns the run's report as a self-contained HTML page.

        `baseline` is a run or a backup file, as in `compare`, and adds the release gate against it.
        """
        from enders.client.baselines import build_baseline_fields

        fields = build_baseline_fields(baseline) if baseline else {}
        body = build_request_body(
            ReportBody, baseline=fields.get("a"), backup=fields.get("backup"), margin=margin
        )
        method, request = ("POST", {"json": body}) if "backup" in body else ("GET", {"params": body})
        with self._open_response(method, build_path("runs", run_id, "report"), **request) as response:
            return response.read().decode()


def _to_list(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _write_report(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from error
