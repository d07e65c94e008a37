import { Canvas, useFrame, useThree } from "@react-three/fiber";
import { type ReactNode, useEffect, useMemo, useRef } from "react";
import { PCFShadowMap, Vector3 } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

import type { SceneLabels } from "./labels";
import { getWebGlSupport } from "./webgl";

type Point = [number, number, number];
type Props = {
  labels: SceneLabels;
  /** The camera's position relative to its target. */
  offset: Point;
  /** Returns the camera's target position and zoom for the current frame. */
  getCameraTarget: () => { position: Point; zoom: number };
  children: ReactNode;
};

const IDLE_TIMEOUT_MS = 1600;
const scratchVector = new Vector3();

export function SceneCanvas({ children, ...props }: Props) {
  // Disable shadows and antialiasing under software rendering, where they dominate the frame time.
  const hasGpu = getWebGlSupport() === "hardware";
  return (
    <Canvas
      frameloop="demand"
      shadows={{ type: PCFShadowMap, enabled: hasGpu }}
      gl={{ antialias: hasGpu }}
      dpr={hasGpu ? [1, 1.75] : 0.75}
      camera={{ fov: 36, near: 0.5, far: 600 }}
      aria-hidden
    >
      {children}
      <CameraController {...props} />
    </Canvas>
  );
}

/**
 * Updates the camera and labels each frame. Stops rendering `IDLE_TIMEOUT_MS` after the last React render.
 */
function CameraController({ labels, offset: [x, y, z], getCameraTarget }: Omit<Props, "children">) {
  const getState = useThree((state) => state.get);
  const controls = useMemo(() => {
    const limits = { enablePan: false, minDistance: 5, maxDistance: 190, maxPolarAngle: 1.42 };
    return Object.assign(new OrbitControls(getState().camera), limits);
  }, [getState]);
  const lastRenderTime = useRef(0);
  const isInitialized = useRef(false);

  useEffect(() => {
    const requestFrame = () => getState().invalidate();
    controls.connect(getState().gl.domElement);
    controls.addEventListener("change", requestFrame);
    return () => {
      controls.removeEventListener("change", requestFrame);
      controls.disconnect();
    };
  }, [controls, getState]);
  useEffect(() => {
    getState().camera.position.set(x, y, z).add(controls.target);
  }, [controls, getState, x, y, z]);
  useEffect(() => {
    lastRenderTime.current = performance.now();
    getState().invalidate();
  });

  useFrame(({ camera, size, invalidate }, deltaSeconds) => {
    const { position, zoom } = getCameraTarget();
    const blendFactor = isInitialized.current ? computeSmoothingFactor(4, deltaSeconds) : 1;
    const shift = scratchVector
      .set(...position)
      .sub(controls.target)
      .multiplyScalar(blendFactor);
    camera.zoom += (zoom - camera.zoom) * blendFactor;
    camera.updateProjectionMatrix();
    isInitialized.current = true;
    controls.target.add(shift);
    camera.position.add(shift);
    controls.update();
    camera.updateMatrixWorld();
    labels.updatePositions((anchor) => {
      const { x, y, z } = anchor.getWorldPosition(scratchVector).project(camera);
      const isInView = z < 1 && Math.abs(x) < 1 && Math.abs(y) < 1;
      return isInView ? [((x + 1) / 2) * size.width, ((1 - y) / 2) * size.height] : null;
    });
    if (performance.now() - lastRenderTime.current < IDLE_TIMEOUT_MS) invalidate();
  });
  return null;
}

/** Returns the frame-rate-independent interpolation factor for exponential smoothing. */
export const computeSmoothingFactor = (speed: number, deltaSeconds: number) =>
  1 - Math.exp(-speed * deltaSeconds);
