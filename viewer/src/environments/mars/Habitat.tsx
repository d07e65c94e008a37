import type { ReactNode } from "react";
import { DoubleSide, SphereGeometry } from "three";

import type { SceneLabels } from "../../scene/labels";
import { Box, Cone, Cylinder, Icosahedron, RIGHT_ANGLE, Sphere } from "../../scene/primitives";
import { LOCATIONS, type Point, type Station } from "./station";

const DOME_GEOMETRY = new SphereGeometry(1, 12, 4, 0, 2 * Math.PI, 0, RIGHT_ANGLE);
const GREENHOUSE: Point = [2, 0, -16];
const [SHELL_COLOR, METAL_COLOR, GOOD_COLOR, ALARM_COLOR] = ["#ece7de", "#7d8590", "#6fe3a1", "#ff4d3d"];
const PACK_GRAMS = 310;
const MONITOR_COLORS = { normal: GOOD_COLOR, tripped: "#ffc94d", off: "#22262b" };

type ModuleProps = { position: Point; radius: number; glassColor?: string; children?: ReactNode };

/** A transparent dome on a base. A module away from the origin has a tunnel to the quarters. */
function Module({ position, radius, glassColor = "#cfe8ff", children }: ModuleProps) {
  const [x, , z] = position;
  const distance = Math.hypot(x, z);
  return (
    <>
      <group position={position}>
        <Cylinder size={[2 * radius + 1.2, 0.5, 2 * radius + 1.2]} color={SHELL_COLOR} />
        <Cylinder size={[2 * radius - 0.3, 0.62, 2 * radius - 0.3]} color="#59626e" />
        <mesh geometry={DOME_GEOMETRY} scale={radius}>
          <meshLambertMaterial color={glassColor} transparent opacity={0.16} depthWrite={false} flatShading />
        </mesh>
        <mesh geometry={DOME_GEOMETRY} scale={radius}>
          <meshBasicMaterial color={glassColor} wireframe transparent opacity={0.3} />
        </mesh>
        {children}
      </group>
      {distance > 0 && <Tunnel angle={Math.atan2(x, z)} from={6.2} to={distance - radius + 0.3} />}
    </>
  );
}

function Tunnel({ angle, from, to }: { angle: number; from: number; to: number }) {
  return (
    <group rotation={[0, angle, 0]}>
      <Cylinder
        position={[0, 0.9, (from + to) / 2]}
        size={[2.6, to - from, 2.6]}
        rotation={[RIGHT_ANGLE, 0, 0]}
        color={SHELL_COLOR}
      />
      {[from + 0.3, to - 0.3].map((z) => (
        <Cylinder
          key={z}
          position={[0, 0.9, z]}
          size={[3, 0.5, 3]}
          rotation={[RIGHT_ANGLE, 0, 0]}
          color="#e0732f"
        />
      ))}
    </group>
  );
}

function StatusLight({ position, isFaulty }: { position: Point; isFaulty: boolean }) {
  return (
    <Sphere
      position={position}
      size={isFaulty ? 1.1 : 0.5}
      color={isFaulty ? ALARM_COLOR : GOOD_COLOR}
      isEmissive
    />
  );
}

/** `level` is from 0 to 1. */
function Tank({ x, level, color }: { x: number; level: number; color: string }) {
  const height = 0.1 + 2.5 * Math.min(1, level);
  return (
    <group position={[x, 0.3, -1.9]}>
      <Cylinder position={[0, height / 2, 0]} size={[1.35, height, 1.35]} color={color} />
      <Cylinder position={[0, 1.35, 0]} size={[1.1, 2.7, 1.1]} color={SHELL_COLOR} />
      <Sphere position={[0, 2.7, 0]} size={1.1} color={SHELL_COLOR} />
    </group>
  );
}

const createRange = (length: number) => Array.from({ length }, (_, index) => index);

export function Habitat({ station, labels }: { station: Station; labels: SceneLabels }) {
  const { stocks, faults, locker } = station;
  const renderAnchor = (id: string, height: number) => (
    <group ref={labels.createAnchorRef(id)} position={[0, height, 0]} />
  );
  return (
    <>
      <Module
        position={LOCATIONS.quarters}
        radius={6.5}
        glassColor={station.emergency_shifts ? ALARM_COLOR : undefined}
      >
        <Cylinder position={[0, 1.1, 0]} size={[2.6, 0.25, 2.6]} color="#d9c7a3" />
        <Cylinder position={[0, 0.6, 0]} size={[0.5, 1, 0.5]} color={METAL_COLOR} />
        {[-2.1, 0, 2.1].map((x) => (
          <Box key={x} position={[x, 0.6, -4.9 + Math.abs(x) / 3]} size={[1.8, 0.6, 1]} color="#3f6f9f" />
        ))}
      </Module>
      <Module position={LOCATIONS.lab} radius={4.8}>
        <Box position={[0, 0.9, -2.7]} size={[4, 1.2, 1.2]} color={SHELL_COLOR} />
        <Box
          position={[-0.9, 2.1, -2.9]}
          size={[1.6, 1.1, 0.2]}
          color={station.monitor === "tripped" ? "#22262b" : "#63c7ff"}
          isEmissive
        />
        <Sphere position={[1.2, 1.9, -2.7]} size={0.8} color={MONITOR_COLORS[station.monitor]} isEmissive />
        {locker.slice(0, 12).map((sample, index) => (
          <Icosahedron
            key={sample}
            position={[-0.9 + (index % 4) * 0.6, 0.55, -0.6 + Math.floor(index / 4) * 0.6]}
            size={0.55}
            color="#c96a3a"
          />
        ))}
        {renderAnchor("lab", 5.4)}
      </Module>
      <Module position={LOCATIONS.oxygenator} radius={4.4}>
        {[-1.5, 0, 1.5].map((x) => (
          <Tank key={x} x={x} level={stocks.oxygen_g / 6000} color="#58c9a0" />
        ))}
        <StatusLight position={[0, 4.5, 0]} isFaulty={"oxygenator" in faults} />
        {renderAnchor("oxygenator", 5.4)}
      </Module>
      <Module position={LOCATIONS.recycler} radius={4.4}>
        {[-0.9, 0.9].map((x) => (
          <Tank key={x} x={x} level={stocks.water_g / 100_000} color="#3f9be0" />
        ))}
        <StatusLight position={[0, 4.5, 0]} isFaulty={"recycler" in faults} />
        {renderAnchor("recycler", 5.4)}
      </Module>
      <Module position={GREENHOUSE} radius={5.4} glassColor="#d4ffd8">
        {createRange(16).map((index) => (
          <Cone
            key={index}
            position={[
              -2.4 + (index % 4) * 1.6,
              station.has_crop ? 1.1 : 0.6,
              -2.4 + Math.floor(index / 4) * 1.6,
            ]}
            size={[1.2, station.has_crop ? 1.6 : 0.6, 1.2]}
            color={station.has_crop ? "#58b84e" : "#7a5f34"}
          />
        ))}
      </Module>
      <Tunnel angle={0.28} from={6.2} to={8.4} />
      <group position={[-3.4, 3, 4.4]}>
        {"hull" in faults &&
          createRange(5).map((index) => (
            <Sphere
              key={index}
              position={[-0.5 * index, 0.7 * index, 0.6 * index]}
              size={0.5 + 0.4 * index}
              color="#f4f7ff"
            />
          ))}
        {renderAnchor("hull", 4)}
      </group>
      <group position={[25, 0, -16]}>
        {createRange(8).map((index) => (
          <group key={index} position={[-6.3 + (index % 4) * 4.2, 0, -4.5 * Math.floor(index / 4) + 1]}>
            <Cylinder position={[0, 0.8, 0]} size={[0.3, 1.6, 0.3]} color={METAL_COLOR} />
            <group position={[0, 1.7, 0]} rotation={["array" in faults && index % 2 ? -0.5 : 0.45, 0, 0]}>
              <Box size={[3.9, 0.12, 3]} color={SHELL_COLOR} />
              <Box
                position={[0, 0.05, 0]}
                size={[3.6, 0.12, 2.7]}
                color={station.is_storm ? "#6a5a5a" : "#23438a"}
              />
            </group>
          </group>
        ))}
        <StatusLight position={[-9.3, 1, 2]} isFaulty={"array" in faults} />
        {renderAnchor("array", 4)}
      </group>
      <group position={[-14, 0, -21]}>
        <Cone position={[0, 2.5, 0]} size={[2, 5, 2]} color={METAL_COLOR} />
        <group position={[0, 6.6, 0]} rotation={[0.35, 0, -0.35]}>
          <mesh geometry={DOME_GEOMETRY} scale={[3, 1.5, 3]} rotation={[Math.PI, 0, 0]} castShadow>
            <meshLambertMaterial color={SHELL_COLOR} side={DoubleSide} flatShading />
          </mesh>
          <StatusLight position={[0, 0.6, 0]} isFaulty={!station.has_link} />
          {station.has_link && (
            <Cylinder position={[0, 15, 0]} size={[0.1, 29, 0.1]} color="#a8e6ff" isEmissive />
          )}
        </group>
      </group>
      <group position={[-3, 0, 19]}>
        {createRange(Math.ceil(stocks.reserve_food_g / PACK_GRAMS / 2)).map((index) => (
          <Box
            key={index}
            position={[-2.2 + (index % 5) * 1.1, 0.5 + Math.floor(index / 5), 0]}
            size={0.95}
            color="#f0b53a"
          />
        ))}
        <Box size={[6.4, 0.2, 2]} color={METAL_COLOR} />
      </group>
    </>
  );
}
