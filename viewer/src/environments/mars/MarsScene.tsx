import { useFrame } from "@react-three/fiber";
import { type ReactNode, useRef } from "react";
import { type Group, Vector3 } from "three";

import type { SceneLabels } from "../../scene/labels";
import { Box, Cylinder, RIGHT_ANGLE, Sphere } from "../../scene/primitives";
import { computeSmoothingFactor, SceneCanvas } from "../../scene/SceneCanvas";
import { Habitat } from "./Habitat";
import { Sky, Terrain } from "./Landscape";
import {
  getMemberColor,
  getMemberPosition,
  LOCATIONS,
  type Member,
  type Point,
  type Station,
} from "./station";

const SUIT_COLOR = "#f3f0ea";
const PARKED_POSITION: Point = [10, 0, 13];
const offset = new Vector3();

type Props = { station: Station; followedId: string; labels: SceneLabels };

export default function MarsScene({ station, followedId, labels }: Props) {
  const { crew } = station;
  const followedIndex = crew.findIndex((member) => member.name === followedId);
  const followed = crew[followedIndex];
  const getCameraTarget = () =>
    followed
      ? { position: getMemberPosition(followed, followedIndex), zoom: 1.7 }
      : { position: [1, 0, 0] as Point, zoom: 1.15 };
  const isRoverOut = crew.some((member) => member.location === "field" && member.health);
  const [fieldX, , fieldZ] = LOCATIONS.field;
  return (
    <SceneCanvas labels={labels} offset={[10, 44, 72]} getCameraTarget={getCameraTarget}>
      <Sky station={station} />
      <Terrain />
      <Habitat station={station} labels={labels} />
      <MovingGroup position={isRoverOut ? [fieldX - 7, 0, fieldZ + 2] : PARKED_POSITION}>
        <Rover isBroken={crew.some((member) => member.air_shifts)} />
      </MovingGroup>
      {crew.map((member, index) => (
        <MovingGroup key={member.name} position={getMemberPosition(member, index)}>
          <Astronaut member={member} color={getMemberColor(station, member.name)} />
          <group ref={labels.createAnchorRef(member.name)} position={[0, member.health ? 3.7 : 1.6, 0]} />
        </MovingGroup>
      ))}
    </SceneCanvas>
  );
}

/** Moves smoothly to `position`, facing its direction of travel and swinging any limbs. */
function MovingGroup({ position, children }: { position: Point; children: ReactNode }) {
  const groupRef = useRef<Group>(null!);
  const isInitialized = useRef(false);
  useFrame(({ clock }, deltaSeconds) => {
    const group = groupRef.current;
    offset.set(...position).sub(group.position);
    const isMoving = isInitialized.current && offset.length() > 0.4;
    if (isMoving) group.rotation.set(0, Math.atan2(offset.x, offset.z), 0);
    group.position.addScaledVector(
      offset,
      isInitialized.current ? computeSmoothingFactor(3.5, deltaSeconds) : 1,
    );
    isInitialized.current = true;
    const angle = isMoving ? 0.7 * Math.sin(12 * clock.elapsedTime) : 0;
    group.getObjectsByProperty("name", "limb").forEach((limb, index) => {
      limb.rotation.set(index % 3 ? angle : -angle, 0, 0);
    });
  });
  return <group ref={groupRef}>{children}</group>;
}

const LIMB_POSITIONS: Point[] = [
  [-0.27, 1.1, 0],
  [0.27, 1.1, 0],
  [-0.74, 2.1, 0],
  [0.74, 2.1, 0],
];

function Astronaut({ member, color }: { member: Member; color: string }) {
  const suitColor = member.health ? SUIT_COLOR : "#77726c";
  return (
    <group rotation={[member.health ? 0 : -RIGHT_ANGLE, 0, 0]} position={[0, member.health ? 0 : 0.6, 0]}>
      {LIMB_POSITIONS.map((position, index) => (
        <group key={index} name="limb" position={position}>
          <Box position={[0, -0.45, 0]} size={[0.4, 0.9, 0.44]} color={suitColor} />
          <Box position={[0, -0.98, 0.04]} size={[0.44, 0.26, 0.54]} color={color} />
        </group>
      ))}
      <Box position={[0, 1.65, 0]} size={[1.1, 1.2, 0.72]} color={color} />
      <Box position={[0, 1.8, -0.58]} size={[0.9, 1.2, 0.46]} color={suitColor} />
      <Sphere position={[0, 2.75, 0]} size={1.15} color={suitColor} />
      <Sphere position={[0, 2.78, 0.27]} size={[0.85, 0.66, 0.75]} color="#c9922e" />
    </group>
  );
}

function Rover({ isBroken }: { isBroken: boolean }) {
  return (
    <group rotation={[0, 0, isBroken ? 0.22 : 0]}>
      <Box position={[0, 1.3, 0]} size={[2.8, 0.6, 5.2]} color="#e0732f" />
      <Box position={[0, 2.3, 0.8]} size={[2.5, 1.5, 2.8]} color={SUIT_COLOR} />
      <Box position={[0, 2.5, 1.3]} size={[2.56, 0.7, 1.9]} color="#23438a" />
      <Box position={[0, 1.9, -1.6]} size={[2, 0.7, 1.4]} color="#7d8590" />
      <Sphere
        position={[0, 3.3, 0]}
        size={isBroken ? 1 : 0.4}
        color={isBroken ? "#ff4d3d" : "#ffc94d"}
        isEmissive
      />
      {[-1.8, 0, 1.8].flatMap((z) =>
        [-1.6, 1.6].map((x) => (
          <Cylinder
            key={`${x} ${z}`}
            position={[x, 0.7, z]}
            size={[1.4, 0.6, 1.4]}
            rotation={[0, 0, RIGHT_ANGLE]}
            color="#2d2f34"
          />
        )),
      )}
    </group>
  );
}
