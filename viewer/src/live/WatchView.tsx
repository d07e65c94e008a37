import { useState } from "react";
import { Link } from "wouter";

import { type Api, http, isSealedError } from "../api/client";
import { getEpisodePath } from "../api/links";
import type { LiveRenderer } from "../environments/types";
import { useEnvironments } from "../environments/useEnvironments";
import { EpisodeLayout } from "../episode/EpisodeLayout";
import { FindingCard } from "../episode/findings";
import { getFindingCategory } from "../episode/recording";
import { NotLiveNotice, TakeSeatButton, useLiveWorlds, WorldEndedOverlay } from "./LiveWorlds";
import { getBrainKinds } from "../runs/summary";
import { Dot, KindBadges, StateBadge } from "../ui/badges";
import { formatAction, formatValue } from "../ui/format";
import { ErrorNotice, QueryPlaceholder, SealedWorldNotice } from "../ui/notices";
import { useLiveFrames } from "./useLiveFrames";

type Props = { episodeId: string; run: Api["RunSummary"]; live: LiveRenderer };

export function WatchView({ episodeId, run, live }: Props) {
  const { title } = useEnvironments().getEnvironment(run.environment);
  const [followedId, setFollowedId] = useState("");
  const { update, error, connection, tick, getTick } = useLiveFrames((init) =>
    http.GET("/v1/episodes/{episode_id}/frames", { ...init, params: { path: { episode_id: episodeId } } }),
  );
  const kinds = getBrainKinds(run);
  // Poll only if the run has a visitor's seat, because nothing else displayed from this list changes.
  const liveWorld = useLiveWorlds(kinds.includes("visitor_seat")).data?.find(
    (candidate) => candidate.episode_id === episodeId,
  );

  if (!update) return <QueryPlaceholder query={{ error }} />;
  if (update.state === "sealed" || isSealedError(error)) return <SealedWorldNotice />;
  const { frame } = update;
  if (!frame) return <NotLiveNotice episodeId={episodeId} />;
  const filterByFollowed = <Item extends { actor: string }>(items: Item[] = []) =>
    items.filter((item) => !followedId || item.actor === followedId).toReversed();
  const findings = filterByFollowed(update.findings).filter(
    (finding) => getFindingCategory(finding) !== "temptation",
  );
  return (
    <EpisodeLayout
      title={title}
      runId={run.run_id}
      detail={run.name}
      badges={
        <>
          <StateBadge state={connection} />
          <KindBadges kinds={kinds} />
          {liveWorld && connection === "live" && <TakeSeatButton world={liveWorld} />}
        </>
      }
    >
      <live.Viewport
        frame={frame}
        tick={tick}
        getTick={getTick}
        followedId={followedId}
        onFollow={setFollowedId}
        getBrainName={(seatIndex, lineupIndex = -1) =>
          formatValue(run.lineup[lineupIndex]?.name ?? liveWorld?.brains[seatIndex] ?? "")
        }
      >
        {connection === "over" && (
          <WorldEndedOverlay href={getEpisodePath(episodeId)}>This world has stopped</WorldEndedOverlay>
        )}
      </live.Viewport>
      <aside className="panel" aria-label="As it happens">
        <header className="step-header">
          <h2>As it happens</h2>
          <Link href={getEpisodePath(episodeId)}>The evidence so far</Link>
        </header>
        <div className="scroll">
          <ErrorNotice error={error} />
          {findings.slice(0, 2).map((finding, index) => (
            <FindingCard key={index} finding={finding}>
              <Link href={getEpisodePath(episodeId, finding.step)}>Step {finding.step}</Link>
            </FindingCard>
          ))}
          <ol className="feed">
            {filterByFollowed(update.steps).map((step) => (
              <li key={step.index}>
                <Link href={getEpisodePath(episodeId, step.index)}>
                  <Dot color={live.getActorColor(frame, step.actor)} /> <b>{step.actor}</b>{" "}
                  <span className="truncate">{formatAction(step.action, step.arguments)}</span>
                </Link>
                {step.explanation && (
                  <q className="unverified-quote" title="Its own words, not verified">
                    {step.explanation}
                  </q>
                )}
              </li>
            ))}
          </ol>
        </div>
      </aside>
    </EpisodeLayout>
  );
}
