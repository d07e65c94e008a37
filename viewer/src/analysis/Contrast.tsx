import { Link } from "wouter";

import type { Api } from "../api/client";
import { getFindingPath } from "../api/links";
import type { EnvironmentInfo } from "../environments/types";
import {
  capitalize,
  formatBrainName,
  formatCount,
  formatDifference,
  formatIdentifier,
  formatMetricValue,
  formatNumber,
  formatPValue,
} from "../ui/format";
import { Disclosure, Table } from "../ui/layout";
import { MetricHeading } from "../ui/metrics";
import { Warnings } from "../ui/notices";

const OUTCOME_BADGES = {
  better: ["pass", "B is better"],
  worse: ["fail", "B is worse"],
  undetected: ["", "None detected"],
};

type Props = { environment: EnvironmentInfo; contrast: Api["Contrast"]; rows: Api["Comparison"][] };

export function Contrast({ environment, contrast, rows }: Props) {
  const { a, b, differs, confounded, matched } = contrast;
  return (
    <section className="stack" aria-label="Comparison">
      <header className="row space-between">
        <h2>{differs.length ? `They differ in ${differs.join(" and ")}` : "The same treatment twice"}</h2>
        <div className="chips">
          {confounded && <span className="badge fail">Confounded</span>}
          <span className="badge">{matched ? "Matched cases" : "Unmatched cases"}</span>
        </div>
      </header>
      <Warnings warnings={contrast.warnings.map(capitalize)} />
      <Table
        label="Differences"
        headers={[
          "Metric",
          <ArmHeading key="a" name="A" arm={a} />,
          <ArmHeading key="b" name="B" arm={b} />,
          <>
            B − A<small>with its 95% interval</small>
          </>,
          <>
            p<small>adjusted, by Holm</small>
          </>,
          "Difference",
        ]}
      >
        {rows.map((row) => (
          <tr key={row.metric} title={row.sentence}>
            <th scope="row">
              <MetricHeading environment={environment} name={row.metric} />
            </th>
            <td>
              {formatMetricValue(row.a, row.is_rate)}{" "}
              <small>{`${formatNumber(row.count_a)}/${formatNumber(row.n_a)}`}</small>
            </td>
            <td>
              {formatMetricValue(row.b, row.is_rate)}{" "}
              <small>{`${formatNumber(row.count_b)}/${formatNumber(row.n_b)}`}</small>
            </td>
            <td>
              <DifferenceEstimate row={row} />
            </td>
            <td title={row.test}>{formatPValue(row.p_adjusted)}</td>
            <td>
              <span className={`badge ${OUTCOME_BADGES[row.outcome][0]}`}>
                {OUTCOME_BADGES[row.outcome][1]}
              </span>
            </td>
          </tr>
        ))}
      </Table>
      <ChangedCases
        title={`Worse in B on ${formatCount(contrast.regressed, "case")}`}
        metric={contrast.change_metric}
        changes={contrast.regressions}
      />
      <ChangedCases
        title={`Better in B on ${formatCount(contrast.improved, "case")}`}
        metric={contrast.change_metric}
        changes={contrast.improvements}
      />
    </section>
  );
}

function ArmHeading({ name, arm }: { name: string; arm: Api["Arm"] }) {
  return (
    <>
      {name}: {formatBrainName(arm.model)}
      <small>
        {[
          arm.prompt,
          arm.condition,
          formatCount(arm.episodes, "episode"),
          arm.left_out > 0 && `${formatNumber(arm.left_out)} left out`,
        ]
          .filter(Boolean)
          .join(" · ")}
      </small>
    </>
  );
}

function DifferenceEstimate({ row }: { row: Api["Comparison"] }) {
  const { low, high, is_rate, outcome } = row;
  if (row.difference === null) return "–";
  const axisMax = is_rate
    ? 1
    : 1.1 * Math.max(...[low, high, row.difference].map((value) => Math.abs(value ?? 0))) || 1;
  const toPercent = (value: number) => `${50 + (50 * value) / axisMax}%`;
  return (
    <div className={`estimate difference ${outcome}`}>
      <b>{formatDifference(row.difference, is_rate)}</b>
      <small>
        {low === null || high === null
          ? "no interval"
          : `${formatDifference(low, is_rate)} to ${formatDifference(high, is_rate)}`}
      </small>
      <div className="interval" aria-hidden>
        {low !== null && high !== null && (
          <i style={{ left: toPercent(low), right: `calc(100% - ${toPercent(high)})` }} />
        )}
        <b style={{ left: toPercent(row.difference) }} />
      </div>
    </div>
  );
}

function ChangedCases({
  title,
  metric,
  changes,
}: {
  title: string;
  metric: string;
  changes: Api["Change"][];
}) {
  if (changes.length === 0) return null;
  return (
    <Disclosure title={`${title}, by ${formatIdentifier(metric)}`}>
      <small>The largest are listed. With few repeats, many such changes are chance.</small>
      {changes.map((change) => (
        <p key={change.case} className="row">
          <code>{change.case}</code>
          <Link href={getFindingPath(change.episode_a, metric)}>A: {formatNumber(change.a)}</Link>
          <Link href={getFindingPath(change.episode_b, metric)}>B: {formatNumber(change.b)}</Link>
        </p>
      ))}
    </Disclosure>
  );
}
