import type { ThreeElements } from "@react-three/fiber";
import { BoxGeometry, type BufferGeometry, ConeGeometry, CylinderGeometry, IcosahedronGeometry } from "three";

type Point = [number, number, number];
type Props = Omit<ThreeElements["mesh"], "scale"> & {
  size: Point | number;
  color: string;
  /** If true, the mesh ignores scene lighting and casts no shadow. */
  isEmissive?: boolean;
};

/** Creates a mesh component for a unit `geometry`. Scenes are composed of these and need no model files. */
function createPrimitive(geometry: BufferGeometry) {
  return function Solid({ size, color, isEmissive, ...rest }: Props) {
    return (
      <mesh geometry={geometry} scale={size} castShadow={!isEmissive} receiveShadow {...rest}>
        {isEmissive ? (
          <meshBasicMaterial color={color} toneMapped={false} />
        ) : (
          <meshLambertMaterial color={color} flatShading />
        )}
      </mesh>
    );
  };
}

export const Box = createPrimitive(new BoxGeometry());
export const Sphere = createPrimitive(new IcosahedronGeometry(0.5, 1));
export const Icosahedron = createPrimitive(new IcosahedronGeometry(0.5, 0));
export const Cone = createPrimitive(new ConeGeometry(0.5, 1, 7));
export const Cylinder = createPrimitive(new CylinderGeometry(0.5, 0.5, 1, 10));

export const RIGHT_ANGLE = Math.PI / 2;

/** Returns a deterministic pseudorandom generator of values in [0, 1). */
export function createSeededRandom(seed: number) {
  let state = Math.abs(Math.trunc(seed)) % 2147483646;
  return () => (state = ((state + 1) * 48271) % 2147483647) / 2147483647;
}
