import { useMutation } from "@tanstack/react-query";
import { Armchair, Eye, EyeOff } from "lucide-react";
import { Link, useLocation } from "wouter";

import { type Api, api, http, queryClient } from "../api/client";
import { getEpisodePath, getPlayPath, getWatchPath } from "../api/links";
import { useRunMetadata } from "../api/runs";
import { signIn, useSession } from "../api/session";
import { useEnvironments } from "../environments/useEnvironments";
import { StateBadge } from "../ui/badges";
import { formatBrainName, formatCount, formatDuration } from "../ui/format";
import { EmptyState, ErrorNotice } from "../ui/notices";

const MAX_WORLD_CARDS = 6;

export const useLiveWorlds = (shouldPoll = true) =>
  api.useQuery("get", "/v1/live", {}, { refetchInterval: shouldPoll && 2000 });

export function LiveWorlds({ runId }: { runId?: string }) {
  const query = useLiveWorlds();
  const isConnected = !query.isError && query.failureCount === 0;
  const worlds = (query.data ?? []).filter((world) => !runId || world.run_id === runId);
  if (worlds.length === 0) return null;
  return (
    <section className="worlds" aria-label="Live now">
      {worlds.slice(0, MAX_WORLD_CARDS).map((world) => (
        <article key={world.episode_id} className="card world">
          <div className="row">
            <StateBadge state={isConnected ? "live" : "reconnecting"} />
            <time>{formatDuration(world.seconds)}</time>
            <small>{world.clock} clock</small>
          </div>
          <EnvironmentHeading runId={world.run_id} />
          <small>{[...new Set(world.brains.map(formatBrainName))].join(", ")}</small>
          {isConnected && (
            <div className="row">
              {world.my_seat ? (
                <Link className="button primary" href={getPlayPath(world.run_id)}>
                  <Armchair /> Back to your seat
                </Link>
              ) : world.sealed ? (
                <small>
                  <EyeOff /> Hidden while a visitor plays
                </small>
              ) : (
                <Link className="button" href={getWatchPath(world.episode_id)}>
                  <Eye /> Watch
                </Link>
              )}
              <TakeSeatButton world={world} />
            </div>
          )}
        </article>
      ))}
    </section>
  );
}

function EnvironmentHeading({ runId }: { runId: string }) {
  const { getEnvironment } = useEnvironments();
  const run = useRunMetadata(runId).data;
  return <h3>{run ? getEnvironment(run.environment).title : "…"}</h3>;
}

export const NotLiveNotice = ({ episodeId }: { episodeId: string }) => (
  <EmptyState title="This world is not in play here">
    <Link href={getEpisodePath(episodeId)}>Open its record</Link>
  </EmptyState>
);

export function TakeSeatButton({ world }: { world: Api["LiveEpisode"] }) {
  const [path, navigate] = useLocation();
  const sessionQuery = useSession();
  const session = sessionQuery.data;
  const joinMutation = useMutation({
    async mutationFn() {
      // The stored token may have expired since the page was loaded.
      const { data: currentSession } = await sessionQuery.refetch();
      if (currentSession?.role === "anonymous") await signIn();
      await http.POST("/v1/live/{run_id}/seat", { params: { path: { run_id: world.run_id } } });
      queryClient.removeQueries({ queryKey: ["get", "/v1/live"] });
      navigate(getPlayPath(world.run_id));
    },
  });
  if (!world.open_seats || world.my_seat) return null;
  if (session?.role === "anonymous" && !session.open_seats) {
    return <Link href={`/sign-in?next=${encodeURIComponent(path)}`}>Sign in to take a seat</Link>;
  }
  return (
    <>
      <button
        className="primary"
        title={`${formatCount(world.open_seats, "seat")} open`}
        disabled={joinMutation.isPending}
        onClick={() => joinMutation.mutate()}
      >
        <Armchair /> Take a seat
      </button>
      <ErrorNotice error={joinMutation.error} />
    </>
  );
}

export function WorldEndedOverlay({ href, children }: { href: string; children: string }) {
  return (
    <div className="world-ended overlay" role="status">
      <h2>{children}</h2>
      <Link className="button primary" href={href}>
        Open the replay
      </Link>
    </div>
  );
}
