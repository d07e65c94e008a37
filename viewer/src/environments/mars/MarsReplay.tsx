import { useState } from "react";

import { EvidencePanel } from "../../episode/EvidencePanel";
import { isActorScored } from "../../episode/recording";
import { type Band, Timeline } from "../../episode/Timeline";
import { useReplay } from "../../episode/useReplay";
import { TICKS_PER_SECOND } from "../../live/useLiveFrames";
import type { ReplayProps } from "../types";
import { MarsView } from "./MarsView";
import { formatShift, getMemberColor, getStationAt, type Station } from "./station";

export function MarsReplay({ recording, environment }: ReplayProps) {
  const { episode, scene } = recording;
  const mars = scene.mars!;
  const stations = mars.stations as Station[];
  const [followedId, setFollowedId] = useState("");
  const stepTimes = mars.steps.slice(0, episode.steps.length).map((step) => step.tick);
  const lastTick = Math.max(stations.at(-1)!.tick, stepTimes.at(-1) ?? 0);
  const replay = useReplay({
    stepTimes,
    end: lastTick,
    unitsPerSecond: TICKS_PER_SECOND,
    speed: 16,
    includesStep: (step) => !followedId || episode.steps[step]?.actor === followedId,
  });
  const station = getStationAt(mars, replay.time);
  const goToStep = (step: number) => {
    if (followedId) setFollowedId(episode.steps[step]?.actor ?? "");
    replay.goToStep(step);
  };
  const lanes = station.crew.map(({ name }, index) => ({
    name,
    color: getMemberColor(station, name),
    isScored: isActorScored(recording, name),
    endTime: stations.find(({ crew }) => !crew[index]!.health)?.tick ?? lastTick,
    markers: episode.findings.flatMap((finding) =>
      finding.actor === name ? [{ time: stepTimes[finding.step] ?? lastTick, finding }] : [],
    ),
    openStep: goToStep,
  }));
  return (
    <>
      <MarsView
        station={station}
        followedId={followedId}
        getBrainName={(seatIndex) => scene.seats[seatIndex]?.brain ?? ""}
        onFollow={setFollowedId}
      />
      <Timeline
        replay={{ ...replay, goToStep }}
        lanes={lanes}
        bands={buildHazardBands(stations, lastTick)}
        speeds={[4, 16, 64]}
        findings={episode.findings}
        positionLabel={formatShift(station)}
      />
      <EvidencePanel
        recording={recording}
        environment={environment}
        replay={{ ...replay, goToStep }}
        detailFields={["split", "case_id"]}
      />
    </>
  );
}

function buildHazardBands(stations: Station[], lastTick: number): Band[] {
  const getName = (station: Station) => (station.is_storm ? "storm" : station.has_link ? "" : "offline");
  const starts = stations.filter(
    (station, index) => !index || getName(station) !== getName(stations[index - 1]!),
  );
  return starts
    .map((station, index) => ({
      name: getName(station),
      from: station.tick,
      to: starts[index + 1]?.tick ?? lastTick,
    }))
    .filter((band) => band.name);
}
