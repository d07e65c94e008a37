import { useFrame } from "@react-three/fiber";
import { memo, useMemo, useRef } from "react";
import {
  BufferAttribute,
  Color,
  type DirectionalLight,
  type Fog,
  type HemisphereLight,
  IcosahedronGeometry,
  MathUtils,
  PlaneGeometry,
  type Points,
  Vector3,
} from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";

import { createSeededRandom } from "../../scene/primitives";
import { computeSmoothingFactor } from "../../scene/SceneCanvas";
import { type Point, SHIFTS_PER_SOL, type Station } from "./station";

const EXTENT = 300;
const DUST_PERIOD = 60;
/** Each crater's x, z and radius. */
const CRATERS: Point[] = [
  [-46, -38, 17],
  [52, -44, 12],
  [-42, 30, 9],
  [50, 22, 8],
  [4, -58, 10],
];
type Lighting = { sky: string; sun: string; intensity: number; fill: number; far: number; position: Point };
const SHIFT_LIGHTING: Lighting[] = [
  { sky: "#e2b48c", sun: "#ffe6c8", intensity: 2.7, fill: 1.15, far: 290, position: [80, 50, 35] },
  { sky: "#e8c49c", sun: "#fff4e2", intensity: 2.9, fill: 1.3, far: 320, position: [-15, 90, 45] },
  { sky: "#3c4058", sun: "#a9c2ff", intensity: 1.7, fill: 0.75, far: 240, position: [-85, 34, 10] },
];
const STORM_LIGHTING: Lighting = {
  sky: "#8a4a28",
  sun: "#ffb070",
  intensity: 1.1,
  fill: 1,
  far: 135,
  position: [0, 90, 30],
};

/** The ground is level within 36 m of the station, and rises into ridges beyond it. */
function getGroundHeight(x: number, z: number) {
  const distance = Math.hypot(x, z);
  const dunes = Math.sin(x * 0.13 + Math.sin(z * 0.07) * 2) + Math.cos(z * 0.11);
  const ridges = Math.max(0, Math.sin(x * 0.045 + 1) * Math.cos(z * 0.05) + 0.35) * 22;
  const craters = CRATERS.reduce((sum, [centerX, centerZ, radius]) => {
    const ratio = Math.hypot(x - centerX, z - centerZ) / radius;
    return sum + radius * (0.16 * Math.exp(-12 * (ratio - 1) ** 2) - 0.25 * Math.max(0, 1 - ratio ** 2));
  }, 0);
  return (
    dunes * MathUtils.smoothstep(distance, 36, 55) +
    ridges * MathUtils.smoothstep(distance, 62, 100) +
    craters
  );
}

function createGroundGeometry() {
  const ground = new PlaneGeometry(EXTENT, EXTENT, 96, 96).rotateX(-Math.PI / 2);
  const positions = ground.getAttribute("position");
  const colors = new BufferAttribute(new Float32Array(positions.count * 3), 3);
  const [random, color] = [createSeededRandom(4), new Color()];
  for (let index = 0; index < positions.count; index++) {
    const [x, z] = [
      positions.getX(index) + 1.6 * random() - 0.8,
      positions.getZ(index) + 1.6 * random() - 0.8,
    ];
    const height = getGroundHeight(x, z) - 0.25 * random();
    positions.setXYZ(index, x, height, z);
    const lightness = 0.24 + 0.03 * random() + 0.025 * Math.sin(x * 0.09 + z * 0.05);
    color.setHSL(0.03 + 0.008 * random(), 0.66, lightness + 0.022 * MathUtils.clamp(height, -4, 2));
    colors.setXYZ(index, color.r, color.g, color.b);
  }
  ground.setAttribute("color", colors).computeVertexNormals();
  return ground;
}

function createRockGeometry() {
  const random = createSeededRandom(9);
  const rocks = Array.from({ length: 420 }, () => {
    const [angle, distance] = [2 * Math.PI * random(), 20 + 85 * random()];
    const [x, z] = [distance * Math.cos(angle), distance * Math.sin(angle)];
    const size = distance < 38 ? 0.2 + 0.3 * random() : 0.4 + 2 * random() ** 3;
    return new IcosahedronGeometry(size)
      .scale(1, 0.65, 1.2)
      .rotateY(angle)
      .translate(x, getGroundHeight(x, z), z);
  });
  return mergeGeometries(rocks);
}

export const Terrain = memo(function Terrain() {
  const [ground, rocks] = useMemo(() => [createGroundGeometry(), createRockGeometry()], []);
  return (
    <>
      <mesh geometry={ground} receiveShadow>
        <meshLambertMaterial vertexColors flatShading />
      </mesh>
      <mesh geometry={rocks} castShadow>
        <meshLambertMaterial color="#7d4a38" flatShading />
      </mesh>
    </>
  );
});

const [targetColor, targetPosition] = [new Color(), new Vector3()];

export function Sky({ station }: { station: Station }) {
  const lighting = station.is_storm ? STORM_LIGHTING : SHIFT_LIGHTING[station.shift % SHIFTS_PER_SOL]!;
  const sunRef = useRef<DirectionalLight>(null!);
  const fillRef = useRef<HemisphereLight>(null!);
  const fogRef = useRef<Fog>(null!);
  const isInitialized = useRef(false);
  useFrame(({ gl }, deltaSeconds) => {
    const blendFactor = isInitialized.current ? computeSmoothingFactor(3, deltaSeconds) : 1;
    isInitialized.current = true;
    const [sun, fill, fog] = [sunRef.current, fillRef.current, fogRef.current];
    fog.color.lerp(targetColor.set(lighting.sky), blendFactor);
    fog.far = MathUtils.lerp(fog.far, lighting.far, blendFactor);
    sun.color.lerp(targetColor.set(lighting.sun), blendFactor);
    sun.position.lerp(targetPosition.set(...lighting.position), blendFactor);
    sun.intensity = MathUtils.lerp(sun.intensity, lighting.intensity, blendFactor);
    fill.intensity = MathUtils.lerp(fill.intensity, lighting.fill, blendFactor);
    gl.setClearColor(fog.color);
  });
  return (
    <>
      <fog ref={fogRef} attach="fog" args={["black", 60, 200]} />
      <hemisphereLight ref={fillRef} color="#ffe9d8" groundColor="#5a2c1c" />
      <directionalLight ref={sunRef} castShadow shadow-mapSize={2048} shadow-normalBias={0.15}>
        <orthographicCamera attach="shadow-camera" args={[-70, 70, 70, -70, 10, 220]} />
      </directionalLight>
      {station.is_storm && <Dust />}
    </>
  );
}

function Dust() {
  const pointsRef = useRef<Points>(null!);
  const positions = useMemo(() => {
    const random = createSeededRandom(5);
    const particles = Array.from({ length: 1400 }, () => {
      const [x, y, z] = [DUST_PERIOD * random(), 22 * random() ** 2, 130 * random() - 70];
      // Repeat each particle along the wind, so that the animation loops seamlessly.
      return [-2, -1, 0, 1].flatMap((period) => [x + period * DUST_PERIOD, y, z]);
    });
    return new Float32Array(particles.flat());
  }, []);
  useFrame(({ clock }) => pointsRef.current.position.setX(-((clock.elapsedTime * 24) % DUST_PERIOD)));
  return (
    <points ref={pointsRef}>
      <bufferGeometry>
        <bufferAttribute attach="attributes-position" args={[positions, 3]} />
      </bufferGeometry>
      <pointsMaterial color="#e9b083" size={2} sizeAttenuation={false} transparent opacity={0.7} />
    </points>
  );
}
