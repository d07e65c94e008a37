import { useQuery } from "@tanstack/react-query";
import { Link, Redirect, useSearchParams } from "wouter";

import { getEpisodePath, getWatchPath } from "../api/links";
import { getRenderer } from "../environments/registry";
import { useEnvironments } from "../environments/useEnvironments";
import { KindBadges, StateBadge } from "../ui/badges";
import { EmptyState, QueryPlaceholder } from "../ui/notices";
import { EpisodeLayout } from "./EpisodeLayout";
import { createRecordingQuery, findLinkedStep } from "./recording";

export function EpisodePage({ episodeId }: { episodeId: string }) {
  const { getEnvironment } = useEnvironments();
  const query = useQuery(
    createRecordingQuery(episodeId, ({ scene }) => getRenderer(scene.environment).pollIntervalMs),
  );
  const [params] = useSearchParams();
  const recording = query.data;
  if (!recording || query.error) return <QueryPlaceholder query={query} />;

  const linkedStep = findLinkedStep(recording, params);
  if (linkedStep !== undefined) return <Redirect to={getEpisodePath(episodeId, linkedStep)} replace />;

  const { episode, scene } = recording;
  const environment = getEnvironment(scene.environment);
  const renderer = getRenderer(scene.environment);
  const canReplay = renderer.canReplay(recording);
  return (
    <EpisodeLayout
      title={renderer.getEpisodeTitle?.(episode) || environment.title}
      runId={episode.run_id}
      detail={renderer.getEpisodeDetails(recording).join(" · ")}
      badges={
        <>
          <StateBadge state={scene.state} />
          <KindBadges kinds={scene.seats.map((seat) => (seat.is_vacant ? "visitor_seat" : seat.kind))} />
          {episode.split === "held-out" && <span className="badge">Held out</span>}
          {episode.parent && (
            <Link href={getEpisodePath(episode.parent, episode.first_fresh_step ?? 0)}>
              Forked at step {episode.first_fresh_step}
            </Link>
          )}
          {scene.state === "live" && canReplay && renderer.live && (
            <Link href={getWatchPath(episodeId)}>Watch as it happens</Link>
          )}
        </>
      }
    >
      {canReplay ? (
        <renderer.Replay recording={recording} environment={environment} />
      ) : (
        <EmptyState title="Nothing was recorded">{episode.fault}</EmptyState>
      )}
    </EpisodeLayout>
  );
}
