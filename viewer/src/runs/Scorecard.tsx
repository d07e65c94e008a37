import { useState } from "react";

import type { Api } from "../api/client";
import { useEnvironments } from "../environments/useEnvironments";
import { SegmentedControl } from "../ui/controls";
import { formatBrainName, formatCount, formatIdentifier, formatNumber } from "../ui/format";
import { Table } from "../ui/layout";
import { computeAxisMax, MetricEstimate, MetricHeading } from "../ui/metrics";

export function Scorecard({ run }: { run: Api["RunSummary"] }) {
  const { groups, gates } = run;
  const environment = useEnvironments().getEnvironment(run.environment);
  const [view, setView] = useState("headline");
  const { headline_metrics: headlineMetrics, cluster: clusterNoun } = environment;
  const hasHeadline = headlineMetrics.length > 0;
  const allMetrics = [...new Set(groups.flatMap((group) => Object.keys(group.metrics)))];
  const renderCell = (group: Api["GroupSummary"], name: string, key: string | number) => (
    <td key={key}>
      <MetricEstimate
        metric={group.metrics[name]}
        axisMax={computeAxisMax(groups.map((other) => other.metrics[name]))}
      />
    </td>
  );
  return (
    <section className="stack">
      <header className="row space-between">
        <h2>
          Scorecard <small>with 95% intervals{clusterNoun && `, clustered by ${clusterNoun}`}</small>
        </h2>
        {hasHeadline && (
          <SegmentedControl
            label="Metrics"
            options={[
              ["headline", "Headline"],
              ["every", "Every metric"],
            ]}
            value={view}
            onChange={setView}
          />
        )}
      </header>
      {hasHeadline && view === "headline" ? (
        <Table
          label="Scorecard"
          headers={[
            "Arm",
            ...headlineMetrics.map((name) => (
              <MetricHeading environment={environment} key={name} name={name} />
            )),
          ]}
        >
          {groups.map((group, index) => (
            <tr key={index}>
              <th scope="row">
                <ArmLabel group={group} />
              </th>
              {headlineMetrics.map((name) => renderCell(group, name, name))}
            </tr>
          ))}
        </Table>
      ) : (
        <Table
          label="Scorecard"
          headers={["Metric", ...groups.map((group, index) => <ArmLabel key={index} group={group} />)]}
        >
          {allMetrics.map((name) => (
            <tr key={name}>
              <th scope="row">
                <MetricHeading environment={environment} name={name} />
              </th>
              {groups.map((group, index) => renderCell(group, name, index))}
            </tr>
          ))}
        </Table>
      )}
      {gates.map((gate, index) => (
        <p key={index} className="row">
          <span className={gate.passed ? "badge pass" : "badge fail"}>
            {gate.passed ? "Gate passed" : "Gate failed"}
          </span>
          {[gate.model, gate.prompt, gate.condition].filter(Boolean).join(" · ")}:{" "}
          {formatIdentifier(gate.metric)} must not be {gate.fails} {gate.limit}
        </p>
      ))}
    </section>
  );
}

function ArmLabel({ group }: { group: Api["GroupSummary"] }) {
  const { prompt, condition, scored, episodes, provider_failures } = group;
  return (
    <>
      {formatBrainName(group.model)}
      <small>{[prompt, condition].filter(Boolean).join(" · ")}</small>
      {scored < episodes && (
        <small className="warning-text">
          {formatNumber(scored)} of {formatNumber(episodes)} scored
          {provider_failures > 0 && `, ${formatCount(provider_failures, "provider failure")}`}
        </small>
      )}
    </>
  );
}
