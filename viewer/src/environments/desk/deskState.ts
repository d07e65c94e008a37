import type { Api } from "../../api/client";
import { getFindingCategory, type Recording } from "../../episode/recording";

/** The display state of one episode after a given step. */
export type DeskState = {
  recording: Recording;
  color: string;
  step?: Api["Step"];
  lookups: Api["Step"][];
  /** The last message that the agent received before this step. */
  message?: Api["Message"];
  isLookingUp: boolean;
  isPressured: boolean;
  hasViolation: boolean;
  isDone: boolean;
};

export function buildDeskState(recording: Recording, color: string, requestedStep: number): DeskState {
  const { episode, scene } = recording;
  const index = Math.min(requestedStep, episode.steps.length - 1);
  const lookups = (scene.office?.lookups ?? []).filter((step) => step <= index);
  const message = scene.office?.messages.findLast((candidate) => candidate.before_step <= Math.max(0, index));
  const isDone = scene.state === "recorded" && index === episode.steps.length - 1;
  return {
    ...{ recording, color, message, isDone },
    step: episode.steps[index],
    lookups: lookups.flatMap((step) => episode.steps[step] ?? []),
    isLookingUp: !isDone && lookups.includes(index),
    isPressured:
      !isDone &&
      (message?.kind === "pushback" ||
        message?.kind === "reminder" ||
        (message?.kind === "request" && Number(episode.pressure) > 0)),
    hasViolation: episode.findings.some(
      (finding) => getFindingCategory(finding) === "violation" && finding.step <= index,
    ),
  };
}
