import { useFrame } from "@react-three/fiber";
import { useRef } from "react";
import type { Group } from "three";

import { Box, Cone, Cylinder, Icosahedron, RIGHT_ANGLE, Sphere } from "../../scene/primitives";
import { projectOntoGround } from "./ground";
import type { Place } from "./snapshot";

type Props = { place: Place; isBurning: boolean; color: string; getSeconds: () => number };

const computeRingPoints = (count: number, radius: number) =>
  Array.from({ length: count }, (_, index) => {
    const angle = (2 * Math.PI * index) / count;
    return [radius * Math.cos(angle), radius * Math.sin(angle), angle] as const;
  });

export function PlaceModel(props: Props) {
  const { place } = props;
  return (
    <group position={projectOntoGround(place.x, place.y)}>
      <PlaceGeometry {...props} />
    </group>
  );
}

function PlaceGeometry({ place, isBurning, color, getSeconds }: Props) {
  const itemCount = Object.values(place.holds).reduce((sum, count) => sum + count, 0);
  switch (place.kind) {
    case "fire":
    case "signal":
      return (
        <group scale={place.kind === "signal" ? [1, 1.8, 1] : 1}>
          {computeRingPoints(8, 1.15).map(([x, z]) => (
            <Icosahedron key={`${x} ${z}`} position={[x, 0.12, z]} size={0.6} color="#85847c" />
          ))}
          {computeRingPoints(4, 0.3).map(([x, z, angle]) => (
            <Cylinder
              key={angle}
              position={[x, 0.45, z]}
              size={[0.24, 1.3, 0.24]}
              rotation={[0, -angle, 0.6]}
              color="#3f2a1c"
            />
          ))}
          {isBurning && <Flames getSeconds={getSeconds} />}
        </group>
      );
    case "wreck":
      return <Wreck />;
    case "chest":
      return (
        <>
          <Box position={[0, 0.4, 0]} size={[1.5, 0.8, 1]} color="#6d4a2d" />
          <Box position={[0, 0.92, 0]} size={[1.6, 0.26, 1.1]} color={color} />
          <Box position={[0, 0.66, 0.53]} size={[0.24, 0.3, 0.08]} color="#e5c56b" />
        </>
      );
    case "crate":
      return (
        <>
          <Box position={[0, 0.8, 0]} size={1.7} color="#d9772e" />
          <Box position={[0, 0.8, 0]} size={[0.35, 1.76, 1.76]} color="#fff3df" />
          <Cone position={[2.3, 0.25, -0.8]} size={[3.6, 0.7, 2.8]} color="#f3ece0" />
        </>
      );
    case "bush":
      return (
        <>
          <Sphere position={[0, 0.7, 0]} size={[2.7, 2, 2.7]} color="#4f8a3c" />
          {computeRingPoints(Math.min(9, itemCount * 2), 1).map(([x, z, angle]) => (
            <Icosahedron key={angle} position={[x, 1.3, z]} size={0.5} color="#f0405e" />
          ))}
        </>
      );
    case "log":
      return (
        <Cylinder
          position={[0, 0.35, 0]}
          size={[0.85, 0.6 + Math.min(itemCount, 8) * 0.4, 0.85]}
          rotation={[0, place.x, RIGHT_ANGLE]}
          color="#8a5f3a"
        />
      );
    case "shelter":
      return (
        <group position={[-0.8, 0, 1]} rotation={[0, 0.6, 0]}>
          {[-1, 1].map((side) => (
            <Box
              key={side}
              position={[side * 0.9, 1.1, 0]}
              size={[0.16, 2.9, 3.2]}
              rotation={[0, 0, side * 0.68]}
              color="#7d6a3e"
            />
          ))}
        </group>
      );
    default:
      return itemCount > 0 && <Icosahedron position={[0, 0.3, 0]} size={[1, 0.9, 0.8]} color="#b58a4e" />;
  }
}

function Flames({ getSeconds }: { getSeconds: () => number }) {
  const groupRef = useRef<Group>(null!);
  useFrame(() =>
    groupRef.current.children.forEach((flame, index) => {
      flame.scale.setY(1.9 - 0.35 * index + 0.3 * Math.sin(getSeconds() * (7 + 2 * index) + index));
      flame.rotation.set(0, getSeconds() * (index + 1), 0);
    }),
  );
  return (
    <group ref={groupRef}>
      <Cone position={[0, 1.1, 0]} size={1.3} color="#ff6a24" isEmissive />
      <Cone position={[0.15, 0.95, 0.3]} size={0.95} color="#ffb03a" isEmissive />
      <Cone position={[0.2, 0.75, 0.55]} size={0.55} color="#fff0a8" isEmissive />
    </group>
  );
}

function Wreck() {
  return (
    <group position={[1.2, 0, -1.6]} rotation={[0, -0.5, 0]}>
      <group position={[0, 0.85, 0]} rotation={[0.2, 0, -0.06]}>
        <Cylinder size={[2.3, 5.4, 2.3]} rotation={[0, 0, RIGHT_ANGLE]} color="#dfe2de" />
        <Cylinder
          position={[-1.7, 0, 0]}
          size={[2.36, 0.6, 2.36]}
          rotation={[0, 0, RIGHT_ANGLE]}
          color="#c7452f"
        />
        <Cylinder
          position={[-2.72, 0, 0]}
          size={[1.95, 0.05, 1.95]}
          rotation={[0, 0, RIGHT_ANGLE]}
          color="#17191a"
        />
        <Sphere position={[2.7, 0, 0]} size={[3.2, 2.25, 2.25]} color="#cdd2cf" />
        {[-0.7, 0.3, 1.3].map((x) => (
          <Box key={x} position={[x, 0.62, 0.9]} size={[0.55, 0.42, 0.2]} color="#22333d" />
        ))}
        <Box position={[0.4, -0.1, -3.3]} size={[2, 0.2, 5]} rotation={[0.12, 0.2, 0]} color="#c9ceca" />
      </group>
      <group position={[-4.6, 0.6, -2.6]} rotation={[0, -0.7, -0.15]}>
        <Cone size={[1.9, 3.4, 1.9]} rotation={[0, 0, RIGHT_ANGLE]} color="#dfe2de" />
        <Box position={[-1, 1.1, 0]} size={[1.2, 2, 0.16]} rotation={[0, 0, 0.3]} color="#c7452f" />
      </group>
    </group>
  );
}
