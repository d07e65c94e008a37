import type { Api } from "../../api/client";
import type { LiveRenderer, LiveViewportProps } from "../types";
import { createSeatColorLookup, ForestView } from "./ForestView";
import { buildSnapshot } from "./snapshot";

const GATHER_CLICK_RADIUS = 3;

/** Applies all of the frame's changes, even if the local clock lags behind its tick. */
const buildFrameSnapshot = (frame: Api["Frame"]) => buildSnapshot(frame.forest!, frame.changes, Infinity);

function Viewport({ frame, tick, getBrainName, onAct, ...rest }: LiveViewportProps) {
  const world = { ...buildFrameSnapshot(frame), tick };
  const handleGroundClick = (east: number, north: number) => {
    const source = [...world.places.values()].find(
      ({ x, y, kind }) =>
        ["bush", "log"].includes(kind) && Math.hypot(x - east, y - north) <= GATHER_CLICK_RADIUS,
    );
    onAct?.(
      source
        ? { name: "gather", arguments: { place: source.id } }
        : { name: "move", arguments: { to: `${east},${north}` } },
    );
  };
  return (
    <ForestView
      world={world}
      getBrainName={({ seat }) => getBrainName(0, seat?.brain)}
      onGroundClick={onAct && handleGroundClick}
      {...rest}
    />
  );
}

export const clearingLiveRenderer: LiveRenderer = {
  Viewport,
  getActorColor: (frame, actor) => createSeatColorLookup(buildFrameSnapshot(frame))(actor),
  isActorDead: (frame, actor) => buildFrameSnapshot(frame).creatures.get(actor)?.fate === "died",
  playerHint: "Click the ground to walk, or a bush or log to gather.",
};
