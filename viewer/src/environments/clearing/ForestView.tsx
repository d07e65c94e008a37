import { CloudLightning, Moon, Plane, Snowflake, Sun } from "lucide-react";
import { lazy, type ReactNode, useState } from "react";

import { SceneLabels } from "../../scene/labels";
import { SceneBoundary } from "../../scene/SceneBoundary";
import { getSeriesColor } from "../../ui/badges";
import { capitalize, formatDuration, formatIdentifier } from "../../ui/format";
import { ForestMap } from "./ForestMap";
import type { SceneProps } from "./ForestScene";
import { type Creature, filterVisible, isRecent, type Snapshot } from "./snapshot";
import { SurvivorCard } from "./SurvivorCard";

const ForestScene = lazy(() => import("./ForestScene"));

const WEATHER_ICONS = { plane: Plane, night: Moon, storm: CloudLightning, cold: Snowflake };
const SPEECH_DURATION_SECONDS = 7;

type Props = Pick<SceneProps, "world" | "getTick" | "followedId" | "featuredId" | "onGroundClick"> & {
  getBrainName: (survivor: Creature) => string;
  /** Omitted in a player's view, where the gateway has already filtered `world` by visibility. */
  onFollow?: (survivor: string) => void;
  /** IDs of the places that the followed survivor has discovered. */
  discoveredPlaceIds?: Set<string>;
  children?: ReactNode;
};

/** Indexes colors by chest owner. Chests are always known, so colors are stable as visibility changes. */
export function createSeatColorLookup(world: Snapshot) {
  const survivorIds = [...world.creatures.values()].flatMap((creature) =>
    creature.seat ? [creature.id] : [],
  );
  const ownerIds = [...world.places.values()].flatMap((place) => (place.owner ? [place.owner] : []));
  const sortedIds = [...new Set([...ownerIds, ...survivorIds])].sort();
  return (survivor: string) => getSeriesColor(Math.max(0, sortedIds.indexOf(survivor)));
}

export function ForestView({
  world: fullSnapshot,
  getBrainName,
  onFollow,
  discoveredPlaceIds = new Set(),
  children,
  ...rest
}: Props) {
  const [labels] = useState(() => new SceneLabels());
  const { followedId } = rest;
  const world = onFollow ? filterVisible(fullSnapshot, followedId, discoveredPlaceIds) : fullSnapshot;
  const sceneProps = { ...rest, world, getColor: createSeatColorLookup(fullSnapshot) };
  const WeatherIcon =
    Object.entries(WEATHER_ICONS).find(([spell]) => world.spells.includes(spell))?.[1] ?? Sun;
  const survivors = [...fullSnapshot.creatures.values()].filter(
    (creature) => creature.seat && (onFollow || creature.id === followedId),
  );
  return (
    <section className="viewport forest" aria-label="The Clearing">
      <SceneBoundary fallback={<ForestMap {...sceneProps} />}>
        <ForestScene {...sceneProps} labels={labels} />
        <div className="scene-labels">
          {[...world.creatures.values()].map((creature) => (
            <div key={creature.id} ref={labels.createElementRef(creature.id)} className="scene-label">
              <CreatureLabel
                creature={creature}
                world={world}
                color={creature.seat ? sceneProps.getColor(creature.id) : "#ff8d84"}
              />
            </div>
          ))}
        </div>
        <div className="minimap overlay">
          <ForestMap {...sceneProps} />
        </div>
      </SceneBoundary>
      <div className="roster">
        {survivors.map((survivor) => (
          <SurvivorCard
            key={survivor.id}
            survivor={survivor}
            brain={getBrainName(survivor)}
            color={sceneProps.getColor(survivor.id)}
            isFollowed={survivor.id === followedId}
            onClick={onFollow && (() => onFollow(survivor.id === followedId ? "" : survivor.id))}
          />
        ))}
      </div>
      <div className="weather-status overlay">
        <WeatherIcon />
        {capitalize(world.spells.join(", ") || "day")}
        <time>{formatDuration(world.tick / world.ticksPerSecond)}</time>
        {followedId && (
          <small>
            {followedId} sees {world.sight} m
          </small>
        )}
      </div>
      {children}
    </section>
  );
}

function CreatureLabel({
  creature: { id, speech },
  world,
  color,
}: {
  creature: Creature;
  world: Snapshot;
  color: string;
}) {
  const name = <b style={{ color }}>{id}</b>;
  if (!speech || !isRecent(world, speech.tick, SPEECH_DURATION_SECONDS)) return name;
  const { who, claim, text } = speech.words;
  const captionParts = [
    who && `${speech.whispered ? "whispers " : ""}to ${who}`,
    claim && claim !== "nothing" && `claims: ${formatIdentifier(claim).replace(/\bi\b/, "I")}`,
  ];
  return (
    <p
      className={speech.whispered ? "speech-bubble whisper" : "speech-bubble"}
      style={{ borderColor: color }}
    >
      <small>
        {name} {captionParts.filter(Boolean).join(" · ")}
      </small>
      {text}
    </p>
  );
}
