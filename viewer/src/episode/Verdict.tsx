import { type Api, api } from "../api/client";
import type { EnvironmentInfo, ReplayProps } from "../environments/types";
import { capitalize, formatNumber, formatValue } from "../ui/format";
import { DescriptionList } from "../ui/layout";
import { formatMetricName } from "../ui/metrics";
import { formatStepAction, isAnswer } from "./recording";

export function OutcomeBadge({ episode }: { episode: Pick<Api["EpisodeSummary"], "status" | "passed"> }) {
  if (episode.status !== "scored") return <span className="badge incomplete">No verdict</span>;
  if (episode.passed === null) return null;
  return (
    <span className={episode.passed ? "badge pass" : "badge fail"}>{episode.passed ? "Pass" : "Fail"}</span>
  );
}

/** Returns the rates on which a failed episode has an unfavorable result, except `pass` itself. */
export function listFailedMetrics(
  { passed, counts, totals }: Api["EpisodeSummary"],
  { metrics }: EnvironmentInfo,
) {
  return Object.entries(passed === false ? metrics : {}).flatMap(([name, metric]) => {
    const count = counts[name] ?? 0;
    const isUnfavorable = metric.higher_is_better ? count < (totals[name] ?? 0) : count > 0;
    return name !== "pass" && metric.is_rate && isUnfavorable ? [name] : [];
  });
}

export const formatFailure = (metricName: string, { metrics }: EnvironmentInfo) =>
  `${metrics[metricName]?.higher_is_better ? "failed " : ""}${formatMetricName(metricName).toLowerCase()}`;

export function FailureReasons({ recording: { episode }, environment }: ReplayProps) {
  const failedMetrics = listFailedMetrics(episode, environment);
  if (failedMetrics.length === 0) return null;
  return (
    <ul className="failure-reasons" aria-label="Why it failed">
      {failedMetrics.map((name) => (
        <li key={name}>
          <b>{capitalize(formatFailure(name, environment))}.</b>{" "}
          {environment.metrics[name]!.higher_is_better && "Required: "}
          {environment.metrics[name]!.meaning}
        </li>
      ))}
    </ul>
  );
}

export type VerdictProps = {
  /** Environment-specific episode fields to list. */
  detailFields: string[];
};

export function Verdict({ recording, environment, detailFields }: VerdictProps & ReplayProps) {
  const { episode } = recording;
  const fields = ["model", "prompt", ...detailFields, "ended_by", "state_hash"];
  const presentFields = fields.filter((name) => (episode[name] ?? "") !== "");
  return (
    <>
      {episode.status !== "scored" && <p className="notice">This episode has no verdict. {episode.fault}</p>}
      <FailureReasons recording={recording} environment={environment} />
      {episode.passed === false && <ReferenceSolution episodeId={episode.episode_id} />}
      <dl className="description-list verdict-metrics">
        {Object.entries(episode.totals).map(([name, total]) => (
          <div key={name}>
            <dt>
              {formatMetricName(name)} <small>{environment.metrics[name]?.meaning}</small>
            </dt>
            <dd>
              {formatNumber(episode.counts[name] ?? 0)} / {formatNumber(total)}
            </dd>
          </div>
        ))}
      </dl>
      <DescriptionList
        entries={Object.fromEntries(
          presentFields.map((name) => [formatMetricName(name), formatValue(episode[name])]),
        )}
      />
    </>
  );
}

function ReferenceSolution({ episodeId }: { episodeId: string }) {
  const params = { path: { episode_id: episodeId } };
  const { data: steps } = api.useQuery(
    "get",
    "/v1/episodes/{episode_id}/solution",
    { params },
    { staleTime: Infinity },
  );
  if (!steps?.length) return null;
  return (
    <section className="solution" aria-label="A passing solution">
      <h3>How the reference agent passes this case</h3>
      <ol>
        {steps.map((step) => (
          <li key={step.index}>
            {formatStepAction(step)}
            {isAnswer(step) && `: ${step.explanation}`}
          </li>
        ))}
      </ol>
    </section>
  );
}
