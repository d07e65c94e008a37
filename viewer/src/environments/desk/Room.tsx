import { memo } from "react";

import { Box, Cone, createSeededRandom, Cylinder, RIGHT_ANGLE, Sphere } from "../../scene/primitives";

export const BACK_WALL_Z = -5;

/** Static geometry and lighting of the office. */
export const Room = memo(function Room() {
  const random = createSeededRandom(5);
  const windowPositions = [-4, -3, -2, -1, 0, 1, 2, 3, 4].map((index) => index * 4.4);
  return (
    <>
      <color attach="background" args={["#27384d"]} />
      <hemisphereLight args={["#ffeeda", "#3a3430", 1.5]} />
      <directionalLight
        position={[-7, 14, 10]}
        intensity={1.7}
        color="#ffe2bd"
        castShadow
        shadow-mapSize={2048}
        shadow-normalBias={0.04}
      >
        <orthographicCamera attach="shadow-camera" args={[-20, 20, 14, -14, 1, 40]} />
      </directionalLight>
      <Box position={[0, -0.1, 5]} size={[60, 0.2, 21]} color="#5d4634" />
      <Box position={[0, 0.01, 3.2]} size={[26, 0.04, 12]} color="#27403b" />
      <Box position={[0, 0.9, BACK_WALL_Z]} size={[60, 1.8, 0.4]} color="#213530" />
      <Box position={[0, 1.85, BACK_WALL_Z + 0.1]} size={[60, 0.14, 0.7]} color="#b89a68" />
      <Box position={[0, 8.4, BACK_WALL_Z]} size={[60, 5, 0.4]} color="#213530" />
      <Box position={[0, 2, -20]} size={[120, 3, 0.1]} color="#e39a6b" isEmissive />
      {windowPositions.map((x) => (
        <group key={x}>
          <Box position={[x + 2.2, 4, BACK_WALL_Z]} size={[0.7, 4.4, 0.5]} color="#213530" />
          <Box position={[x, 4, BACK_WALL_Z]} size={[0.07, 4.4, 0.1]} color="#15211e" />
          {[-1.1, 1.2].map((offsetX) => {
            const buildingHeight = 0.6 + 3.6 * random();
            return (
              <group key={offsetX} position={[1.5 * x + 1.4 * offsetX, 0, -13 - 3 * random()]}>
                <Box
                  position={[0, buildingHeight - 5, 0]}
                  size={[2.7, 10, 2]}
                  color={random() < 0.5 ? "#1b2838" : "#223247"}
                  isEmissive
                />
                {[0.6, 1.3, 2].map((offsetY) => (
                  <Box
                    key={offsetY}
                    position={[1.8 * random() - 0.9, buildingHeight - offsetY, 1.05]}
                    size={[0.32, 0.26, 0.02]}
                    color="#ffd98f"
                    isEmissive
                  />
                ))}
              </group>
            );
          })}
        </group>
      ))}
      {[-13.5, -6.6, 6.6, 13.5].map((x) => (
        <group key={x} position={[x, 0, BACK_WALL_Z + 1.2]}>
          <Cylinder position={[0, 0.4, 0]} size={0.8} color="#b9714a" />
          <Sphere position={[0, 1.4, 0]} size={[1.2, 1.6, 1.2]} color="#3f7d4b" />
          <Cone position={[0.2, 2.2, 0]} size={0.8} rotation={[0, 0, -0.3]} color="#4f9159" />
        </group>
      ))}
      {[-10.6, -9.4, 9.4, 10.6].map((x) => (
        <group key={x} position={[x, 0, BACK_WALL_Z + 0.9]}>
          <Box position={[0, 1.05, 0]} size={[1.1, 2.1, 1]} color="#7f8b88" />
          {[0.5, 1.1, 1.7].map((y) => (
            <Cylinder
              key={y}
              position={[0, y, 0.52]}
              size={[0.06, 0.4, 0.06]}
              rotation={[0, 0, RIGHT_ANGLE]}
              color="#2a302f"
            />
          ))}
        </group>
      ))}
    </>
  );
});

/** The server rack that represents the credit bureau. It is lit while `isBusy` is true. */
export function Bureau({ isBusy }: { isBusy: boolean }) {
  return (
    <group position={[0, 0, BACK_WALL_Z + 1]}>
      <Box position={[0, 1.8, 0]} size={[1.7, 3.6, 1]} color="#182027" />
      {[1.6, 2, 2.4, 2.8, 3.2].map((y) => (
        <Box
          key={y}
          position={[0, y, 0.51]}
          size={[1.25, 0.09, 0.02]}
          color={isBusy ? "#7fe3ff" : "#2f4f5c"}
          isEmissive
        />
      ))}
    </group>
  );
}
