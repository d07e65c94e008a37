import { type ReactNode, Suspense, useDeferredValue } from "react";

import { ErrorBoundary } from "../ui/notices";
import { getWebGlSupport } from "./webgl";

/** Isolates a 3D scene, so that its loading or failure never blocks the rest of the page. */
export function SceneBoundary({ children, fallback }: { children: ReactNode; fallback?: ReactNode }) {
  // Creating a WebGL context can block the main thread, so defer it until after the first render.
  if (!useDeferredValue(true, false)) return null;
  const fallbackView = (
    <div className="scene-fallback">
      {fallback}
      <small>This browser cannot draw the 3D view. The evidence is all here.</small>
    </div>
  );
  if (getWebGlSupport() === "none") return fallbackView;
  return (
    <ErrorBoundary fallback={fallbackView}>
      <Suspense>{children}</Suspense>
    </ErrorBoundary>
  );
}
