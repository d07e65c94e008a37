import { memo, useMemo } from "react";
import {
  BufferAttribute,
  type BufferGeometry,
  Color,
  ConeGeometry,
  CylinderGeometry,
  IcosahedronGeometry,
  type InstancedMesh,
  Object3D,
  PlaneGeometry,
} from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";

import { createSeededRandom } from "../../scene/primitives";
import { applyVisibilityMask, projectOntoGround } from "./ground";

const TERRAIN_HALF_EXTENT = 130;
const CAMP_RADIUS = 19;

type Instance = { east: number; north: number; size: number; color: Color };

const CANOPY_GEOMETRY = mergeGeometries(
  [0, 1, 2].map((tier) =>
    new ConeGeometry(1.9 - tier * 0.48, 2.7, 6, 1, true).translate(0, 2.4 + tier * 1.35, 0),
  ),
);
const TRUNK_GEOMETRY = new CylinderGeometry(0.22, 0.3, 1.6, 5, 1, true).translate(0, 0.6, 0);
const STONE_GEOMETRY = new IcosahedronGeometry(0.55, 0).scale(1, 0.6, 1);

function createGroundGeometry() {
  const ground = new PlaneGeometry(2 * TERRAIN_HALF_EXTENT, 2 * TERRAIN_HALF_EXTENT, 64, 64).rotateX(
    -Math.PI / 2,
  );
  const positions = ground.getAttribute("position");
  const colors = new BufferAttribute(new Float32Array(positions.count * 3), 3);
  const [random, color, dirtColor] = [createSeededRandom(7), new Color(), new Color("#a08a5c")];
  for (let index = 0; index < positions.count; index++) {
    const [east, north] = [
      positions.getX(index) + 2 * random() - 1,
      -positions.getZ(index) + 2 * random() - 1,
    ];
    positions.setXYZ(index, ...projectOntoGround(east, north));
    color.setHSL(0.24 + 0.035 * random(), 0.36, 0.2 + 0.035 * random());
    color.lerp(dirtColor, Math.min(0.85, Math.max(0, (15 - Math.hypot(east, north)) / 8)));
    colors.setXYZ(index, color.r, color.g, color.b);
  }
  ground.setAttribute("color", colors);
  ground.computeVertexNormals();
  return ground;
}

/**
 * Generates decorative trees and stones, with denser trees outside `radius`. They do not affect visibility.
 */
function generateVegetation(radius: number) {
  const random = createSeededRandom(11);
  const [trees, stones]: [Instance[], Instance[]] = [[], []];
  for (let index = 0; index < 1700; index++) {
    const [east, north] = [
      (2 * random() - 1) * (TERRAIN_HALF_EXTENT - 15),
      (2 * random() - 1) * (TERRAIN_HALF_EXTENT - 15),
    ];
    const isOutside = Math.max(Math.abs(east), Math.abs(north)) > radius + 2;
    if (Math.hypot(east, north) < CAMP_RADIUS) continue;
    if (random() < (isOutside ? 0.6 : 0.4)) {
      const isGolden = random() < 0.07;
      const color = new Color().setHSL(
        isGolden ? 0.1 : 0.36 + 0.07 * random(),
        isGolden ? 0.65 : 0.42,
        isGolden ? 0.26 : 0.08 + 0.06 * random(),
      );
      trees.push({ east, north, color, size: (isOutside ? 1.25 : 0.75) + 0.6 * random() });
    } else if (!isOutside && random() < 0.4) {
      stones.push({ east, north, color: new Color("#8b9188"), size: 0.6 + 1.6 * random() });
    }
  }
  return { trees, stones };
}

function InstancedScenery({
  geometry,
  instances,
  color,
}: {
  geometry: BufferGeometry;
  instances: Instance[];
  color?: string;
}) {
  const initializeInstances = (mesh: InstancedMesh | null) => {
    if (!mesh) return;
    const transform = new Object3D();
    instances.forEach((instance, index) => {
      transform.position.set(...projectOntoGround(instance.east, instance.north));
      transform.scale.setScalar(instance.size);
      transform.rotation.y = instance.east;
      transform.updateMatrix();
      mesh.setMatrixAt(index, transform.matrix);
      if (!color) mesh.setColorAt(index, instance.color);
    });
    mesh.instanceMatrix.needsUpdate = true;
  };
  return (
    <instancedMesh
      key={instances.length}
      ref={initializeInstances}
      args={[geometry, undefined, instances.length]}
      castShadow
      frustumCulled={false}
    >
      <meshLambertMaterial color={color ?? "white"} flatShading onBeforeCompile={applyVisibilityMask} />
    </instancedMesh>
  );
}

/**
 * `exclusions` lists tree-free positions as `x,y x,y`. It is a string so that `memo` compares it by value.
 */
export const Terrain = memo(function Terrain({ radius, exclusions }: { radius: number; exclusions: string }) {
  const ground = useMemo(() => createGroundGeometry(), []);
  const { trees, stones } = useMemo(() => generateVegetation(radius), [radius]);
  const exclusionPoints = exclusions.split(" ").map((point) => point.split(",").map(Number));
  const visibleTrees = trees.filter((tree) =>
    exclusionPoints.every(([x = 0, y = 0]) => Math.hypot(tree.east - x, tree.north - y) > 5),
  );
  return (
    <>
      <mesh geometry={ground} receiveShadow>
        <meshLambertMaterial vertexColors flatShading onBeforeCompile={applyVisibilityMask} />
      </mesh>
      <InstancedScenery geometry={CANOPY_GEOMETRY} instances={visibleTrees} />
      <InstancedScenery geometry={TRUNK_GEOMETRY} instances={visibleTrees} color="#5a4030" />
      <InstancedScenery geometry={STONE_GEOMETRY} instances={stones} />
    </>
  );
});
