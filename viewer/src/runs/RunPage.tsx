import { Link } from "wouter";

import { Curves } from "../analysis/Curves";
import { type Api, api, createPollingOptions } from "../api/client";
import { getEpisodePath } from "../api/links";
import { useEnvironments } from "../environments/useEnvironments";
import { LiveWorlds } from "../live/LiveWorlds";
import { KindBadges, StateBadge } from "../ui/badges";
import { formatDollars, formatNumber, formatTimestamp, formatUsageCost } from "../ui/format";
import { DescriptionList, Page } from "../ui/layout";
import { QueryPlaceholder, Warnings } from "../ui/notices";
import { EpisodeTable } from "./EpisodeTable";
import { ForkOutcome } from "./ForkOutcome";
import { RunActions } from "./RunActions";
import { RunProgress, RunTable } from "./RunTable";
import { Scorecard } from "./Scorecard";
import { getBrainKinds, getRunTitle, sumGroupField } from "./summary";

export function RunPage({ runId }: { runId: string }) {
  const { getEnvironment } = useEnvironments();
  const params = { path: { run_id: runId } };
  const pollingOptions = createPollingOptions<Api["RunSummary"]>(1000, ({ status }) => status === "running");
  const query = api.useQuery("get", "/v1/runs/{run_id}", { params }, pollingOptions);
  const forks =
    api.useQuery("get", "/v1/runs", { params: { query: { parent: runId, limit: 20 } } }).data ?? [];
  const run = query.data;
  if (!run || query.error) return <QueryPlaceholder query={query} />;
  const { usage } = run;
  const environment = getEnvironment(run.environment);
  return (
    <Page
      title={getRunTitle(run)}
      actions={<RunActions run={run} />}
      description={
        <div className="row">
          <StateBadge state={run.status} />
          <KindBadges kinds={getBrainKinds(run)} />
          {environment.title} · {formatTimestamp(run.created_at)} · <code>{run.run_id}</code>
          {run.parent && (
            <Link href={getEpisodePath(run.parent, run.parent_step ?? 0)}>The step that it forks</Link>
          )}
        </div>
      }
    >
      <DescriptionList
        className="tiles"
        entries={{
          "Episodes scored": <RunProgress run={run} />,
          Decisions: formatNumber(sumGroupField(run, "decisions")),
          "Provider failures": formatNumber(sumGroupField(run, "provider_failures")),
          "Tokens in and out": `${formatNumber(usage.input_tokens)} · ${formatNumber(usage.output_tokens)}`,
          [run.max_cost_usd === null ? "Cost" : `Cost, capped at ${formatDollars(run.max_cost_usd)}`]:
            formatUsageCost(usage),
          ...(usage.unconfirmed_cost_usd
            ? { "Of that, upper bound for calls without a bill": formatDollars(usage.unconfirmed_cost_usd) }
            : {}),
        }}
      />
      <Warnings warnings={[...run.problems, ...(run.parent ? [] : run.warnings)]} />
      {run.status === "running" && <LiveWorlds runId={runId} />}
      {run.parent ? <ForkOutcome run={run} /> : <Scorecard run={run} />}
      {run.has_curves && run.status !== "running" && <Curves runId={runId} environment={environment} />}
      <EpisodeTable run={run} />
      {forks.length > 0 && (
        <section className="stack">
          <h2>Forks</h2>
          <RunTable runs={forks} />
        </section>
      )}
      <small>
        Rules <code>{run.rules_version}</code> · verifier <code>{run.verifier_version}</code>
      </small>
    </Page>
  );
}
