import { GitFork } from "lucide-react";
import { Link } from "wouter";

import type { Api } from "../api/client";
import { getRunPath } from "../api/links";
import { getRenderer } from "../environments/registry";
import { useEnvironments } from "../environments/useEnvironments";
import { KindBadges, StateBadge } from "../ui/badges";
import { formatNumber, formatTimestamp, formatUsageCost } from "../ui/format";
import { Table } from "../ui/layout";
import { getBrainKinds, getBrainNames, getRunTitle, sumGroupField } from "./summary";

export function RunTable({ runs }: { runs: Api["RunSummary"][] }) {
  const { getEnvironment } = useEnvironments();
  return (
    <Table label="Runs" headers={["Run", "State", "Brains", "Scored", "Cost", "Started"]}>
      {runs.map((run) => (
        <tr key={run.run_id}>
          <td>
            <div className="run-title">
              <RunIcon run={run} />
              <div>
                <Link className="row-link" href={getRunPath(run.run_id)}>
                  {getRunTitle(run)}
                </Link>
                <small>
                  {run.parent && "A fork in "}
                  {getEnvironment(run.environment).title}
                </small>
              </div>
            </div>
          </td>
          <td>
            <div className="chips">
              <StateBadge state={run.status} />
              <KindBadges kinds={getBrainKinds(run)} />
            </div>
          </td>
          <td className="brain-names">{getBrainNames(run).join(", ")}</td>
          <td>
            <RunProgress run={run} />
          </td>
          <td>{formatUsageCost(run.usage)}</td>
          <td className="muted nowrap">{formatTimestamp(run.created_at)}</td>
        </tr>
      ))}
    </Table>
  );
}

function RunIcon({ run }: { run: Api["RunSummary"] }) {
  const { Icon, iconColor } = getRenderer(run.environment);
  return (
    <span className="run-icon" style={{ color: iconColor }}>
      {run.parent ? <GitFork /> : <Icon />}
    </span>
  );
}

export function RunProgress({ run }: { run: Api["RunSummary"] }) {
  const [scoredCount, episodeCount] = [sumGroupField(run, "scored"), sumGroupField(run, "episodes")];
  return (
    <div className={`run-progress ${run.status}`}>
      {formatNumber(scoredCount)} of {formatNumber(episodeCount)}
      <progress aria-label="Episodes scored" value={scoredCount} max={episodeCount} />
    </div>
  );
}
