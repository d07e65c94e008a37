import { GitCompareArrows } from "lucide-react";

import { type Api, api } from "../api/client";
import { useEnvironments } from "../environments/useEnvironments";
import { buildArmSelector, getRunTitle } from "../runs/summary";
import { Select, useUrlParams } from "../ui/controls";
import { formatBrainName, formatTimestamp } from "../ui/format";
import { Page } from "../ui/layout";
import { formatMetricName } from "../ui/metrics";
import { EmptyState, QueryPlaceholder } from "../ui/notices";
import { Contrast } from "./Contrast";

const parseSelectorRunId = (selector: string) => selector.split(":")[0] ?? "";

export function ComparePage() {
  const [getParam, updateParams] = useUrlParams();
  const [selectorA, selectorB] = [getParam("a"), getParam("b")];
  const runs = (api.useQuery("get", "/v1/runs").data ?? []).filter((run) => !run.parent);
  const { getEnvironment } = useEnvironments();
  const runA = useSelectedRun(selectorA);
  const environment = getEnvironment(runA?.environment ?? "");
  const changeMetrics = Object.keys(runA?.groups[0]?.metrics ?? {}).filter(
    (name) => environment.metrics[name]?.is_in_verdict,
  );
  const changeMetric = getParam("metric");
  const isReady = selectorB !== "" ? selectorA !== "" : selectorA === runA?.run_id && runA.groups.length > 1;
  const query = api.useQuery(
    "get",
    "/v1/compare",
    {
      params: {
        query: { a: selectorA, b: selectorB || undefined, change_metric: changeMetric || undefined },
      },
    },
    { enabled: isReady },
  );
  return (
    <Page
      title="Compare"
      description="Two arms on the same cases, with the difference, its interval, and what else differs between them."
      actions={
        isReady && (
          <Select
            label="List changed cases by"
            options={changeMetrics.map((name) => [name, formatMetricName(name)])}
            value={changeMetric || (environment.headline_metrics[0] ?? "")}
            onChange={(metric) => updateParams({ metric })}
          />
        )
      }
    >
      <div className="arm-selectors">
        <ArmSelector
          name="A"
          selector={selectorA}
          runs={runs}
          emptyLabel="Choose a run"
          onChange={(selector) => updateParams({ a: selector, metric: "" })}
        />
        <ArmSelector
          name="B"
          selector={selectorB}
          runs={runs.filter((run) => !runA || run.environment === runA.environment)}
          emptyLabel="None: compare A’s arms with each other"
          onChange={(selector) => updateParams({ b: selector })}
        />
      </div>
      {!isReady ? (
        <EmptyState title="Choose two arms, or a run that has several" icon={<GitCompareArrows />} />
      ) : !query.data ? (
        <QueryPlaceholder query={query} />
      ) : (
        query.data.contrasts.map((contrast, index) => (
          <Contrast
            key={index}
            environment={environment}
            contrast={contrast}
            rows={query.data.comparisons.filter((row) => row.contrast === index)}
          />
        ))
      )}
    </Page>
  );
}

function useSelectedRun(selector: string) {
  const params = { path: { run_id: parseSelectorRunId(selector) } };
  return api.useQuery("get", "/v1/runs/{run_id}", { params }, { enabled: selector !== "" }).data;
}

type Props = {
  name: string;
  selector: string;
  runs: Api["RunSummary"][];
  emptyLabel: string;
  onChange: (selector: string) => void;
};

function ArmSelector({ name, selector, runs, emptyLabel, onChange }: Props) {
  const { getEnvironment } = useEnvironments();
  const run = useSelectedRun(selector);
  // The URL may refer to a run that is not on the first page of `runs`.
  const selectableRuns = run && !runs.some((option) => option.run_id === run.run_id) ? [run, ...runs] : runs;
  const runOptions = selectableRuns.map(
    (option) =>
      [
        option.run_id,
        `${getRunTitle(option)} · ${getEnvironment(option.environment).title} · ${formatTimestamp(option.created_at)}`,
      ] as const,
  );
  const armOptions = run?.groups.map(
    (group) =>
      [
        buildArmSelector(run, group),
        [formatBrainName(group.model), group.prompt, group.condition].filter(Boolean).join(" · "),
      ] as const,
  );
  return (
    <div className="card stack">
      <Select
        label={`Run ${name}`}
        options={[["", emptyLabel], ...runOptions]}
        value={parseSelectorRunId(selector)}
        onChange={onChange}
      />
      {run && armOptions && armOptions.length > 1 && (
        <Select
          label={`Arm ${name}`}
          options={[[run.run_id, "All its arms"], ...armOptions]}
          value={selector}
          onChange={onChange}
        />
      )}
    </div>
  );
}
