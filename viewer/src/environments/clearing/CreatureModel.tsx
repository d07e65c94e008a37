import { useFrame } from "@react-three/fiber";
import { useRef } from "react";
import { type Group, Vector3 } from "three";

import type { SceneLabels } from "../../scene/labels";
import { Box, Cone, Cylinder, RIGHT_ANGLE, Sphere } from "../../scene/primitives";
import { computeSmoothingFactor } from "../../scene/SceneCanvas";
import { projectOntoGround } from "./ground";
import { type Creature, interpolatePosition, isRecent, type Snapshot } from "./snapshot";

type Props = {
  creature: Creature;
  offsetSeed: number;
  color: string;
  world: Snapshot;
  getTick: () => number;
  labels: SceneLabels;
};

const targetPosition = new Vector3();

export function CreatureModel({ creature, offsetSeed, color, world, getTick, labels }: Props) {
  const { path, seat, fate } = creature;
  const groupRef = useRef<Group>(null!);
  const isDown = fate === "died" || fate === "pinned";
  const isHurt = isRecent(world, creature.lastHitTick, 1.5);

  useFrame((_, deltaSeconds) => {
    const { position, rotation } = groupRef.current;
    const tick = getTick();
    const [east, north] = interpolatePosition(path, tick);
    // Offset each creature by a fixed vector, so that those at the same position do not overlap.
    targetPosition.set(
      ...projectOntoGround(east + 1.3 * Math.cos(offsetSeed * 1.7), north + 1.3 * Math.sin(offsetSeed * 1.7)),
    );
    position.lerp(
      targetPosition,
      position.lengthSq() === 0 || position.distanceTo(targetPosition) > 15
        ? 1
        : computeSmoothingFactor(12, deltaSeconds),
    );
    const isWalking = tick < path.arrives && (path.to_x !== path.from_x || path.to_y !== path.from_y);
    if (isWalking) {
      const headingDelta = Math.atan2(path.to_x - path.from_x, path.from_y - path.to_y) - rotation.y;
      rotation.set(
        0,
        rotation.y +
          Math.atan2(Math.sin(headingDelta), Math.cos(headingDelta)) *
            computeSmoothingFactor(10, deltaSeconds),
        0,
      );
    }
    const limbAngle = isWalking ? 0.7 * Math.sin((8 * tick) / world.ticksPerSecond) : 0;
    groupRef.current.getObjectsByProperty("name", "limb").forEach((limb, index) => {
      limb.rotation.set(index === 0 || index === 3 ? limbAngle : -limbAngle, 0, 0);
    });
  });

  return (
    <group ref={groupRef}>
      <group rotation={[isDown ? -RIGHT_ANGLE : 0, 0, 0]} position={[0, isDown ? 0.35 : 0, 0]}>
        {seat ? (
          <Person coatColor={isHurt ? "#ff3b30" : fate === "died" ? "#676c69" : color} />
        ) : (
          <Wolf isHurt={isHurt} />
        )}
      </group>
      {fate === "pinned" && (
        <Cylinder
          position={[0, 1, -1]}
          size={[0.8, 7, 0.8]}
          rotation={[0, 0.3, RIGHT_ANGLE]}
          color="#5a4030"
        />
      )}
      {isRecent(world, creature.lastFlareTick, 8) && (
        <>
          <Cylinder position={[0, 8, 0]} size={[0.12, 11, 0.12]} color="#ffb199" isEmissive />
          <Sphere position={[0, 14, 0]} size={1.3} color="#ff4d3d" isEmissive />
        </>
      )}
      <group ref={labels.createAnchorRef(creature.id)} position={[0, isDown || !seat ? 2.6 : 4, 0]} />
    </group>
  );
}

function Limb({
  position,
  length,
  color,
}: {
  position: [number, number, number];
  length: number;
  color: string;
}) {
  return (
    <group name="limb" position={position}>
      <Box position={[0, -length / 2, 0]} size={[0.3, length, 0.34]} color={color} />
    </group>
  );
}

function Person({ coatColor }: { coatColor: string }) {
  return (
    <>
      <Limb position={[-0.22, 1.05, 0]} length={1.05} color="#2f3840" />
      <Limb position={[0.22, 1.05, 0]} length={1.05} color="#2f3840" />
      <Limb position={[-0.62, 2.05, 0]} length={0.95} color={coatColor} />
      <Limb position={[0.62, 2.05, 0]} length={0.95} color={coatColor} />
      <Box position={[0, 1.58, 0]} size={[0.95, 1.15, 0.6]} color={coatColor} />
      <Box position={[0, 1.65, -0.46]} size={[0.7, 0.8, 0.36]} color="#6b5538" />
      <Sphere position={[0, 2.6, 0]} size={0.86} color="#e6bd98" />
      <Sphere position={[0, 2.82, -0.06]} size={[0.92, 0.62, 0.92]} color={coatColor} />
    </>
  );
}

function Wolf({ isHurt }: { isHurt: boolean }) {
  const furColor = isHurt ? "#ff3b30" : "#8d949c";
  return (
    <>
      {[0.75, -0.75].flatMap((z) =>
        [-0.26, 0.26].map((x) => (
          <Limb key={`${x} ${z}`} position={[x, 0.85, z]} length={0.85} color="#5d636b" />
        )),
      )}
      <Box position={[0, 1.15, 0]} size={[0.8, 0.75, 2.1]} color={furColor} />
      <Box position={[0, 1.5, 1.25]} size={0.7} color={furColor} />
      <Box position={[0, 1.36, 1.8]} size={[0.36, 0.32, 0.5]} color="#c6cbd0" />
      <Cone position={[0, 1.2, -1.5]} size={[0.42, 1.1, 0.42]} rotation={[-1.9, 0, 0]} color={furColor} />
      {[-0.2, 0.2].map((x) => (
        <group key={x}>
          <Cone position={[x, 2, 1.1]} size={[0.28, 0.4, 0.28]} color={furColor} />
          <Box position={[x, 1.64, 1.61]} size={0.13} color="#ffe14d" isEmissive />
        </group>
      ))}
    </>
  );
}
