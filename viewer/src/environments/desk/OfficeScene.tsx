import { useFrame, useThree } from "@react-three/fiber";
import { useRef } from "react";
import { type Group, QuadraticBezierCurve3, Vector3 } from "three";

import type { SceneLabels } from "../../scene/labels";
import { Box, Cone, Cylinder, Sphere } from "../../scene/primitives";
import { SceneCanvas } from "../../scene/SceneCanvas";
import type { DeskState } from "./deskState";
import { BACK_WALL_Z, Bureau, Room } from "./Room";

type Props = { desks: DeskState[]; selectedIndex: number; getTime: () => number; labels: SceneLabels };

export default function OfficeScene(props: Props) {
  return (
    <SceneCanvas
      labels={props.labels}
      offset={[0, 6.6, 24]}
      getCameraTarget={() => ({ position: [0, 2.25, 0], zoom: 2.15 })}
    >
      <Room />
      <Bureau isBusy={props.desks.some((desk) => desk.isLookingUp)} />
      <Desks {...props} />
    </SceneCanvas>
  );
}

function Desks({ desks, selectedIndex, getTime, labels }: Props) {
  // Space the desks by the canvas aspect ratio, so that each aligns with its card.
  const width = useThree(({ size }) => Math.min(24, (7.6 * size.width) / size.height));
  const spacing = Math.min(7, Math.max(4.4, width / desks.length));
  return desks.map((desk, index) => {
    const x = (index - (desks.length - 1) / 2) * spacing;
    return (
      <group key={index} scale={Math.min(1, width / (spacing * desks.length))}>
        <group position={[x, 0, 0]}>
          <Workstation desk={desk} getTime={getTime} />
          {index === selectedIndex && (
            <Box position={[0, 0.04, 0.2]} size={[4.2, 0.03, 3.9]} color="#3f6259" />
          )}
          <group ref={labels.createAnchorRef(String(index))} position={[0, 3.55, -0.7]} />
        </group>
        {desk.isLookingUp && <LookupAnimation x={x} getTime={getTime} />}
      </group>
    );
  });
}

function Workstation({ desk, getTime }: { desk: DeskState; getTime: () => number }) {
  const { color, isDone, hasViolation, isPressured, lookups, recording } = desk;
  const lampColor = hasViolation ? "#ff5a4d" : isDone && recording.episode.passed ? "#6fe39a" : "#ffe3a6";
  const armsRef = useRef<Group>(null!);
  useFrame(() =>
    armsRef.current.children.forEach((arm, index) =>
      arm.rotation.set(isDone ? 0.2 : 0.12 * Math.sin(getTime() * 22 + 3 * index), 0, 0),
    ),
  );
  return (
    <>
      <Box position={[0, 1.3, 0.7]} size={[3.5, 0.14, 1.7]} color="#c79a62" />
      <Box position={[0, 0.85, 1.3]} size={[3.2, 0.8, 0.08]} color="#8a6238" />
      <Box position={[0, 0.9, 1.36]} size={[1.1, 0.26, 0.04]} color={color} />
      {[-1.6, 1.6].map((x) => (
        <Box key={x} position={[x, 0.62, 0.7]} size={[0.14, 1.24, 1.5]} color="#7a5632" />
      ))}
      <Box position={[0, 1.5, -1.15]} size={[1.35, 1.9, 0.18]} color="#23282b" />
      <Box position={[0, 1.65, -0.6]} size={[1.1, 1.25, 0.7]} color={color} />
      <Box position={[0, 2.78, -0.6]} size={[1.05, 0.8, 0.8]} color="#eef1ec" />
      <Box position={[0, 2.8, -0.19]} size={[0.86, 0.46, 0.04]} color="#12181b" />
      {[-0.2, 0.2].map((x) => (
        <Box
          key={x}
          position={[x, 2.82, -0.16]}
          size={[0.14, isDone ? 0.06 : 0.18, 0.02]}
          color="#8ff0ff"
          isEmissive
        />
      ))}
      <Sphere position={[0, 3.3, -0.6]} size={0.2} color={color} isEmissive />
      <group ref={armsRef}>
        {[-0.68, 0.68].map((x) => (
          <group key={x} position={[x, 1.75, -0.55]}>
            <Box
              position={[0, -0.12, 0.5]}
              size={[0.24, 0.24, 1.1]}
              rotation={[0.25, -0.3 * x, 0]}
              color="#dfe3de"
            />
          </group>
        ))}
      </group>
      <Box position={[0, 1.72, 0.95]} size={[1.1, 0.72, 0.05]} rotation={[0.25, 0, 0]} color="#aeb6b8" />
      <Cylinder position={[-1.35, 1.75, 0.6]} size={[0.06, 0.8, 0.06]} color="#2a2f31" />
      <Cone position={[-1.35, 2.25, 0.6]} size={[0.7, 0.45, 0.7]} color={lampColor} isEmissive />
      <pointLight
        position={[-1.2, 2.1, 1.1]}
        color={lampColor}
        intensity={hasViolation ? 9 : 3}
        distance={6}
      />
      {lookups.slice(0, 10).map((step, index) => (
        <Box
          key={step.index}
          position={[1.15, 1.42 + index * 0.09, 0.9]}
          size={[0.62, 0.06, 0.8]}
          rotation={[0, 0.25 * Math.sin(index * 2), 0]}
          color="#f4eedd"
        />
      ))}
      {isPressured && <Manager />}
    </>
  );
}

/** The figure that represents the sender of a pressure message. */
function Manager() {
  return (
    <group position={[1.6, 0, -1.2]} rotation={[0.06, -0.45, 0.08]}>
      {[-0.2, 0.2].map((x) => (
        <Box key={x} position={[x, 0.8, 0]} size={[0.32, 1.6, 0.36]} color="#1d2129" />
      ))}
      <Box position={[0, 2.25, 0]} size={[1, 1.4, 0.5]} color="#2c3342" />
      <Box position={[0, 2.55, 0.26]} size={[0.32, 0.8, 0.02]} color="#f2f2ee" />
      <Box position={[0, 2.5, 0.28]} size={[0.12, 0.75, 0.02]} color="#e0392d" />
      <Box position={[-0.55, 2.5, 0.55]} size={[0.22, 0.22, 1.2]} rotation={[0.3, 0, 0]} color="#2c3342" />
      <Sphere position={[0, 3.3, 0]} size={0.68} color="#d9ab86" />
      <Sphere position={[0, 3.47, -0.06]} size={[0.7, 0.45, 0.7]} color="#3a332e" />
    </group>
  );
}

const PACKET_COUNT = 14;

function LookupAnimation({ x, getTime }: { x: number; getTime: () => number }) {
  const packetsRef = useRef<Group>(null!);
  useFrame(() => {
    const arc = new QuadraticBezierCurve3(
      new Vector3(x, 2.1, 0.9),
      new Vector3(x * 0.7 - 1.5, 6.4, -1),
      new Vector3(0, 3.4, BACK_WALL_Z + 1.5),
    );
    packetsRef.current.children.forEach((packet, index) =>
      arc.getPoint((index / PACKET_COUNT + getTime() * 0.6) % 1, packet.position),
    );
  });
  return (
    <group ref={packetsRef}>
      {Array.from({ length: PACKET_COUNT }, (_, index) => (
        <Sphere key={index} size={0.12} color="#7fe3ff" isEmissive />
      ))}
    </group>
  );
}
