import { EventSourceParserStream } from "eventsource-parser/stream";
import { useEffect, useEffectEvent, useState } from "react";

import { type Api, ApiError, isSealedError } from "../api/client";
import { type Clock, getClockTime, startClock, useClockTime } from "../scene/clock";

type OpenStream = (init: {
  parseAs: "stream";
  signal: AbortSignal;
}) => Promise<{ data?: ReadableStream<Uint8Array<ArrayBuffer>> | null }>;

export const TICKS_PER_SECOND = 20;
const RETRY_DELAY_MS = 1500;

/**
 * Adjusts the clock's rate to converge on the latest frame's tick instead of rewinding, so that motion is
 * smooth despite jitter.
 */
export function synchronizeClock(clock: Clock | null, { tick, time_scale }: Api["Frame"]): Clock {
  const tickRate = TICKS_PER_SECOND * time_scale;
  const displayedTick = clock ? getClockTime(clock) : tick;
  const startTick =
    tick - displayedTick > 3 * Math.max(tickRate, 5 * TICKS_PER_SECOND) ? tick : displayedTick;
  // With the fair clock `time_scale` is 0: the tick advances only when a brain replies.
  if (!tickRate)
    return startClock(Math.min(startTick, tick), Math.max(TICKS_PER_SECOND, tick - startTick), tick);
  return startClock(
    startTick,
    Math.max(tickRate / 2, tickRate + (tick - startTick) / 2),
    Math.max(startTick, tick + 1.5 * tickRate),
  );
}

const isPermanentError = (error: unknown) =>
  error instanceof ApiError && error.status < 500 && !isSealedError(error);

/** Reads a frame stream. It reconnects after a failure, and while a visitor's seat hides the episode. */
export function useLiveFrames(openStream: OpenStream) {
  const [update, setUpdate] = useState<Api["LiveUpdate"] | null>(null);
  const [clock, setClock] = useState<Clock | null>(null);
  const [error, setError] = useState<unknown>(null);
  const connect = useEffectEvent(openStream);

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    let lastTick = -1;
    async function consumeStream() {
      const { data } = await connect({ parseAs: "stream", signal });
      const events = data!
        .pipeThrough(new TextDecoderStream())
        .pipeThrough(new EventSourceParserStream())
        .getReader();
      for (let event = await events.read(); !event.done; event = await events.read()) {
        const nextUpdate = JSON.parse(event.value.data) as Api["LiveUpdate"];
        const { frame } = nextUpdate;
        setError(null);
        // Keep displaying the last frame after the world ends.
        setUpdate((previous) =>
          nextUpdate.state === "over" && previous ? { ...previous, state: "over" } : nextUpdate,
        );
        if (frame && frame.tick !== lastTick) setClock((previous) => synchronizeClock(previous, frame));
        lastTick = frame?.tick ?? lastTick;
        if (nextUpdate.state !== "playing") return nextUpdate.state;
      }
      throw new Error("the frame stream closed before the world ended");
    }
    void (async () => {
      while (!signal.aborted) {
        try {
          if ((await consumeStream()) === "over") return;
        } catch (streamError) {
          if (!signal.aborted) setError(streamError);
          if (isPermanentError(streamError)) return;
        }
        await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY_MS));
      }
    })();
    return () => controller.abort();
  }, []);

  const activeClock = clock ?? STOPPED_CLOCK;
  const isOver = update?.state === "over" || isPermanentError(error);
  const connection = isOver ? ("over" as const) : error ? ("reconnecting" as const) : ("live" as const);
  const time = useClockTime(connection === "live" ? activeClock : { ...activeClock, rate: 0 });
  return { update, error, connection, tick: time, getTick: () => getClockTime(activeClock) };
}

const STOPPED_CLOCK = startClock(0, 0, 0);
