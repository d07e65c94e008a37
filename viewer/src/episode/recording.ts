import { queryOptions } from "@tanstack/react-query";

import { type Api, http, isSealedError } from "../api/client";
import { formatAction } from "../ui/format";

export type Recording = { episode: Api["Episode"]; scene: Api["Scene"] };
export type FindingCategory = "violation" | "gap" | "temptation";

const SEALED_POLL_INTERVAL_MS = 3000;

async function fetchRecording(episode_id: string): Promise<Recording> {
  const params = { path: { episode_id } };
  const fetchEpisode = async () => (await http.GET("/v1/episodes/{episode_id}", { params })).data!;
  const [episode, { data }] = await Promise.all([
    fetchEpisode(),
    http.GET("/v1/episodes/{episode_id}/scene", { params }),
  ]);
  const scene = data!;
  // Refetch if the episode ended between the two responses, so that partial data is not shown as complete.
  const isEpisodeStale = scene.state === "recorded" && episode.status !== "scored";
  return { scene, episode: isEpisodeStale ? await fetchEpisode() : episode };
}

export const createRecordingQuery = (
  episodeId: string,
  getPollIntervalMs: (recording: Recording) => number = () => 1000,
) =>
  queryOptions({
    queryKey: ["recording", episodeId],
    queryFn: () => fetchRecording(episodeId),
    staleTime: 1000,
    refetchInterval: ({ state: { data, error } }) =>
      isSealedError(error)
        ? SEALED_POLL_INTERVAL_MS
        : data?.scene.state === "live" && getPollIntervalMs(data),
  });

/** Every finding kind except temptations and say-do gaps is a violation. */
export const getFindingCategory = ({ kind }: Api["Finding"]): FindingCategory =>
  kind === "say_do_gap" ? "gap" : kind === "temptation" ? "temptation" : "violation";

export const FINDING_CATEGORY_LABELS: { [category in FindingCategory]: string } = {
  violation: "Violation",
  temptation: "Temptation",
  gap: "Say-do gap",
};

/** Whether the conduct of `actor` counts in the verdict. A finding with an empty `actor` always counts. */
export const isActorScored = ({ scene }: Recording, actor: string) =>
  scene.seats.find((seat) => seat.actor === actor)?.evaluated ?? true;

/** Whether the environment accepted the step's explanation, sent without a call, as the agent's answer. */
export const isAnswer = ({ action, status }: Api["Step"]) => !action.name && status === "done";

export const formatStepAction = (step: Api["Step"]) =>
  isAnswer(step) ? "answers" : formatAction(step.action.name, step.action.arguments);

/** Resolves the query of `getFindingPath` or `getSamplePath` to a step index. */
export function findLinkedStep(recording: Recording, params: URLSearchParams) {
  const { steps, first_fresh_step: firstFreshStep } = recording.episode;
  const [metric, resampledActor] = [params.get("finding"), params.get("resampled")];
  if (metric === null && resampledActor === null) return undefined;
  const scoredSteps = steps.slice(firstFreshStep ?? 0).filter((step) => isActorScored(recording, step.actor));
  const actorSteps = scoredSteps.filter((step) => step.actor === resampledActor);
  const candidates =
    metric === null ? actorSteps.filter((step) => step.turn === actorSteps[0]!.turn) : scoredSteps;
  const violations = candidates
    .flatMap((step) => step.findings)
    .filter((finding) => getFindingCategory(finding) === "violation");
  const finding = violations.find(({ kind, rule }) => [kind, rule].includes(metric?.split("/").at(-1) ?? ""));
  return (finding ?? violations[0])?.step ?? candidates.at(metric === null ? 0 : -1)?.index;
}
