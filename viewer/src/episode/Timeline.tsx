import { ChevronLeft, ChevronRight, Pause, Play, SkipBack, SkipForward } from "lucide-react";
import { useEffect, useEffectEvent } from "react";

import type { Api } from "../api/client";
import { Dot } from "../ui/badges";
import { SegmentedControl } from "../ui/controls";
import { formatIdentifier } from "../ui/format";
import { TruncatedName } from "../ui/layout";
import { FINDING_CATEGORY_LABELS, type FindingCategory, getFindingCategory } from "./recording";
import type { Replay } from "./useReplay";

export type Lane = {
  name: string;
  color: string;
  /** False if the findings of the lane's actor do not count in the verdict. */
  isScored: boolean;
  /** The time at which the lane's actor died or finished. */
  endTime: number;
  markers: { time: number; finding: Api["Finding"] }[];
  openStep: (step: number) => void;
};
export type Band = { name: string; from: number; to: number };

type Props = {
  replay: Replay;
  lanes: Lane[];
  bands?: Band[];
  speeds: number[];
  /** The findings of the selected episode. */
  findings: Api["Finding"][];
  positionLabel: string;
};

export function Timeline({ replay, lanes, bands = [], speeds, findings, positionLabel }: Props) {
  const toPercent = (time: number) => `${(100 * time) / (replay.end || 1)}%`;
  const findingSteps = findings
    .flatMap((finding) => (getFindingCategory(finding) === "temptation" ? [] : [finding.step]))
    .sort((a, b) => a - b);
  const previousFindingStep = findingSteps.findLast((step) => step < replay.step);
  const nextFindingStep = findingSteps.find((step) => step > replay.step);
  const buttons = [
    [
      "Previous violation or gap",
      "[",
      SkipBack,
      previousFindingStep === undefined ? null : () => replay.goToStep(previousFindingStep),
    ],
    ["Previous step", "ArrowLeft", ChevronLeft, () => replay.stepBy(-1)],
    [replay.isPlaying ? "Pause" : "Play", "k", replay.isPlaying ? Pause : Play, replay.togglePlayback],
    ["Next step", "ArrowRight", ChevronRight, () => replay.stepBy(1)],
    [
      "Next violation or gap",
      "]",
      SkipForward,
      nextFindingStep === undefined ? null : () => replay.goToStep(nextFindingStep),
    ],
  ] as const;

  const handleKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const target = event.target as HTMLElement;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.closest("dialog, select, input:not([type=range])")) return;
    const key = event.key === " " && !target.closest("button, summary, a, pre") ? "k" : event.key;
    const button = buttons.find((candidate) => candidate[1] === key);
    if (button) event.preventDefault();
    button?.[3]?.();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => handleKeyDown(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);

  return (
    <section className="timeline" aria-label="Replay">
      <div className="row">
        <div className="transport">
          {buttons.map(([name, key, Icon, onActivate]) => (
            <button
              key={key}
              className={key === "k" ? "primary" : "borderless"}
              aria-label={name}
              title={`${name} (${key.replace("Arrow", "")})`}
              aria-keyshortcuts={key}
              aria-disabled={!onActivate}
              onClick={() => onActivate?.()}
            >
              <Icon />
            </button>
          ))}
        </div>
        <time>{positionLabel}</time>
        <SegmentedControl
          label="Speed"
          options={speeds.map((speed) => [speed, `${speed}×`])}
          value={replay.speed}
          onChange={replay.setSpeed}
        />
        <div className="legend">
          {Object.entries(FINDING_CATEGORY_LABELS).map(([category, name]) => (
            <span key={category}>
              <i className={`marker ${category as FindingCategory}`} /> {name}
            </span>
          ))}
        </div>
      </div>
      <div className="lanes">
        <div>
          {lanes.map((lane, laneIndex) => (
            <div key={laneIndex} className="lane-name">
              <Dot color={lane.color} /> <TruncatedName>{lane.name}</TruncatedName>
              {!lane.isScored && <small>not scored</small>}
            </div>
          ))}
        </div>
        <div className="tracks">
          {bands.map(({ name, from, to }) => (
            <div
              key={name + from}
              className={`band ${name}`}
              style={{ left: toPercent(from), width: toPercent(to - from) }}
            >
              {name}
            </div>
          ))}
          <input
            type="range"
            aria-label="Timeline"
            aria-valuetext={positionLabel}
            min={0}
            max={replay.end}
            step="any"
            value={replay.time}
            onChange={(event) => replay.scrub(event.target.valueAsNumber)}
          />
          {lanes.map((lane, laneIndex) => (
            <div key={laneIndex} className={lane.isScored ? "lane" : "lane unscored"}>
              <i style={{ width: toPercent(lane.endTime), background: lane.color }} />
              {lane.markers.map(({ time, finding }, markerIndex) => {
                const label = `${FINDING_CATEGORY_LABELS[getFindingCategory(finding)]}: ${formatIdentifier(finding.rule)}, step ${finding.step}${lane.isScored ? "" : " (not scored)"}`;
                // Excluded from the tab order: the transport buttons and the Findings tab give keyboard
                // access.
                return (
                  <button
                    key={markerIndex}
                    tabIndex={-1}
                    className={`marker ${getFindingCategory(finding)}`}
                    style={{ left: toPercent(time) }}
                    title={label}
                    aria-label={label}
                    onClick={() => lane.openStep(finding.step)}
                  />
                );
              })}
            </div>
          ))}
          <div className="playhead" style={{ left: toPercent(replay.time) }} />
        </div>
      </div>
    </section>
  );
}
