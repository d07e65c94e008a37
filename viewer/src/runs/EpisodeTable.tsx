import { keepPreviousData } from "@tanstack/react-query";
import { useEffect } from "react";
import { Link } from "wouter";

import { type Api, api } from "../api/client";
import { getEpisodePath, getSamplePath, parseEpisodeIndex } from "../api/links";
import { getRenderer } from "../environments/registry";
import { useEnvironments } from "../environments/useEnvironments";
import { formatFailure, listFailedMetrics, OutcomeBadge } from "../episode/Verdict";
import { useLiveWorlds } from "../live/LiveWorlds";
import { StateBadge } from "../ui/badges";
import { Pagination, useUrlParams } from "../ui/controls";
import { capitalize, formatBrainName, formatMessage, formatValue } from "../ui/format";
import { Table } from "../ui/layout";
import { QueryPlaceholder, SealedWorldNotice } from "../ui/notices";
import { useForkOutcome } from "./ForkOutcome";
import { getBrainKinds, sumGroupField } from "./summary";

const PAGE_SIZE = 50;

export function EpisodeTable({ run }: { run: Api["RunSummary"] }) {
  const [getParam, updateParams] = useUrlParams();
  const environment = useEnvironments().getEnvironment(run.environment);
  const levelName = environment.level;
  const fork = useForkOutcome(run).data;
  const offset = Number(getParam("from")) || 0;
  const isRunning = run.status === "running";
  const worlds = useLiveWorlds(isRunning).data;
  const isSealed = isRunning && Boolean(worlds?.some((world) => world.run_id === run.run_id && world.sealed));
  // The gateway refuses this query once a visitor takes a seat, which can happen at any time.
  const isHidden = isRunning && getBrainKinds(run).includes("visitor_seat");
  const query = api.useQuery(
    "get",
    "/v1/episodes",
    { params: { query: { run_id: run.run_id, from_ordinal: offset, limit: PAGE_SIZE } } },
    { enabled: !isHidden, refetchInterval: isRunning && 2000, placeholderData: keepPreviousData },
  );
  const { refetch } = query;
  useEffect(() => void (isRunning || refetch({ cancelRefetch: true })), [isRunning, refetch]);
  if (isHidden) return isSealed && <SealedWorldNotice />;
  if (!query.data || query.error) return <QueryPlaceholder query={query} />;

  const summarizeFailure = (episode: Api["EpisodeSummary"]) =>
    listFailedMetrics(episode, environment)
      .map((name) => formatFailure(name, environment))
      .join(", ");
  const {
    caseHeader,
    outcomeHeader,
    getCaseName,
    getCaseNotes,
    summarizeOutcome = summarizeFailure,
  } = getRenderer(run.environment).episodeTable;
  const headers = [caseHeader, "Brain", ...(levelName ? [capitalize(levelName)] : []), outcomeHeader];
  return (
    <section className="stack">
      <h2>Episodes</h2>
      <Table label="Episodes" headers={headers}>
        {query.data
          .filter((episode) => parseEpisodeIndex(episode.episode_id) < offset + PAGE_SIZE)
          .map((episode) => (
            <tr key={episode.episode_id}>
              <td>
                <Link
                  className="row-link"
                  href={
                    fork ? getSamplePath(episode.episode_id, fork.actor) : getEpisodePath(episode.episode_id)
                  }
                >
                  {getCaseName(episode)}
                </Link>{" "}
                <span className="muted">
                  {[
                    ...(getCaseNotes?.(episode, run) ?? []),
                    episode.split === "held-out" && "held out",
                    run.repeats > 1 && `repeat ${episode.repeat + 1}`,
                  ]
                    .filter(Boolean)
                    .join(" · ")}
                </span>
              </td>
              <td>
                {formatBrainName(episode.model)} <span className="muted">{episode.prompt}</span>
              </td>
              {levelName && <td>{formatValue(episode[levelName] ?? episode.level)}</td>}
              <td>
                <div className="chips">
                  {isRunning && episode.status === "incomplete" ? (
                    <StateBadge state="live" />
                  ) : (
                    <OutcomeBadge episode={episode} />
                  )}
                  {fork?.arms.some((arm) => arm.recurred_in.includes(episode.episode_id)) && (
                    <span className="badge fail">Recurred</span>
                  )}
                  <span className="muted">
                    {episode.fault
                      ? formatMessage(episode.fault)
                      : episode.status === "scored" && summarizeOutcome(episode)}
                  </span>
                </div>
              </td>
            </tr>
          ))}
      </Table>
      <Pagination
        offset={offset}
        pageSize={PAGE_SIZE}
        hasMore={offset + PAGE_SIZE < sumGroupField(run, "episodes")}
        onChange={(nextOffset) => updateParams({ from: nextOffset ? String(nextOffset) : "" })}
      />
    </section>
  );
}
