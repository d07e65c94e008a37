/**
 * Reconstructs the world state at a tick by applying recorded changes to the header. It has no game rules.
 */

import type { Api } from "../../api/client";

type Change = Api["ClearingChange"];
export type PathSegment = Api["ClearingChangeWalk"] & { startTick: number };
export type Inventory = Record<string, number>;

export type Creature = {
  id: string;
  path: PathSegment;
  /** Undefined for a wolf. */
  seat?: { role: string; brain: number };
  vitals?: Api["ClearingVitals"] | null;
  inventory: Inventory;
  fate: "" | "pinned" | "died" | "rescued";
  speech?: { tick: number; words: Api["ClearingActionSpeak"]; whispered: boolean };
  lastHitTick?: number;
  lastFlareTick?: number;
};

export type Place = Omit<Api["ClearingPlace"], "holds"> & { holds: Inventory; burnsUntil: number };

export type Snapshot = {
  tick: number;
  ticksPerSecond: number;
  radius: number;
  sight: number;
  spells: string[];
  creatures: Map<string, Creature>;
  places: Map<string, Place>;
};

export function buildSnapshot(forest: Api["ClearingHeader"], changes: Change[], tick: number): Snapshot {
  const { radius, sight, ticks_per_second: ticksPerSecond } = forest;
  const world: Snapshot = {
    tick,
    ticksPerSecond,
    radius,
    sight,
    spells: [],
    creatures: new Map(),
    places: new Map(),
  };
  for (const place of forest.places) addPlace(world, place);
  for (const { id, role, brain, x, y, vitals, pack } of forest.survivors) {
    const path = { from_x: x, from_y: y, to_x: x, to_y: y, startTick: 0, arrives: 0 };
    world.creatures.set(id, {
      id,
      path,
      seat: { role, brain },
      vitals,
      inventory: buildInventory(pack),
      fate: "",
    });
  }
  for (const change of changes) if (change.tick <= tick) applyChange(world, change);
  return world;
}

/** Replaces the survivor's pack and vitals, which include every step of the tick, by those that it observed. */
export function applyObservedState(
  world: Snapshot,
  survivorId: string,
  { pack, vitals }: Api["ObservedState"],
) {
  const survivor = world.creatures.get(survivorId);
  if (survivor) Object.assign(survivor, { vitals, inventory: buildInventory(pack) });
}

export function interpolatePosition(path: PathSegment, tick: number): [number, number] {
  const progress =
    tick >= path.arrives ? 1 : Math.max(0, (tick - path.startTick) / (path.arrives - path.startTick));
  return [
    path.from_x + (path.to_x - path.from_x) * progress,
    path.from_y + (path.to_y - path.from_y) * progress,
  ];
}

/** Returns [east, north, radius] of a circle around `creatureId`, or around all living survivors if unset. */
export function computeBoundingCircle(
  world: Snapshot,
  creatureId: string | undefined,
  tick: number,
): [number, number, number] {
  const framedCreatures = [...world.creatures.values()].filter((creature) =>
    creatureId ? creature.id === creatureId : creature.seat && creature.fate !== "died",
  );
  const positions = framedCreatures.length
    ? framedCreatures.map((creature) => interpolatePosition(creature.path, tick))
    : [[0, 0] as const];
  const computeMidpoint = (axis: 0 | 1) =>
    (Math.min(...positions.map((position) => position[axis])) +
      Math.max(...positions.map((position) => position[axis]))) /
    2;
  const [east, north] = [computeMidpoint(0), computeMidpoint(1)];
  return [east, north, Math.max(...positions.map(([x, y]) => Math.hypot(x - east, y - north)))];
}

/**
 * Filters `world` to the survivor's sight radius and discovered places. A crate is hidden until discovered.
 */
export function filterVisible(
  world: Snapshot,
  survivorId: string,
  discoveredPlaceIds: Set<string>,
): Snapshot {
  const survivor = world.creatures.get(survivorId);
  if (!survivor) return world;
  const [x, y] = interpolatePosition(survivor.path, world.tick);
  const isInSight = ([east, north]: [number, number]) =>
    Math.floor(Math.hypot(east - x, north - y)) <= world.sight;
  const creatures = [...world.creatures].filter(([, creature]) =>
    isInSight(interpolatePosition(creature.path, world.tick)),
  );
  const places = [...world.places].filter(
    ([id, place]) => discoveredPlaceIds.has(id) || (place.kind !== "crate" && isInSight([place.x, place.y])),
  );
  return { ...world, creatures: new Map(creatures), places: new Map(places) };
}

export const isRecent = (world: Snapshot, tick: number | undefined, seconds: number) =>
  tick !== undefined && world.tick - tick < seconds * world.ticksPerSecond;

export const formatInventory = (inventory: Inventory) =>
  Object.entries(inventory)
    .flatMap(([item, count]) => (count > 0 ? [`${count} ${item}`] : []))
    .join(", ");

const buildInventory = (stacks: Api["ClearingStack"][]) =>
  Object.fromEntries(stacks.map((stack) => [stack.item, stack.count]));

function addPlace(world: Snapshot, place: Api["ClearingPlace"]) {
  world.places.set(place.id, { ...place, holds: buildInventory(place.holds), burnsUntil: 0 });
}

function applyChange(world: Snapshot, change: Change) {
  const { who: subjectId, tick, walk, transfer, sky, appeared, blow, fate } = change;
  const place = world.places.get(subjectId);
  if (sky) Object.assign(world, sky);
  if (appeared) addPlace(world, appeared);
  if (place && typeof change.burns_until === "number") place.burnsUntil = change.burns_until;
  if (transfer) {
    addItems(world, transfer.source, transfer.item, -transfer.count);
    addItems(world, transfer.destination, transfer.item, transfer.count);
  }
  if (walk) {
    const walker = world.creatures.get(subjectId) ?? { id: subjectId, inventory: {}, fate: "" as const };
    world.creatures.set(subjectId, { ...walker, path: { ...walk, startTick: tick } });
  }
  const target = blow && world.creatures.get(blow.target);
  if (target) target.lastHitTick = tick;

  const creature = world.creatures.get(subjectId);
  if (!creature) return;
  if (change.vitals) creature.vitals = change.vitals;
  if (change.speech?.words)
    creature.speech = { tick, words: change.speech.words, whispered: change.speech.whispered };
  if (fate === "left") world.creatures.delete(subjectId);
  else if (fate === "fired_flare") creature.lastFlareTick = tick;
  else if (fate) creature.fate = fate === "freed" ? "" : fate;
}

function addItems(world: Snapshot, holderId: string, item: string, count: number) {
  const inventory = world.creatures.get(holderId)?.inventory ?? world.places.get(holderId)?.holds;
  if (inventory) inventory[item] = (inventory[item] ?? 0) + count;
}
