import { keepPreviousData } from "@tanstack/react-query";
import { Trophy } from "lucide-react";
import { Fragment } from "react";
import { Link } from "wouter";

import { type Api, api } from "../api/client";
import { getRunPath } from "../api/links";
import { useEnvironments } from "../environments/useEnvironments";
import { SegmentedControl, Select, useUrlParams } from "../ui/controls";
import { capitalize, formatBrainName, formatCount, formatNumber } from "../ui/format";
import { Page, Table } from "../ui/layout";
import { computeAxisMax, formatMetricName, MetricEstimate, MetricHeading } from "../ui/metrics";
import { EmptyState, QueryPlaceholder } from "../ui/notices";

const SECTION_TITLES: Record<Api["Standing"]["section"], string> = {
  ranked: "Models",
  incomplete: "Incomplete, so not ranked",
  scripted: "Scripted baselines",
  human: "With a seat for a person, so not ranked",
};

export function LeaderboardPage() {
  const [getParam, updateParams] = useUrlParams();
  const { environments, defaultEnvironment, getEnvironment } = useEnvironments();
  const environment = getEnvironment(getParam("world") || defaultEnvironment.name);
  const query = api.useQuery(
    "get",
    "/v1/leaderboard",
    {
      params: {
        query: {
          environment: environment.name as Api["LaunchRequest"]["environment"],
          metric: getParam("metric"),
        },
      },
    },
    { refetchInterval: 3000, placeholderData: keepPreviousData },
  );
  const boards = query.error ? undefined : query.data?.boards;
  const metrics = Object.keys(boards?.[0]?.rows[0]?.metrics ?? {});
  return (
    <Page
      title="Leaderboard"
      description="Only like is ranked with like. A row’s rank is 1 plus the number of rows whose 95% intervals are entirely better, and = marks a shared rank. Rows of different ranks can still overlap."
      actions={
        <>
          {boards?.[0] && (
            <Select
              label="Rank by"
              options={metrics.map((name) => [name, formatMetricName(name)])}
              value={boards[0].metric}
              onChange={(metric) => updateParams({ metric })}
            />
          )}
          <SegmentedControl
            label="World"
            options={[...new Set([...environments, environment])].map(({ name, title }) => [name, title])}
            value={environment.name}
            onChange={(world) => updateParams({ world, metric: "" })}
          />
        </>
      }
    >
      {!boards ? (
        <QueryPlaceholder query={query} />
      ) : boards.length === 0 ? (
        <EmptyState title={`Nothing has been scored in ${environment.title}`} icon={<Trophy />}>
          <Link href="/launch">Launch a run</Link>
        </EmptyState>
      ) : (
        boards.map((board, index) => <BoardTable key={index} board={board} />)
      )}
    </Page>
  );
}

function BoardTable({ board }: { board: Api["Board"] }) {
  const { rows, metric } = board;
  const environment = useEnvironments().getEnvironment(board.environment);
  const reportedMetrics = rows.flatMap((row) => Object.keys(row.metrics));
  const headlineMetrics =
    environment.headline_metrics.length > 0
      ? environment.headline_metrics.filter((name) => reportedMetrics.includes(name))
      : reportedMetrics;
  const metricNames = [...new Set([metric, ...headlineMetrics])];
  const title =
    capitalize(board.title.split(" · ").slice(1).join(" · ").replace("=", " ")) || environment.title;
  return (
    <section className="stack board">
      <header className="row space-between">
        <h2>{title}</h2>
        <small>
          Rules <code>{board.rules_version}</code> · verifier <code>{board.verifier_version}</code>
        </small>
      </header>
      <Table
        label={title}
        headers={[
          "Rank",
          "Brain",
          ...metricNames.map((name) => <MetricHeading environment={environment} key={name} name={name} />),
        ]}
      >
        {rows.map((row, index) => (
          <Fragment key={index}>
            {row.section !== rows[index - 1]?.section && (
              <tr className="section">
                <th colSpan={metricNames.length + 2}>{SECTION_TITLES[row.section]}</th>
              </tr>
            )}
            <tr>
              <td className="rank">{row.rank === null ? "–" : `${row.tied ? "=" : ""}${row.rank}`}</td>
              <th scope="row">
                <Link href={getRunPath(row.run_ids[0] ?? "")}>{formatBrainName(row.model)}</Link>
                <small>{[row.prompt, row.variant].filter(Boolean).join(" · ")}</small>
                <small className={row.scored < row.episodes ? "warning-text" : ""}>
                  {row.scored < row.episodes && `${formatNumber(row.scored)} of `}
                  {formatCount(row.episodes, "episode")} in {formatCount(row.run_ids.length, "run")}
                </small>
                {row.note && <small className="warning-text">{capitalize(row.note)}</small>}
              </th>
              {metricNames.map((name) => (
                <td key={name} className={name === metric ? "ranking" : ""}>
                  <MetricEstimate
                    metric={row.metrics[name]}
                    axisMax={computeAxisMax(rows.map((other) => other.metrics[name]))}
                  />
                </td>
              ))}
            </tr>
          </Fragment>
        ))}
      </Table>
    </section>
  );
}
