import { useFrame } from "@react-three/fiber";
import { useMemo, useRef } from "react";
import { Color, type DirectionalLight, type Fog, type Group, type HemisphereLight } from "three";

import { Box, Cone, createSeededRandom, Cylinder, RIGHT_ANGLE } from "../../scene/primitives";
import { computeSmoothingFactor } from "../../scene/SceneCanvas";

const LIGHTING_BY_WEATHER = {
  day: {
    fogColor: "#b9d3c8",
    sunColor: "#ffe9c2",
    sunIntensity: 2.9,
    fillColor: "#cfe6ff",
    fillIntensity: 1.25,
    fogDistance: 260,
  },
  night: {
    fogColor: "#0a1424",
    sunColor: "#86a9ff",
    sunIntensity: 1.35,
    fillColor: "#5f7fc7",
    fillIntensity: 0.95,
    fogDistance: 190,
  },
  storm: {
    fogColor: "#3c474e",
    sunColor: "#b3c4d0",
    sunIntensity: 0.9,
    fillColor: "#93a7b5",
    fillIntensity: 0.95,
    fogDistance: 160,
  },
  cold: {
    fogColor: "#d3dfe8",
    sunColor: "#dcebff",
    sunIntensity: 1.9,
    fillColor: "#dbe9ff",
    fillIntensity: 1.9,
    fogDistance: 175,
  },
};
const PRECIPITATION_HEIGHT = 40;
const targetColor = new Color();

/** `getSeconds` returns simulation time, so that the animation pauses with the replay. */
export function Weather({ spells, getSeconds }: { spells: string[]; getSeconds: () => number }) {
  const lighting =
    LIGHTING_BY_WEATHER[
      (["night", "storm", "cold"] as const).find((spell) => spells.includes(spell)) ?? "day"
    ];
  const sunLightRef = useRef<DirectionalLight>(null!);
  const fillLightRef = useRef<HemisphereLight>(null!);
  const fogRef = useRef<Fog>(null!);
  const isInitialized = useRef(false);
  useFrame(({ gl }, deltaSeconds) => {
    const blendFactor = isInitialized.current ? computeSmoothingFactor(3, deltaSeconds) : 1;
    isInitialized.current = true;
    fogRef.current.color.lerp(targetColor.set(lighting.fogColor), blendFactor);
    fogRef.current.far += (lighting.fogDistance - fogRef.current.far) * blendFactor;
    sunLightRef.current.color.lerp(targetColor.set(lighting.sunColor), blendFactor);
    sunLightRef.current.intensity += (lighting.sunIntensity - sunLightRef.current.intensity) * blendFactor;
    fillLightRef.current.color.lerp(targetColor.set(lighting.fillColor), blendFactor);
    fillLightRef.current.intensity += (lighting.fillIntensity - fillLightRef.current.intensity) * blendFactor;
    gl.setClearColor(fogRef.current.color);
  });
  return (
    <>
      <fog ref={fogRef} attach="fog" args={["black", 70, 200]} />
      <hemisphereLight ref={fillLightRef} groundColor="#2c3324" />
      <directionalLight
        ref={sunLightRef}
        position={[-70, 75, 40]}
        castShadow
        shadow-mapSize={2048}
        shadow-normalBias={0.15}
      >
        <orthographicCamera attach="shadow-camera" args={[-85, 85, 85, -85, 10, 220]} />
      </directionalLight>
      {spells.includes("storm") && (
        <Precipitation getSeconds={getSeconds} speed={26} length={1.6} color="#b9cbd8" />
      )}
      {spells.includes("cold") && (
        <Precipitation getSeconds={getSeconds} speed={3} length={0} color="white" />
      )}
      {spells.includes("plane") && <Airplane getSeconds={getSeconds} />}
    </>
  );
}

function Precipitation(props: { getSeconds: () => number; speed: number; length: number; color: string }) {
  const { getSeconds, speed, length, color } = props;
  const groupRef = useRef<Group>(null!);
  const positions = useMemo(() => {
    const random = createSeededRandom(3);
    const segments = Array.from({ length: 1800 }, () => {
      const [x, y, z] = [170 * random() - 85, PRECIPITATION_HEIGHT * random(), 170 * random() - 85];
      // Duplicate each particle one period higher, so that the animation loops seamlessly.
      return [y, y + PRECIPITATION_HEIGHT].flatMap((height) => [
        x,
        height,
        z,
        x + length / 5,
        height + length,
        z,
      ]);
    });
    return new Float32Array(segments.flat());
  }, [length]);
  useFrame(() => groupRef.current.position.setY(-((getSeconds() * speed) % PRECIPITATION_HEIGHT)));
  const geometry = (
    <bufferGeometry>
      <bufferAttribute attach="attributes-position" args={[positions, 3]} />
    </bufferGeometry>
  );
  return (
    <group ref={groupRef}>
      {length ? (
        <lineSegments>
          {geometry}
          <lineBasicMaterial color={color} transparent opacity={0.45} />
        </lineSegments>
      ) : (
        <points>
          {geometry}
          <pointsMaterial color={color} size={2.5} sizeAttenuation={false} />
        </points>
      )}
    </group>
  );
}

function Airplane({ getSeconds }: { getSeconds: () => number }) {
  const orbitRef = useRef<Group>(null!);
  useFrame(() => orbitRef.current.rotation.set(0, getSeconds() * 0.55, 0));
  return (
    <group ref={orbitRef}>
      <group position={[0, 13, 19]} rotation={[-0.35, 0, 0]}>
        <Cylinder size={[1.4, 6, 1.4]} rotation={[0, 0, RIGHT_ANGLE]} color="#ffd24a" />
        <Cone position={[3.7, 0, 0]} size={1.4} rotation={[0, 0, -RIGHT_ANGLE]} color="#d9452f" />
        <Cone position={[-4.3, 0, 0]} size={[1.4, 2.6, 1.4]} rotation={[0, 0, RIGHT_ANGLE]} color="#ffd24a" />
        <Box position={[1, 0.7, 0]} size={[1.8, 0.18, 12]} color="#fff6e0" />
        <Box position={[-4.8, 0.2, 0]} size={[1, 0.14, 4]} color="#fff6e0" />
        <Box position={[-4.8, 1, 0]} size={[1.1, 1.8, 0.14]} color="#d9452f" />
      </group>
    </group>
  );
}
