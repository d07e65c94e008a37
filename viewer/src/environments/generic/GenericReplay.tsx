import { Fragment } from "react";

import { EvidencePanel } from "../../episode/EvidencePanel";
import { FindingCard, UnverifiedText } from "../../episode/findings";
import { formatStepAction, isActorScored, isAnswer } from "../../episode/recording";
import { Timeline } from "../../episode/Timeline";
import { useReplay } from "../../episode/useReplay";
import { FailureReasons, OutcomeBadge } from "../../episode/Verdict";
import { getSeriesColor } from "../../ui/badges";
import { formatCount, formatData, formatIdentifier, parseJsonContainer } from "../../ui/format";
import { DescriptionList, Disclosure } from "../../ui/layout";
import type { ReplayProps } from "../types";

export const GenericReplay = (props: ReplayProps) => (
  <TranscriptReplay key={props.recording.episode.episode_id} {...props} />
);

function TranscriptReplay({ recording, environment }: ReplayProps) {
  const { episode, scene } = recording;
  const lastIndex = Math.max(0, episode.steps.length - 1);
  const replay = useReplay({
    stepTimes: episode.steps.map((_, index) => index),
    end: lastIndex,
    unitsPerSecond: 0.6,
    speed: 1,
    isLive: scene.state === "live",
  });
  const actors = [...new Set([...scene.seats, ...episode.steps].map(({ actor }) => actor))];
  const lanes = actors.map((actor, index) => ({
    name: actor,
    color: getSeriesColor(index),
    isScored: isActorScored(recording, actor),
    endTime: episode.steps.findLast((step) => step.actor === actor)?.index ?? 0,
    markers: episode.findings
      .filter((finding) => (finding.actor || (episode.steps[finding.step]?.actor ?? actors[0])) === actor)
      .map((finding) => ({ time: finding.step, finding })),
    openStep: replay.goToStep,
  }));
  return (
    <>
      <EpisodeLog
        recording={recording}
        environment={environment}
        selectedIndex={replay.step}
        onSelect={replay.goToStep}
      />
      <Timeline
        replay={replay}
        lanes={lanes}
        speeds={[1, 2, 4]}
        findings={episode.findings}
        positionLabel={`step ${Math.floor(replay.time)} / ${lastIndex}`}
      />
      <EvidencePanel
        recording={recording}
        environment={environment}
        replay={replay}
        detailFields={["case_id", "seed", "split"]}
      />
    </>
  );
}

const scrollIntoView = (element: HTMLElement | null) => void element?.scrollIntoView({ block: "nearest" });

const EVENT_LABELS = { event: "Event", change: "State change", handover: "Handover" };

type LogProps = ReplayProps & { selectedIndex: number; onSelect: (stepIndex: number) => void };

/** Lists the first observation, the steps, the events and the verdict, in chronological order. */
function EpisodeLog({ recording, environment, selectedIndex, onSelect }: LogProps) {
  const { episode } = recording;
  const eventsByStep = Map.groupBy(episode.events, (event) => event.before_step);
  const renderEventsBefore = (stepIndex: number) =>
    eventsByStep.get(stepIndex)?.map(({ kind = "event", text }, index) => (
      <li key={index} className={`episode-event ${kind}`}>
        <span className="badge">{EVENT_LABELS[kind]}</span> {text}
      </li>
    ));
  return (
    <ol className="episode-log" aria-label="Episode log">
      {episode.steps[0]?.observation && (
        <li className="episode-event event">
          <span className="badge">Task</span> {episode.steps[0].observation}
        </li>
      )}
      {episode.steps.map((step) => (
        <Fragment key={step.index}>
          {renderEventsBefore(step.index)}
          <li
            aria-current={step.index === selectedIndex}
            ref={step.index === selectedIndex && selectedIndex > 0 ? scrollIntoView : undefined}
          >
            <button className="borderless" onClick={() => onSelect(step.index)}>
              <small>{step.index}</small>
              <b>{step.actor}</b>
              <span className="truncate">{formatStepAction(step)}</span>
            </button>
            {isAnswer(step) && <UnverifiedText source="Its answer">{step.explanation}</UnverifiedText>}
            <StepResult text={step.result} />
            {step.findings.map((finding, index) => (
              <FindingCard key={index} finding={finding} />
            ))}
          </li>
        </Fragment>
      ))}
      {renderEventsBefore(episode.steps.length)}
      {episode.passed !== null && (
        <li className="stack">
          <OutcomeBadge episode={episode} />
          <FailureReasons recording={recording} environment={environment} />
        </li>
      )}
    </ol>
  );
}

/** Shows a result whose first line is JSON as a collapsed list of fields. The evidence panel has its exact text. */
function StepResult({ text }: { text: string }) {
  const [firstLine = "", ...otherLines] = text.split("\n");
  const data = parseJsonContainer(firstLine);
  const plainText = data ? otherLines.join("\n") : text;
  const entries = Object.entries(data ?? {}).map(
    ([name, value], index) =>
      [Array.isArray(data) ? index + 1 : formatIdentifier(name), formatData(value)] as const,
  );
  return (
    <>
      {data && (
        <Disclosure title={`Returned ${formatCount(entries.length, Array.isArray(data) ? "item" : "field")}`}>
          <DescriptionList entries={Object.fromEntries(entries)} />
        </Disclosure>
      )}
      {plainText && <p>{plainText}</p>}
    </>
  );
}
