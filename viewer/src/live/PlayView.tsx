import { LogOut } from "lucide-react";
import { useEffect, useState } from "react";
import { useLocation } from "wouter";

import { type Api, api, http, queryClient } from "../api/client";
import { getEpisodePath, getRunPath } from "../api/links";
import type { LiveRenderer } from "../environments/types";
import { EpisodeLayout } from "../episode/EpisodeLayout";
import { WorldEndedOverlay } from "./LiveWorlds";
import { KindBadges, StateBadge } from "../ui/badges";
import { formatAction, formatIdentifier } from "../ui/format";
import { Preformatted } from "../ui/layout";
import { ErrorNotice, QueryPlaceholder } from "../ui/notices";
import { ActionForm } from "./ActionForm";
import { useLiveFrames } from "./useLiveFrames";

const MAX_ACTION_COUNT = 4;

export function PlayView({ runId, live }: { runId: string; live: LiveRenderer }) {
  const params = { path: { run_id: runId } };
  const briefing = api.useQuery(
    "get",
    "/v1/live/{run_id}/seat",
    { params },
    { staleTime: Infinity, gcTime: 0 },
  ).data;
  const { update, error, connection, tick, getTick } = useLiveFrames((init) =>
    http.GET("/v1/live/{run_id}/seat/frames", { ...init, params }),
  );
  const actionMutation = api.useMutation("post", "/v1/live/{run_id}/seat/actions");
  const [, navigate] = useLocation();
  const leaveMutation = api.useMutation("delete", "/v1/live/{run_id}/seat", {
    onSuccess() {
      queryClient.removeQueries({ queryKey: ["get", "/v1/live"] });
      navigate(getRunPath(runId));
    },
  });
  const [addedActions, setAddedActions] = useState<Api["ActionRequest"][]>([]);
  const latestResults = update?.frame?.results.join(" · ");
  const resetLastAction = actionMutation.isSuccess ? actionMutation.reset : undefined;
  // An order whose result has been shown must not reappear as pending.
  useEffect(() => {
    if (latestResults) resetLastAction?.();
  }, [latestResults, resetLastAction]);
  if (!update?.frame || !briefing) return <QueryPlaceholder query={{ error }} />;

  const actor = update.frame.me;
  const isOver = connection === "over";
  const isDead = live.isActorDead(update.frame, actor);
  const canAct = connection === "live" && !isDead;
  const submitAction = (action: Api["ActionRequest"]) => {
    if (canAct) actionMutation.mutate({ params, body: [...addedActions, action] });
    setAddedActions([]);
  };
  const lastAction = actionMutation.isSuccess && actionMutation.variables.body[0];
  const status = update.queued?.length
    ? `Waiting for your next turn: ${update.queued.map(formatIdentifier).join(", ")}`
    : latestResults ||
      (lastAction ? `Ordered: ${formatAction(lastAction.name, lastAction.arguments)}` : live.playerHint);
  return (
    <EpisodeLayout
      title={`You are ${actor}`}
      runId={runId}
      detail="You see only what your character perceives. All that you say and do is recorded, and others can read it."
      badges={
        <>
          <StateBadge state={connection} />
          <KindBadges kinds={["human"]} />
          {connection === "live" && (
            <button onClick={() => leaveMutation.mutate({ params })}>
              <LogOut /> Leave the seat
            </button>
          )}
        </>
      }
    >
      <live.Viewport
        frame={update.frame}
        tick={tick}
        getTick={getTick}
        followedId={actor}
        getBrainName={() => "you"}
        onAct={submitAction}
      >
        {isOver ? (
          <WorldEndedOverlay href={getEpisodePath(`${runId}.0`)}>This world has stopped</WorldEndedOverlay>
        ) : (
          <p className="hint overlay" role="status">
            {connection === "reconnecting"
              ? "The server does not answer. Reconnecting…"
              : isDead
                ? "You have died. The whole world opens when it ends."
                : status}
          </p>
        )}
      </live.Viewport>
      <aside className="panel" aria-label="Your seat">
        <div className="scroll">
          <details open>
            <summary>Your goal and the rules</summary>
            <Preformatted>{briefing.instructions}</Preformatted>
          </details>
          <h2>Act</h2>
          <ErrorNotice error={actionMutation.error ?? leaveMutation.error} />
          <fieldset disabled={!canAct}>
            <ActionForm
              tools={briefing.tools}
              onAct={submitAction}
              onAdd={(action) => setAddedActions([...addedActions, action])}
              canAdd={addedActions.length + 1 < MAX_ACTION_COUNT}
            />
            {addedActions.length > 0 && (
              <small>
                Sent with your next action:{" "}
                {addedActions.map(({ name }) => formatIdentifier(name)).join(", ")}
              </small>
            )}
          </fieldset>
          <section className="stack full-height" aria-label="Observation">
            <h2>What a model would read</h2>
            <Preformatted>{update.observation ?? ""}</Preformatted>
          </section>
        </div>
      </aside>
    </EpisodeLayout>
  );
}
