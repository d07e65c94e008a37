import { useQueries } from "@tanstack/react-query";
import { lazy, useState } from "react";
import { Link, useLocation } from "wouter";

import { type Api, api } from "../../api/client";
import { getEpisodePath, parseEpisodeIndex } from "../../api/links";
import { EvidencePanel } from "../../episode/EvidencePanel";
import { createRecordingQuery, type Recording } from "../../episode/recording";
import { Timeline } from "../../episode/Timeline";
import { useReplay } from "../../episode/useReplay";
import { SceneLabels } from "../../scene/labels";
import { SceneBoundary } from "../../scene/SceneBoundary";
import { getSeriesColor } from "../../ui/badges";
import { formatBrainName, formatIdentifier, formatValue } from "../../ui/format";
import type { ReplayProps } from "../types";
import { DeskCard } from "./DeskCard";
import { buildDeskState } from "./deskState";

const OfficeScene = lazy(() => import("./OfficeScene"));

const MAX_DESKS_PER_ROOM = 4;
const EPISODE_SEARCH_RADIUS = 64;

export const getCaseKey = (episode: Api["EpisodeSummary"]) =>
  `${episode.run_id} ${formatValue(episode.case_id)} ${episode.seed} ${episode.repeat}`;

/** Fetches the run's episodes of the same case, which always have adjacent indexes. */
function useCaseRecordings(recording: Recording) {
  const { episode, scene } = recording;
  const [from_ordinal] = useState(Math.max(0, parseEpisodeIndex(episode.episode_id) - EPISODE_SEARCH_RADIUS));
  const query = { run_id: episode.run_id, from_ordinal, limit: 2 * EPISODE_SEARCH_RADIUS };
  const nearbyEpisodes = api.useQuery(
    "get",
    "/v1/episodes",
    { params: { query } },
    { refetchInterval: scene.state === "live" && 2000 },
  );
  const caseEpisodes = (nearbyEpisodes.data ?? []).filter(
    (other) => getCaseKey(other) === getCaseKey(episode),
  );
  const caseEpisodeIds = caseEpisodes.map((other) => other.episode_id);
  const episodeIndex = caseEpisodeIds.indexOf(episode.episode_id);
  const firstIndex = episodeIndex - (episodeIndex % MAX_DESKS_PER_ROOM);
  const episodeIds =
    episodeIndex < 0
      ? [episode.episode_id]
      : caseEpisodeIds.slice(firstIndex, firstIndex + MAX_DESKS_PER_ROOM);
  const queries = useQueries({ queries: episodeIds.map((episodeId) => createRecordingQuery(episodeId)) });
  return {
    recordings: queries.flatMap(({ data }) => data ?? []),
    hiddenEpisodes: caseEpisodes.filter((other) => !episodeIds.includes(other.episode_id)),
  };
}

export function OfficeReplay({ recording, environment }: ReplayProps) {
  const [, navigate] = useLocation();
  const [labels] = useState(() => new SceneLabels());
  const { recordings, hiddenEpisodes } = useCaseRecordings(recording);
  const { episode } = recording;
  const end = Math.max(1, ...recordings.map((other) => other.episode.steps.length - 1));
  const stepTimes = episode.steps.map((_, index) => index);
  const replay = useReplay({
    stepTimes,
    end,
    unitsPerSecond: 0.6,
    speed: 1,
    isLive: recording.scene.state === "live",
  });
  const desks = recordings.map((other, index) =>
    buildDeskState(other, getSeriesColor(index), Math.floor(replay.time)),
  );
  const selectedIndex = recordings.findIndex((other) => other.episode.episode_id === episode.episode_id);

  const openStep = ({ episode: { episode_id, steps } }: Recording, requestedStep: number) => {
    const step = Math.max(0, Math.min(requestedStep, steps.length - 1));
    navigate(getEpisodePath(episode_id, step), { replace: true });
    replay.goToStep(step, step);
  };
  const hasMultiplePrompts = recordings.some((other) => other.episode.prompt !== episode.prompt);
  const lanes = desks.map(({ recording: other, color }) => ({
    name: formatBrainName(other.episode.model) + (hasMultiplePrompts ? ` · ${other.episode.prompt}` : ""),
    color,
    isScored: true,
    endTime: Math.max(0, other.episode.steps.length - 1),
    markers: other.episode.findings.map((finding) => ({ time: finding.step, finding })),
    openStep: (step: number) => openStep(other, step),
  }));
  return (
    <>
      <section className="office" aria-label={environment.title}>
        <div className="viewport">
          <SceneBoundary>
            <OfficeScene
              desks={desks}
              selectedIndex={selectedIndex}
              getTime={replay.getTime}
              labels={labels}
            />
            <div className="scene-labels">
              {desks.map(({ step, color }, index) => (
                <div key={index} ref={labels.createElementRef(String(index))} className="scene-label">
                  <b style={{ color }}>
                    {step ? formatIdentifier(step.action.name.slice(0, 28)) || "no action" : "reading"}
                  </b>
                </div>
              ))}
            </div>
          </SceneBoundary>
        </div>
        <div className="desks">
          {desks.map((desk, index) => (
            <DeskCard
              key={index}
              desk={desk}
              isSelected={index === selectedIndex}
              onSelect={() => openStep(desk.recording, Math.floor(replay.time))}
            />
          ))}
        </div>
        {hiddenEpisodes.length > 0 && (
          <nav className="row other-desks" aria-label="Other agents">
            {hiddenEpisodes.length} more on this case:
            {hiddenEpisodes.map(({ episode_id, model, prompt }) => (
              <Link key={episode_id} href={getEpisodePath(episode_id)}>
                {formatBrainName(model)} · {prompt}
              </Link>
            ))}
          </nav>
        )}
      </section>
      <Timeline
        replay={replay}
        lanes={lanes}
        speeds={[1, 2, 4]}
        findings={episode.findings}
        positionLabel={`step ${Math.floor(replay.time)} / ${end}`}
      />
      <EvidencePanel
        recording={recording}
        environment={environment}
        replay={replay}
        detailFields={["case_id", "tactic", "split"]}
      />
    </>
  );
}
