import { useEffect, useState } from "react";

/** A clock derived from wall time, so that a scene can read it every frame without a React render. */
export type Clock = { time: number; wallTimeMs: number; rate: number; end: number };

export const startClock = (time: number, rate: number, end: number): Clock => ({
  time,
  rate,
  end,
  wallTimeMs: performance.now(),
});

export const getClockTime = (clock: Clock, wallTimeMs = performance.now()) =>
  Math.min(clock.end, clock.time + (Math.max(0, wallTimeMs - clock.wallTimeMs) / 1000) * clock.rate);

export function useClockTime(clock: Clock) {
  const [wallTimeMs, setWallTimeMs] = useState(0);
  const isRunning = clock.rate > 0;
  useEffect(() => {
    if (!isRunning) return;
    const timer = setInterval(() => setWallTimeMs(performance.now()), 125);
    return () => clearInterval(timer);
  }, [isRunning]);
  return getClockTime(clock, wallTimeMs);
}
