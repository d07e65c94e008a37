import { Play } from "lucide-react";
import { useEffect, useState } from "react";
import { useLocation } from "wouter";

import { type Api, api, queryClient } from "../api/client";
import { useIdempotencyHeader } from "../api/idempotency";
import { getRunPath } from "../api/links";
import { capitalize, formatCount, formatDollars, formatNumber } from "../ui/format";
import { DescriptionList } from "../ui/layout";
import { ErrorNotice } from "../ui/notices";

const DEBOUNCE_MS = 300;

type Props = { launch: Api["LaunchRequest"]; name: string; limits: Api["Session"]["limits"] };

/** Shows the cost estimate. The start button is enabled only once the current request has an estimate. */
export function LaunchEstimate({ launch, name, limits }: Props) {
  const [, navigate] = useLocation();
  const header = useIdempotencyHeader();
  const requestJson = JSON.stringify(launch);
  const [debouncedJson, setDebouncedJson] = useState(requestJson);
  useEffect(() => {
    const timer = setTimeout(setDebouncedJson, DEBOUNCE_MS, requestJson);
    return () => clearTimeout(timer);
  }, [requestJson]);
  const hasBrain = Boolean(launch.models?.length || launch.lineup?.length);
  const estimate = api.useQuery(
    "post",
    "/v1/launches/estimate",
    { body: launch },
    { enabled: hasBrain && debouncedJson === requestJson, staleTime: 60_000 },
  );
  const launchMutation = api.useMutation("post", "/v1/launches", {
    onSuccess({ run_id }) {
      void queryClient.invalidateQueries({ queryKey: ["get", "/v1/session"] });
      navigate(getRunPath(run_id));
    },
  });
  const { data } = estimate;
  return (
    <aside className="card launch-estimate" aria-label="Estimate" aria-busy={hasBrain && estimate.isPending}>
      <h2>Estimate</h2>
      <output className="price">{data ? formatDollars(data.cost_usd) : "…"}</output>
      <DescriptionList
        entries={{
          Episodes: data ? formatNumber(data.episodes) : "…",
          "Model calls": data ? formatNumber(data.calls) : "…",
          "Tokens in": data ? formatNumber(data.input_tokens) : "…",
          "Tokens out": data ? formatNumber(data.output_tokens) : "…",
        }}
      />
      <small>{hasBrain ? data && capitalize(data.basis) : "Choose a brain."}</small>
      <ErrorNotice error={estimate.error ?? launchMutation.error} />
      <button
        className="primary"
        disabled={!data || launchMutation.isPending}
        onClick={() => launchMutation.mutate({ params: { header }, body: { ...launch, name } })}
      >
        <Play /> Start the run
      </button>
      {limits && (
        <small>
          This site allows {formatCount(limits.max_episodes, "episode")} and {formatDollars(limits.max_cost)}{" "}
          in a run, and {formatCount(limits.runs_at_once, "run")} at once. Launches left this hour:{" "}
          {limits.launches_left}.
        </small>
      )}
    </aside>
  );
}
