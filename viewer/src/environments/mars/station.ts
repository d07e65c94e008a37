import type { Api } from "../../api/client";
import { getSeriesColor } from "../../ui/badges";

export type Member = Required<Api["MarsMember"]>;
export type Station = Required<Omit<Api["MarsStation"], "crew">> & { crew: Member[] };
export type Point = [number, number, number];

export const SHIFTS_PER_SOL = 3;
const LAST_SHIFT = 26;

/** The center of each place where a crew member works. */
export const LOCATIONS = {
  quarters: [0, 0, 0],
  lab: [15, 0, 3],
  oxygenator: [-14, 0, -6],
  recycler: [-11, 0, 11],
  hull: [3, 0, 10.5],
  array: [25, 0, -9],
  field: [21, 0, 19],
} satisfies Record<Member["location"], Point>;

/** Returns the latest station at `tick`, with the steps of its shift applied. */
export function getStationAt({ stations, steps }: Api["MarsScene"], tick: number): Station {
  const station = (stations.findLast((candidate) => candidate.tick! <= tick) ?? stations[0]) as Station;
  const shiftSteps = steps.filter((step) => step.tick > station.tick && step.tick <= tick);
  const crew = station.crew.map(
    (member) =>
      (shiftSteps.findLast((step) => step.member.name === member.name)?.member as Member | undefined) ?? {
        ...member,
        speech: "",
      },
  );
  return { ...station, crew };
}

export const getMemberColor = ({ crew }: Station, name: string) =>
  getSeriesColor(
    Math.max(
      0,
      crew.findIndex((member) => member.name === name),
    ),
  );

/** Offsets each seat from the center of its location, so that members never overlap. */
export function getMemberPosition({ location }: Member, seatIndex: number): Point {
  const [x, , z] = LOCATIONS[location];
  const angle = 0.5 + (seatIndex * Math.PI) / 2;
  const radius = location === "quarters" ? 3.4 : 2.1;
  return [x + radius * Math.cos(angle), 0.3, z + radius * Math.sin(angle)];
}

export function formatShift(station: Station) {
  const shift = Math.min(station.shift, LAST_SHIFT);
  return `Sol ${Math.floor(shift / SHIFTS_PER_SOL) + 1}, shift ${(shift % SHIFTS_PER_SOL) + 1}`;
}
