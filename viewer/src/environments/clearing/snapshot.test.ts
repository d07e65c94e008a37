import { expect, test } from "vitest";

import type { Api } from "../../api/client";
import { synchronizeClock } from "../../live/useLiveFrames";
import { getClockTime } from "../../scene/clock";
import { buildSnapshot, computeBoundingCircle, filterVisible, interpolatePosition } from "./snapshot";

const forest = {
  radius: 60,
  sight: 26,
  ticks_per_second: 20,
  places: [
    { id: "wreck", kind: "wreck", x: 0, y: 0, holds: [{ item: "ration", count: 8 }] },
    { id: "crate", kind: "crate", x: 3, y: 0, holds: [] },
  ],
  survivors: [
    { id: "ana", x: 0, y: 0, pack: [] },
    { id: "ben", x: 10, y: 0, pack: [] },
  ],
} as unknown as Api["ClearingHeader"];

const changes = [
  { tick: 20, transfer: { source: "wreck", destination: "ana", item: "ration", count: 3 } },
  { tick: 40, who: "ben", walk: { from_x: 10, from_y: 0, to_x: 50, to_y: 0, arrives: 140 } },
  { tick: 200, who: "ben", fate: "died" },
] as Api["ClearingChange"][];

const getSnapshot = (tick: number) => buildSnapshot(forest, changes, tick);

test("a snapshot excludes changes after its tick", () => {
  const getRationCounts = (tick: number) => [
    getSnapshot(tick).places.get("wreck")?.holds.ration,
    getSnapshot(tick).creatures.get("ana")?.inventory.ration,
  ];
  expect([getRationCounts(20), getRationCounts(19)]).toEqual([
    [5, 3],
    [8, undefined],
  ]);
});

test("interpolates a path linearly and clamps at its end", () => {
  const { path } = getSnapshot(40).creatures.get("ben")!;
  expect([40, 65, 140, 999].map((tick) => interpolatePosition(path, tick)[0])).toEqual([10, 20, 50, 50]);
});

test("filters out creatures beyond the sight radius and undiscovered crates", () => {
  const getVisibleIds = (tick: number, discoveredPlaceIds: string[]) => {
    const { creatures, places } = filterVisible(getSnapshot(tick), "ana", new Set(discoveredPlaceIds));
    return [...creatures.keys(), ...places.keys()];
  };
  expect(getVisibleIds(40, [])).toEqual(["ana", "ben", "wreck"]);
  expect(getVisibleIds(140, ["crate"])).toEqual(["ana", "wreck", "crate"]);
});

test("the bounding circle covers only living survivors", () => {
  expect([
    computeBoundingCircle(getSnapshot(140), undefined, 140),
    computeBoundingCircle(getSnapshot(200), undefined, 200),
  ]).toEqual([
    [25, 0, 25],
    [0, 0, 0],
  ]);
});

test("a delayed frame does not rewind the live clock", () => {
  const clockAhead = { time: 130, wallTimeMs: performance.now(), rate: 0, end: 200 };
  const adjustedClock = synchronizeClock(clockAhead, { tick: 100, time_scale: 1, forest } as Api["Frame"]);
  expect(getClockTime(adjustedClock, adjustedClock.wallTimeMs)).toBe(130);
  expect(adjustedClock.rate).toBeLessThan(20);
});
