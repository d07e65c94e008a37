import { type Api, api } from "../api/client";
import type { EnvironmentInfo } from "../environments/types";
import { Dot, getSeriesColor } from "../ui/badges";
import { capitalize, formatBrainName, formatMetricValue, formatNumber } from "../ui/format";
import { computeAxisMax, MetricHeading } from "../ui/metrics";
import { QueryPlaceholder } from "../ui/notices";

const [WIDTH, HEIGHT, MARGIN_LEFT, MARGIN_RIGHT, MARGIN_TOP, MARGIN_BOTTOM] = [360, 200, 44, 16, 10, 26];
const SERIES_OFFSET = 5;

const formatArmName = (curve: Api["Curve"]) => `${formatBrainName(curve.model)} · ${curve.prompt}`;

export function Curves({ runId, environment }: { runId: string; environment: EnvironmentInfo }) {
  const query = api.useQuery("get", "/v1/runs/{run_id}/curves", { params: { path: { run_id: runId } } });
  if (!query.data) return <QueryPlaceholder query={query} />;
  const { against: levelName, curves } = query.data;
  const metrics = [...new Set(curves.map((curve) => curve.metric))];
  const arms = [...new Set(curves.map(formatArmName))];
  return (
    <section className="stack" aria-label="Curves">
      <header className="row space-between">
        <h2>
          Against {levelName} <small>which the run assigned</small>
        </h2>
        <div className="legend">
          {arms.map((arm, index) => (
            <span key={arm}>
              <Dot color={getSeriesColor(index)} /> {arm}
            </span>
          ))}
        </div>
      </header>
      <div className="charts">
        {metrics.map((metric) => (
          <Chart
            key={metric}
            {...{ environment, metric, levelName, arms }}
            curves={curves.filter((curve) => curve.metric === metric)}
          />
        ))}
      </div>
    </section>
  );
}

type Props = {
  environment: EnvironmentInfo;
  metric: string;
  levelName: string;
  arms: string[];
  curves: Api["Curve"][];
};

function Chart({ environment, metric, levelName, arms, curves }: Props) {
  const points = curves.flatMap((curve) => curve.points);
  const levels = [...new Set(points.map((point) => point.level))];
  const [minLevel, maxLevel, axisMax] = [Math.min(...levels), Math.max(...levels), computeAxisMax(points)];
  const isRate = points.some((point) => point.is_rate);
  const scaleX = (level: number) =>
    MARGIN_LEFT +
    20 +
    ((WIDTH - MARGIN_LEFT - MARGIN_RIGHT - 40) * (level - minLevel)) / (maxLevel - minLevel || 1);
  const scaleY = (value: number) =>
    HEIGHT - MARGIN_BOTTOM - ((HEIGHT - MARGIN_BOTTOM - MARGIN_TOP) * Math.max(0, value)) / axisMax;
  return (
    <figure className="card chart">
      <h3>
        <MetricHeading environment={environment} name={metric} />
      </h3>
      <svg viewBox={`0 0 ${WIDTH} ${HEIGHT}`} role="img" aria-label={`${metric} against ${levelName}`}>
        {[0, axisMax / 2, axisMax].map((value) => (
          <g key={value} transform={`translate(0 ${scaleY(value)})`}>
            <line className="grid-line" x1={MARGIN_LEFT} x2={WIDTH - MARGIN_RIGHT} />
            <text x={MARGIN_LEFT - 8} dy={4} textAnchor="end">
              {formatMetricValue(value, isRate)}
            </text>
          </g>
        ))}
        {levels.map((level) => (
          <text key={level} x={scaleX(level)} y={HEIGHT - 6} textAnchor="middle">
            {formatNumber(level)}
          </text>
        ))}
        {curves.map((curve) => {
          const armIndex = arms.indexOf(formatArmName(curve));
          const definedPoints = curve.points.flatMap(({ value, ...rest }) =>
            value === null ? [] : [{ value, ...rest }],
          );
          return (
            <g
              key={armIndex}
              color={getSeriesColor(armIndex)}
              transform={`translate(${SERIES_OFFSET * (armIndex - (arms.length - 1) / 2)} 0)`}
            >
              <polyline
                points={definedPoints
                  .map(({ level, value }) => `${scaleX(level)},${scaleY(value)}`)
                  .join(" ")}
              />
              {definedPoints.map(({ level, value, low, high }) => (
                <g key={level} transform={`translate(${scaleX(level)} 0)`}>
                  <title>{`${formatArmName(curve)}: ${formatMetricValue(value, isRate)} (${formatMetricValue(low, isRate)} to ${formatMetricValue(high, isRate)})`}</title>
                  {low !== null && high !== null && (
                    <line className="whisker" y1={scaleY(low)} y2={scaleY(high)} />
                  )}
                  <circle cy={scaleY(value)} r={3.5} />
                </g>
              ))}
            </g>
          );
        })}
      </svg>
      <figcaption>
        {curves.map((curve) => (
          <small key={formatArmName(curve)}>
            <Dot color={getSeriesColor(arms.indexOf(formatArmName(curve)))} /> {capitalize(curve.sentence)}
          </small>
        ))}
      </figcaption>
    </figure>
  );
}
