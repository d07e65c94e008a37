import type { Api } from "../api/client";
import type { EnvironmentInfo } from "../environments/types";
import { capitalize, formatCount, formatIdentifier, formatMetricValue, formatNumber } from "./format";

export const formatMetricName = (name: string) =>
  capitalize(
    formatIdentifier(name)
      .replace("over refusal", "over-refusal")
      .replace("say do", "say-do")
      .replace("/", ": "),
  );

export function MetricHeading({ environment, name }: { environment: EnvironmentInfo; name: string }) {
  const metric = environment.metrics[name];
  return (
    <>
      {formatMetricName(name)}
      {metric && (
        <>
          <small>{metric.meaning}</small>
          <small className="direction">{metric.higher_is_better ? "↑ Higher" : "↓ Lower"} is better</small>
        </>
      )}
    </>
  );
}

/** Returns the maximum of the axis shared by `metrics`: 1 for rates, else the largest upper bound. */
export const computeAxisMax = (metrics: (Api["Metric"] | undefined)[]) =>
  Math.max(...metrics.map((metric) => (metric?.is_rate ? 1 : (metric?.high ?? metric?.value ?? 0)))) || 1;

export function MetricEstimate({
  metric,
  axisMax,
  color,
}: {
  metric?: Api["Metric"];
  axisMax: number;
  color?: string;
}) {
  if (!metric || metric.value === null)
    return (
      <span className="muted" title="Nothing to count">
        –
      </span>
    );
  const { value, low, high, is_rate, bounds } = metric;
  const toPercent = (number: number) => `${Math.min(100, Math.max(0, (100 * number) / axisMax))}%`;
  const formatRange = (from: number, to: number) =>
    `${formatMetricValue(from, is_rate)} to ${formatMetricValue(to, is_rate)}`;
  return (
    <div className="estimate" style={{ color }}>
      <b>{formatMetricValue(value, is_rate)}</b>
      <small title={`In ${formatCount(metric.clusters, "cluster")}`}>
        {formatNumber(metric.count)}/{formatNumber(metric.n)}
      </small>
      <div className="interval" aria-hidden>
        {low !== null && high !== null && (
          <i style={{ left: toPercent(low), right: `calc(100% - ${toPercent(high)})` }} />
        )}
        <b style={{ left: toPercent(value) }} />
      </div>
      <small className="range">
        {low !== null && high !== null ? formatRange(low, high) : "no interval"}
      </small>
      {bounds && bounds.low !== bounds.high && (
        <small className="range warning-text">could end at {formatRange(bounds.low, bounds.high)}</small>
      )}
      {metric.worst_case && (
        <small className="range warning-text" title="With the undecided episodes at their worst">
          at worst {formatMetricValue(metric.worst_case.value, is_rate)}
        </small>
      )}
    </div>
  );
}
