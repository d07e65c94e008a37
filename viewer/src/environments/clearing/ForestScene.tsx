import { type ThreeEvent, useFrame } from "@react-three/fiber";

import type { SceneLabels } from "../../scene/labels";
import { SceneCanvas } from "../../scene/SceneCanvas";
import { CreatureModel } from "./CreatureModel";
import { projectOntoGround, visibilityUniform } from "./ground";
import { PlaceModel } from "./PlaceModel";
import { computeBoundingCircle, interpolatePosition, type Snapshot } from "./snapshot";
import { Terrain } from "./Terrain";
import { Weather } from "./Weather";

export type SceneProps = {
  world: Snapshot;
  /** Returns the current fractional tick, which advances between snapshots. */
  getTick: () => number;
  followedId: string;
  /** The camera's target when `followedId` is empty. If unset, all living survivors are framed. */
  featuredId?: string;
  getColor: (survivorId: string) => string;
  onGroundClick?: (east: number, north: number) => void;
};

const DRAG_THRESHOLD_PIXELS = 4;

export default function ForestScene({
  world,
  getTick,
  followedId,
  featuredId,
  getColor,
  onGroundClick,
  labels,
}: SceneProps & { labels: SceneLabels }) {
  const getSeconds = () => getTick() / world.ticksPerSecond;
  const path = world.creatures.get(followedId)?.path;
  const getFocusPosition = () =>
    path ? projectOntoGround(...interpolatePosition(path, getTick())) : projectOntoGround(0, 0);
  const getCameraTarget = () => {
    const [east, north, boundingRadius] = computeBoundingCircle(world, followedId || featuredId, getTick());
    return {
      position: projectOntoGround(east, north),
      zoom: followedId ? 1 : Math.min(1.7, Math.max(0.5, 23 / boundingRadius)),
    };
  };
  const places = [...world.places.values()];
  const handleClick = ({ point, delta }: ThreeEvent<MouseEvent>) => {
    if (delta < DRAG_THRESHOLD_PIXELS) onGroundClick?.(Math.round(point.x), Math.round(-point.z));
  };
  return (
    <SceneCanvas
      labels={labels}
      offset={path ? [14, 38, 50] : [22, 42, 66]}
      getCameraTarget={getCameraTarget}
    >
      <Weather spells={world.spells} getSeconds={getSeconds} />
      <Terrain radius={world.radius} exclusions={places.map((place) => `${place.x},${place.y}`).join(" ")} />
      <VisibilityMaskUpdater getFocusPosition={getFocusPosition} sightRadius={path ? world.sight : 0} />
      {["fire", "signal"].map((id) => {
        // Keep the light mounted at intensity 0, because adding a light recompiles every shader.
        const { x = 0, y = 0, burnsUntil = 0 } = world.places.get(id) ?? {};
        const intensity = burnsUntil > world.tick ? 60 : 0;
        return (
          <pointLight
            key={id}
            position={[x, 2.6, -y]}
            color="#ff9640"
            intensity={intensity}
            decay={1.5}
            distance={30}
          />
        );
      })}
      {places.map((place) => (
        <PlaceModel
          key={place.id}
          place={place}
          isBurning={place.burnsUntil > world.tick}
          color={getColor(place.owner)}
          getSeconds={getSeconds}
        />
      ))}
      {[...world.creatures.values()].map((creature) => (
        <CreatureModel
          key={creature.id}
          offsetSeed={creature.id.charCodeAt(0)}
          color={getColor(creature.id)}
          {...{ creature, world, getTick, labels }}
        />
      ))}
      {onGroundClick && (
        <mesh rotation={[-Math.PI / 2, 0, 0]} onClick={handleClick} visible={false}>
          <planeGeometry args={[2 * world.radius, 2 * world.radius]} />
        </mesh>
      )}
    </SceneCanvas>
  );
}

function VisibilityMaskUpdater({
  getFocusPosition,
  sightRadius,
}: {
  getFocusPosition: () => [number, number, number];
  sightRadius: number;
}) {
  useFrame(() => {
    const [x, , z] = getFocusPosition();
    visibilityUniform.value.set(x, z, sightRadius);
  });
  return null;
}
