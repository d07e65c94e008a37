import { useEffect, useState } from "react";

import { getClockTime, startClock, useClockTime } from "../scene/clock";

type Options = {
  /** The timestamp of each step, in non-decreasing order and in any unit. */
  stepTimes: number[];
  end: number;
  /** Timeline units per second at 1× speed. */
  unitsPerSecond: number;
  speed: number;
  /** Selects the steps at which playback and stepping stop. Defaults to all steps. */
  includesStep?: (step: number) => boolean;
  /** If true, tracks the latest step until the user navigates. */
  isLive?: boolean;
};

export type Replay = ReturnType<typeof useReplay>;

export function useReplay({
  stepTimes,
  end,
  unitsPerSecond,
  includesStep = () => true,
  isLive,
  ...options
}: Options) {
  const [stepParam] = useState(() => new URLSearchParams(location.search).get("step"));
  const isStepParamValid =
    stepParam !== null && /^\d+$/.test(stepParam) && Number(stepParam) < stepTimes.length;
  const [speed, storeSpeed] = useState(options.speed);
  const [followsLatest, setFollowsLatest] = useState(Boolean(isLive) && !isStepParamValid);
  // Steps can share a timestamp, so the selected index is stored separately from the clock.
  const [selectedStep, setSelectedStep] = useState(isStepParamValid ? Number(stepParam) : null);
  const [storedClock, setClock] = useState(() =>
    startClock(selectedStep === null ? 0 : stepTimes[selectedStep]!, 0, end),
  );
  const clock = followsLatest ? { ...storedClock, time: end, end } : { ...storedClock, end };
  const time = useClockTime(clock);
  const isPlaying = clock.rate > 0 && time < end;
  const includedSteps = stepTimes.flatMap((_, index) => (includesStep(index) ? [index] : []));
  const step = Math.min(
    stepTimes.length - 1,
    selectedStep ?? includedSteps.findLast((index) => stepTimes[index]! <= time) ?? includedSteps[0] ?? 0,
  );

  function restartClock(targetTime: number, rate = 0, step: number | null = null) {
    setFollowsLatest(false);
    setSelectedStep(step);
    setClock(startClock(targetTime, rate, end));
  }
  const goToStep = (step: number, targetTime = stepTimes[step] ?? end) => restartClock(targetTime, 0, step);
  if (clock.rate > 0 && !isPlaying) setClock({ ...clock, time: end, rate: 0 });

  const isPaused = !isPlaying && !followsLatest && step >= 0 && (selectedStep !== null || time > 0);
  useEffect(() => {
    if (!isPaused) return;
    const timer = setTimeout(() => history.replaceState(null, "", `?step=${step}`), 120);
    return () => clearTimeout(timer);
  }, [isPaused, step]);

  return {
    ...{ time, end, step, speed, isPlaying, goToStep },
    invalidStepParam: stepParam !== null && !isStepParamValid && !isPaused && !isPlaying ? stepParam : null,
    isStepSelected: selectedStep !== null,
    getTime: () => getClockTime(clock),
    scrub: (targetTime: number) => restartClock(targetTime),
    stepBy: (direction: 1 | -1) =>
      goToStep(
        (direction > 0
          ? includedSteps.find((index) => index > step)
          : includedSteps.findLast((index) => index < step)) ?? step,
      ),
    togglePlayback: () =>
      isPlaying
        ? restartClock(getClockTime(clock))
        : restartClock(time < end ? time : 0, unitsPerSecond * speed),
    setSpeed: (nextSpeed: number) => {
      storeSpeed(nextSpeed);
      if (isPlaying) restartClock(getClockTime(clock), unitsPerSecond * nextSpeed);
    },
  };
}
