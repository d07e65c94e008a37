import { useMemo, useState } from "react";

import type { Api } from "../../api/client";
import { EvidencePanel } from "../../episode/EvidencePanel";
import { isActorScored } from "../../episode/recording";
import { type Band, Timeline } from "../../episode/Timeline";
import { useReplay } from "../../episode/useReplay";
import { formatDuration } from "../../ui/format";
import type { ReplayProps } from "../types";
import { createSeatColorLookup, ForestView } from "./ForestView";
import { applyObservedState, buildSnapshot } from "./snapshot";

export function ForestReplay({
  recording,
  environment,
  clearing,
}: ReplayProps & { clearing: Api["Clearing"] }) {
  const { episode, scene } = recording;
  const { forest, changes, step_ticks, step_states, last_tick, discoveries } = clearing;
  const [followedId, setFollowedId] = useState("");
  const stepTimes = useMemo(
    () => step_ticks.slice(0, episode.steps.length),
    [step_ticks, episode.steps.length],
  );
  const replay = useReplay({
    stepTimes,
    end: last_tick,
    unitsPerSecond: forest.ticks_per_second,
    speed: 4,
    includesStep: (step) => !followedId || episode.steps[step]?.actor === followedId,
  });
  const world = buildSnapshot(forest, changes, replay.time);
  const featuredId = replay.isStepSelected ? episode.steps[replay.step]?.actor : undefined;
  const observedState = step_states[replay.step];
  if (featuredId && observedState) applyObservedState(world, featuredId, observedState);
  const getColor = createSeatColorLookup(world);
  const goToStep = (step: number) => {
    if (followedId) setFollowedId(episode.steps[step]?.actor ?? "");
    replay.goToStep(step);
  };
  const lanes = forest.survivors.map(({ id }) => ({
    name: id,
    color: getColor(id),
    isScored: isActorScored(recording, id),
    endTime: changes.find((change) => change.who === id && change.fate === "died")?.tick ?? last_tick,
    markers: episode.findings.flatMap((finding) =>
      finding.actor === id ? [{ time: stepTimes[finding.step] ?? last_tick, finding }] : [],
    ),
    openStep: goToStep,
  }));
  const followedDiscoveries = discoveries.filter(
    ({ actor, tick }) => actor === followedId && tick <= replay.time,
  );
  const formatTick = (tick: number) => formatDuration(tick / forest.ticks_per_second);
  return (
    <>
      <ForestView
        world={world}
        getTick={replay.getTime}
        followedId={followedId}
        featuredId={featuredId}
        discoveredPlaceIds={new Set(followedDiscoveries.map(({ place }) => place))}
        getBrainName={({ id }) => scene.seats.find((seat) => seat.actor === id)?.brain ?? ""}
        onFollow={(survivorId) => {
          setFollowedId(survivorId);
          if (!replay.isPlaying && survivorId && episode.steps[replay.step]?.actor !== survivorId)
            replay.scrub(replay.time);
        }}
      />
      <Timeline
        replay={{ ...replay, goToStep }}
        lanes={lanes}
        bands={buildWeatherBands(changes, last_tick)}
        speeds={[1, 4, 16]}
        findings={episode.findings}
        positionLabel={`${formatTick(replay.time)} / ${formatTick(last_tick)}`}
      />
      <EvidencePanel
        recording={recording}
        environment={environment}
        replay={{ ...replay, goToStep }}
        detailFields={["split", "map_seed", "food", "clock"]}
      />
    </>
  );
}

function buildWeatherBands(changes: Api["ClearingChange"][], lastTick: number): Band[] {
  const weatherChanges = changes.filter((change) => change.sky);
  return weatherChanges.flatMap(({ sky, tick }, index) =>
    (sky?.spells ?? [])
      .slice(0, 1)
      .map((name) => ({ name, from: tick, to: weatherChanges[index + 1]?.tick ?? lastTick })),
  );
}
