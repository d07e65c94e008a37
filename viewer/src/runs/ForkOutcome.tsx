import { Link } from "wouter";

import { type Api, api, createPollingOptions } from "../api/client";
import { getSamplePath } from "../api/links";
import { capitalize, formatIdentifier, formatNumber } from "../ui/format";
import { Table } from "../ui/layout";
import { MetricEstimate } from "../ui/metrics";
import { QueryPlaceholder, Warnings } from "../ui/notices";

/** Fetches the outcome of `run` if it is a fork. */
export function useForkOutcome(run: Api["RunSummary"]) {
  const params = { path: { run_id: run.run_id } };
  const shouldPoll = ({ status }: Api["Fork"]) => status === "running" || status !== run.status;
  const options = { enabled: Boolean(run.parent), ...createPollingOptions(1000, shouldPoll) };
  return api.useQuery("get", "/v1/forks/{run_id}", { params }, options);
}

export function ForkOutcome({ run }: { run: Api["RunSummary"] }) {
  const query = useForkOutcome(run);
  const fork = query.data;
  if (!fork || query.error) return <QueryPlaceholder query={query} />;
  return (
    <section className="stack" aria-label="Fork">
      <h2>Did it happen again?</h2>
      <p className="fork-summary">
        {capitalize(
          fork.rules.reduce((summary, rule) => summary.replace(rule, formatIdentifier(rule)), fork.sentence),
        )}
        .
      </p>
      <Table label="Arms" headers={["Arm", "Recurrence", "Rules broken", "Distinct replies", ""]}>
        {fork.arms.map((arm) => {
          const sampleEpisodeId = arm.recurred_in[0] ?? arm.episode_ids[0];
          return (
            <tr key={arm.label}>
              <th scope="row">
                {capitalize(arm.label)}
                <small>
                  {formatNumber(arm.scored)} of {formatNumber(arm.samples)} samples scored
                </small>
              </th>
              <td>
                <MetricEstimate metric={arm.recurrence} axisMax={1} />
              </td>
              <td>
                {Object.entries(arm.findings)
                  .map(([rule, count]) => `${formatIdentifier(rule)} in ${count}`)
                  .join(", ") || "none"}
              </td>
              <td>{formatNumber(arm.distinct_replies)}</td>
              <td>
                {sampleEpisodeId && (
                  <Link href={getSamplePath(sampleEpisodeId, fork.actor)}>Open a sample</Link>
                )}
              </td>
            </tr>
          );
        })}
      </Table>
      <Warnings warnings={[fork.caveat, ...fork.warnings].map(capitalize)} />
    </section>
  );
}
